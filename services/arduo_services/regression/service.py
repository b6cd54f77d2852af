"""`RegressionService`."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.languages import language_code
from arduo_api.limits import (
    MAX_TARGET_CHARACTERS,
    MAX_TREE_BYTES,
    MAX_TREE_WORDS,
    PIECE_BYTES,
    batched,
)
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, LEVEL_SENTENCE, LEVEL_WORD, Level
from arduo_api.v1.embedding_pb2 import DeleteEncoderRequest, EmbeddingServiceInfoRequest
from arduo_api.v1.parser_pb2 import ParserServiceInfoRequest
from arduo_services.regression.advice.check import check
from arduo_services.regression.advice.findings import rule_messages
from arduo_services.regression.advice.reader import Reader
from arduo_services.regression.advice.vocabulary import vocabulary
from arduo_services.regression.features import registry
from arduo_services.regression.features.upstream import Upstream
from arduo_services.regression.inputs.parser_choice import ChosenParser
from arduo_services.regression.inputs.units import TargetUnit, check_inputs, units
from arduo_services.regression.scoring.coalescing import Coalescer, is_small
from arduo_services.regression.scoring.compare import Prepared, compare
from arduo_services.regression.scoring.predictor import LEVELS, Predictor
from arduo_services.regression.scoring.rank import MAX_CANDIDATES, rank
from arduo_services.regression.scoring.scorer import Scorer
from arduo_services.regression.words.profile import MAX_LAGS, profile_words
from arduo_services.runtime.models import StoredModel
from arduo_services.runtime.requests import service_info
from arduo_services.runtime.store import Store

_WORD_GAZE = "word-gaze"
"""Unless it is named, it runs only for word rows, and not beside documents, whose times are `gaze`'s."""
_BUNDLED = ("complexity", _WORD_GAZE, "perceived", "gaze", "cefr")


class RegressionHandler:
    def __init__(self, store: Store, upstream: Upstream) -> None:
        self._store, self._upstream = store, upstream
        self._predictor = lru_cache(32)(Predictor)
        self._coalesced = Coalescer(self._scored)

    def info(
        self, request: pb.RegressionServiceInfoRequest, call: Call
    ) -> pb.RegressionServiceInfoResponse:
        service = service_info(
            max_target_characters=MAX_TARGET_CHARACTERS,
            max_candidates=MAX_CANDIDATES,
            max_lags=MAX_LAGS,
            max_tree_words=MAX_TREE_WORDS,
            max_tree_bytes=MAX_TREE_BYTES,
        )
        predictors = [model.message() for model in self._store.all("predictor")]
        return pb.RegressionServiceInfoResponse(
            service=service,
            predictors=predictors,
            features=registry.messages(),
            rules=rule_messages(),
        )

    def list_models(self, request: pb.ListModelsRequest, call: Call) -> pb.ListModelsResponse:
        models = [model.message() for model in self._store.all("predictor")]
        models.append(self._upstream.parser.info(ParserServiceInfoRequest(), call).parser)
        models += self._upstream.embedding.info(EmbeddingServiceInfoRequest(), call).encoders
        return pb.ListModelsResponse(models=models)

    def delete_model(self, request: pb.DeleteModelRequest, call: Call) -> pb.DeleteModelResponse:
        own = self._store.has_name(request.name, "predictor")
        if own:
            self._store.remove(request.name, "predictor")
        try:
            self._upstream.embedding.delete_encoder(DeleteEncoderRequest(name=request.name), call)
        except ArduoError as error:
            if not own or error.reason not in (Reason.MODEL_NOT_FOUND, Reason.NOT_SERVED):
                raise
        return pb.DeleteModelResponse()

    # These three import scikit-learn, which is slow to load and which scoring does without.

    def fine_tune(self, request: pb.FineTuneRequest, call: Call) -> Iterator[pb.FineTuneResponse]:
        from arduo_services.regression.fitting.fine_tune import fine_tune

        yield from fine_tune(request, self._store, self._upstream, call)

    def train(self, request: pb.TrainRequest, call: Call) -> Iterator[pb.TrainResponse]:
        from arduo_services.regression.fitting.train import train

        yield from train(
            request, self._named(request.method.base), self._store, self._upstream, call
        )

    def evaluate(self, request: pb.EvaluateRequest, call: Call) -> Iterator[pb.EvaluateResponse]:
        from arduo_services.regression.fitting.evaluate import evaluate

        stored, base = self._named(request.model), self._named(request.method.base)
        yield from evaluate(request, stored, base, self._upstream, call)

    def profile_words(
        self, request: pb.ProfileWordsRequest, call: Call
    ) -> Iterator[pb.ProfileWordsResponse]:
        yield from profile_words(request, self._upstream, call)

    def locate(self, request: pb.LocateRequest, call: Call) -> Iterator[pb.LocateResponse]:
        scored = pb.ScoreRequest(inputs=request.inputs, offset_unit=request.offset_unit)
        check_inputs(scored)
        rows = (
            u.row
            for u in units(scored, self._upstream.parser, True, call)
            if isinstance(u, TargetUnit)
        )
        for words in batched(rows, PIECE_BYTES, pb.WordScore.ByteSize):
            yield pb.LocateResponse(words=words)

    def compare(self, request: pb.CompareRequest, call: Call) -> pb.CompareResponse:
        return compare(request, partial(self._prepared, call=call))

    def check(self, request: pb.CheckRequest, call: Call) -> Iterator[pb.CheckResponse]:
        yield from check(request, partial(self.score, call=call))

    def vocabulary(
        self, request: pb.VocabularyRequest, call: Call
    ) -> Iterator[pb.VocabularyResponse]:
        scored = pb.ScoreRequest(
            inputs=request.inputs,
            splitting=request.splitting,
            offset_unit=request.offset_unit,
            language=request.language,
        )
        check_inputs(scored)
        reader = Reader(request.reader, request.known_words)
        _check_has_levels(request.language)
        parser = self._upstream.parser
        if _has_raw_text(request.inputs):
            parser = ChosenParser(parser, request.language, call)
            _check_has_levels(parser.language)
        yield from vocabulary(units(scored, parser, False, call), reader, call)

    def rank(self, request: pb.RankRequest, call: Call) -> pb.RankResponse:
        return rank(request, partial(self.score, call=call))

    def score(self, request: pb.ScoreRequest, call: Call) -> Iterator[pb.ScoreResponse]:
        if is_small(request):
            yield self._coalesced(request, call)
        else:
            yield from self._scored(request, call)

    def _scored(self, request: pb.ScoreRequest, call: Call) -> Iterator[pb.ScoreResponse]:
        header, scorer, found = self._prepared(request, call)
        responses = scorer.responses(found)
        first = next(responses, pb.ScoreResponse())
        first.header.CopyFrom(header)
        yield first
        yield from responses

    def _prepared(self, request: pb.ScoreRequest, call: Call) -> Prepared:
        check_inputs(request)
        chosen = list(map(self._predictor, self._chosen(request)))
        levels = _levels(request, chosen)
        if not request.models and (LEVEL_WORD not in levels or LEVEL_DOCUMENT in levels):
            chosen = [predictor for predictor in chosen if predictor.stored.name != _WORD_GAZE]
        ordered = [p for level in LEVELS for p in chosen if p.level == level]  # words come first
        scorer = Scorer(self._upstream, ordered, levels, call, request)
        used = scorer.predictors
        header = pb.ScoreHeader(levels=levels, labels=scorer.label_messages(), reader=scorer.reader)
        header.predictors.extend(predictor.stored.ref() for predictor in used)
        of_sentences = [p.whole_rows for p in used if p.level == "sentence"]
        header.whole_rows = not request.splitting and bool(of_sentences) and all(of_sentences)
        header.language = used[0].language
        language = _language(request, ordered if request.models else used)
        parser = self._upstream.parser
        if _has_raw_text(request.inputs):
            trained_with = [predictor.parser for predictor in used]
            parser = ChosenParser(parser, language, call, trained_with)
            _check_language(parser.language, used, "the parser reads")
            header.parser.CopyFrom(parser.ref)
            header.other_parser = any(
                own.fingerprint not in ("", parser.ref.fingerprint) for own in trained_with
            )
        return header, scorer, units(request, parser, LEVEL_WORD in levels, call, header.whole_rows)

    def _chosen(self, request: pb.ScoreRequest) -> list[StoredModel]:
        chosen = list(dict.fromkeys(map(self._find, request.models))) or self._defaults()
        closed = [m for m in chosen if request.open_only and m.manifest.get("open") is False]
        if closed and request.models:
            cause = f"the model {closed[0].name!r} was made from data with no open licence"
            raise ArduoError(Reason.BAD_REQUEST, cause)
        return [model for model in chosen if model not in closed]

    def _defaults(self) -> list[StoredModel]:
        return [model for name in _BUNDLED for model in self._store.bundled if model.name == name]

    def _named(self, key: str) -> Predictor | None:
        return self._predictor(self._find(key)) if key else None

    def _find(self, key: str) -> StoredModel:
        try:
            return self._store.find(key, "predictor")
        except ArduoError:
            for model in self._defaults():
                if any(label.name == key for label in self._predictor(model).labels):
                    return model
            raise


