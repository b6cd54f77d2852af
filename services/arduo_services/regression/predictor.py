"""A stored predictor: an ONNX graph from named features and vectors to one or more labels."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from arduo_api.errors import ArduoError, Reason
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_SENTENCE, LEVEL_WORD
from arduo_api.v1.parser_pb2 import ParserServiceInfoResponse
from arduo_services.inference.session import Session
from arduo_services.regression.evidence import EncoderRef, Evidence, Rows
from arduo_services.runtime.models import StoredModel
from arduo_services.runtime.requests import language_code

GRAPH_FILE = "predictor.onnx"
LEVELS = {"word": LEVEL_WORD, "sentence": LEVEL_SENTENCE}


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


def predictor_settings(
    level: str,
    labels: Sequence[Label],
    features: Sequence[str],
    vectors: Sequence[str],
    encoder: EncoderRef,
    parser: ParserServiceInfoResponse,
) -> dict[str, Any]:
    """For a manifest. The graph's inputs are "features", if there are any, and each of `vectors`."""
    return {
        "level": level,
        "language": language_code(parser.language),
        "labels": [asdict(label) for label in labels],
        "features": list(features),
        "vectors": list(vectors),
        "encoder": encoder._asdict(),
        "parser": parser.parser.ref.fingerprint,
    }


class Predictor:
    def __init__(self, stored: StoredModel) -> None:
        self._stored = stored
        settings = stored.settings
        try:
            self.level: str = settings["level"]
            self.language: str = settings["language"]
            self.labels = [Label(**label) for label in settings["labels"]]
            self.parser: str = settings["parser"]
            self._features: list[str] = settings["features"]
            self._vectors: list[str] = settings["vectors"]
            self._encoder = EncoderRef(**settings["encoder"])
        except (KeyError, TypeError) as error:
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
        return Session(self._stored.file(GRAPH_FILE))

    def predict(self, evidence: Evidence) -> Rows:
        """[the evidence's rows of this level, labels], each within its label's range."""
        inputs = {of: evidence.vectors(self.level, of, self._encoder) for of in self._vectors}
        if self._features:
            inputs["features"] = evidence.features(self.level, self._features)
        (scores,) = self._session.run(**{name: rows.values for name, rows in inputs.items()})
        fault = ArduoError(Reason.NON_FINITE, f"{self._stored.name!r} gave NaN or infinity").item()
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
