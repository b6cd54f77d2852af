"""A stored predictor: an ONNX graph from named features and vectors to one or more labels."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from arduo_api.errors import ArduoError, Reason
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, LEVEL_SENTENCE, LEVEL_WORD
from arduo_services.inference.session import Session
from arduo_services.regression.evidence import EncoderRef, Evidence, Rows
from arduo_services.runtime.models import StoredModel

GRAPH_FILE = "predictor.onnx"
LEVELS = {"word": LEVEL_WORD, "sentence": LEVEL_SENTENCE, "document": LEVEL_DOCUMENT}


@dataclass(frozen=True)
class Label:
    name: str
    meaning: str
    minimum: float | None = None
    maximum: float | None = None
    higher_is_harder: bool = True
    document: Literal["mean", "sum"] = "mean"
    hard_from: float | None = None
    """For a word label, the score from which a word is worth simplifying."""
    margin: Sequence[float] | None = None
    """(floor, constant, slope): the 90% interval is ± max(floor, constant + slope * score)."""


class Vector(NamedTuple):
    of: str
    """"target", "sentence" or "cls"."""
    encoder: EncoderRef


@dataclass(frozen=True)
class Inputs:
    """What a graph reads: "features", if there are any, and each vector under its `names`."""

    features: Sequence[str] = ()
    vectors: Sequence[Vector] = ()

    @property
    def encoders(self) -> list[EncoderRef]:
        return list(dict.fromkeys(vector.encoder for vector in self.vectors))

    @property
    def names(self) -> list[str]:
        """ "target" is from the first encoder, "target.1" from the second."""
        places = [self.encoders.index(vector.encoder) for vector in self.vectors]
        return [v.of + (f".{n}" if n else "") for v, n in zip(self.vectors, places, strict=True)]

    @classmethod
    def of(cls, stored: StoredModel) -> "Inputs":
        encoders = [EncoderRef(**encoder) for encoder in stored.encoders]
        parts = (name.partition(".") for name in stored.settings["vectors"])
        vectors = [Vector(of, encoders[int(place or 0)]) for of, _, place in parts]
        return cls(stored.settings["features"], vectors)

    def gathered(self, level: str, evidence: Evidence) -> dict[str, Rows]:
        found = {"features": evidence.features(level, self.features)} if self.features else {}
        vectors = (evidence.vectors(level, *vector) for vector in self.vectors)
        return found | dict(zip(self.names, vectors, strict=True))


def predictor_settings(
    level: str, language: str, parser: str, labels: Sequence[Label], inputs: Inputs
) -> dict[str, Any]:
    """For a manifest. `parser` is a fingerprint, or empty for given trees."""
    return {
        "level": level,
        "language": language,
        "labels": [asdict(label) for label in labels],
        "features": list(inputs.features),
        "vectors": inputs.names,
        "encoders": [encoder._asdict() for encoder in inputs.encoders],
        "parser": parser,
    }


class Predictor:
    def __init__(self, stored: StoredModel) -> None:
        self.stored = stored
        settings = stored.settings
        try:
            self.level: str = settings["level"]
            self.language: str = settings["language"]
            self.labels = [Label(**label) for label in settings["labels"]]
            self.parser: str = settings["parser"]
            self.inputs = Inputs.of(stored)
        except (LookupError, TypeError, ValueError) as error:
            message = f"the manifest of {stored.name!r} has bad settings: {error}"
            raise ArduoError(Reason.BAD_MODEL, message) from None

    def label_messages(self) -> list[pb.Label]:
        return [
            pb.Label(
                name=label.name,
                level=LEVELS[self.level],
                meaning=label.meaning,
                minimum=label.minimum,
                maximum=label.maximum,
                higher_is_harder=label.higher_is_harder,
            )
            for label in self.labels
        ]

    @cached_property
    def _session(self) -> Session:
        return Session(self.stored.file(GRAPH_FILE))

    def predict(self, evidence: Evidence) -> Rows:
        """[the evidence's rows of this level, labels], each within its label's range."""
        inputs = self.inputs.gathered(self.level, evidence)
        (scores,) = self._session.run(**{name: rows.values for name, rows in inputs.items()})
        fault = ArduoError(Reason.NON_FINITE, f"{self.stored.name!r} gave NaN or infinity").item()
        errors = dict.fromkeys(np.flatnonzero(~np.isfinite(scores).all(axis=1)).tolist(), fault)
        for rows in inputs.values():
            errors.update(rows.errors)
        lows = [-np.inf if label.minimum is None else label.minimum for label in self.labels]
        highs = [np.inf if label.maximum is None else label.maximum for label in self.labels]
        return Rows(np.clip(scores, lows, highs), errors)


def predict_all(predictors: Sequence[Predictor], evidence: Evidence, rows: int) -> Rows:
    """The labels of predictors of one level, side by side."""
    parts = [predictor.predict(evidence) for predictor in predictors] if rows else []
    errors = {row: error for part in parts for row, error in part.errors.items()}
    return Rows(np.hstack([np.zeros((rows, 0), np.float32), *(p.values for p in parts)]), errors)