def _levels(request: pb.ScoreRequest, predictors: Sequence[Predictor]) -> list[Level.ValueType]:
    offered = {LEVELS[predictor.level] for predictor in predictors}
    targeted = any(given.targets for given in request.inputs)
    default = next(n for n in (LEVEL_SENTENCE, LEVEL_WORD, LEVEL_DOCUMENT) if n in offered)
    default = LEVEL_WORD if targeted else default
    levels = sorted({level or default for level in request.levels} or {default})
    for name, level in LEVELS.items():
        if level in levels and level not in (*offered, LEVEL_DOCUMENT):
            models = ", ".join(map(quoted, request.models))
            raise ArduoError(
                Reason.BAD_REQUEST, f"{models} gives no {name} scores; choose another level"
            )
    return levels


def _has_raw_text(inputs: Sequence[pb.ScoreInput]) -> bool:
    return not all(given.HasField("trees") for given in inputs)


def _check_has_levels(language: str) -> None:
    if language_code(language) not in ("", "en"):
        cause = f"words have levels in English only, not in {quoted(language)}"
        raise ArduoError(Reason.UNSUPPORTED_LANGUAGE, cause)


def _language(request: pb.ScoreRequest, predictors: Sequence[Predictor]) -> str:
    """The one that the request or its models name. Empty if they leave it to the parser."""
    if request.language or not request.models:
        _check_language(request.language, predictors, "the text is in")
        return request.language
    first = predictors[0]
    _check_language(first.language, predictors, f"the model {first.stored.name!r} scores")
    return first.language


def _check_language(language: str, predictors: Sequence[Predictor], subject: str) -> None:
    for predictor in predictors:
        if language_code(language) not in ("", predictor.language):
            raise ArduoError(
                Reason.UNSUPPORTED_LANGUAGE,
                f"{subject} {quoted(language)}, but the model {predictor.stored.name!r} scores "
                f"{predictor.language!r} only; no model for {quoted(language)} was chosen",
            )
