"""The inputs of the predictors for training rows, made by the code that makes them in scoring."""

from collections.abc import Sequence
from typing import Any

from arduo.wiring import Services, Setup
from arduo_api.call import Call
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.embedding_pb2 import EmbeddingServiceInfoRequest
from arduo_api.v1.parser_pb2 import ParserServiceInfoRequest
from arduo_api.v1.tree_pb2 import SPLITTING_NONE
from arduo_services.regression.evidence import EncoderRef, Evidence
from arduo_services.regression.predictor import Label, predictor_settings
from arduo_services.regression.reading import Mention, Reading
from arduo_services.regression.units import SentenceUnit, TargetUnit, units

_SERVICES = Services(Setup())
_UPSTREAM = _SERVICES.upstream()


def default_encoder() -> EncoderRef:
    ref = _SERVICES.embedding.info(EmbeddingServiceInfoRequest(), Call()).encoders[0].ref
    return EncoderRef(ref.name, ref.fingerprint, "int8")


def readings(sentences: Sequence[str]) -> list[Reading]:
    """One for each."""
    inputs = [pb.ScoreInput(text=text) for text in sentences]
    request = pb.ScoreRequest(inputs=inputs, splitting=SPLITTING_NONE)
    found = units(request, _UPSTREAM.parser, False, Call())
    return [Reading(unit.sentence) for unit in found if isinstance(unit, SentenceUnit)]


def mentions(texts: Sequence[str], targets: Sequence[str]) -> list[Mention | None]:
    pairs = zip(texts, targets, strict=True)
    inputs = [pb.ScoreInput(text=text, targets=[pb.Target(text=target)]) for text, target in pairs]
    found = units(pb.ScoreRequest(inputs=inputs), _UPSTREAM.parser, True, Call())
    return [unit.mention for unit in found if isinstance(unit, TargetUnit)]


def evidence(sentences: Sequence[Reading] = (), words: Sequence[Mention] = ()) -> Evidence:
    return Evidence(_UPSTREAM, "en", sentences, words, Call())


def settings(
    level: str, labels: Sequence[Label], features: Sequence[str], vectors: Sequence[str]
) -> dict[str, Any]:
    parser = _UPSTREAM.parser.info(ParserServiceInfoRequest(), Call())
    return predictor_settings(level, labels, features, vectors, default_encoder(), parser)
