"""A stored predictor: an ONNX graph from named features and vectors to one or more labels."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.errors import ArduoError, Reason
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, LEVEL_SENTENCE, LEVEL_WORD, ItemError
from arduo_services.inference.session import Session
from arduo_services.regression.features.familiarity import word_keys
from arduo_services.regression.features.source import EncoderRef, FeatureSource, Rows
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
    letters: Sequence[str] = ()


class Cause(NamedTuple):
    """A group of features whose contribution a graph gives, and what to call it."""

    name: str
    feature: str
    pivot: float
    above: str
    """Its wording when `feature` is above `pivot`."""
    below: str
    sign: int = 0
    """Of the contribution that `above` leads a reader to expect, if any. When the group's other
    features outweigh `feature`, neither wording would be true, and `name` stands for them."""


class Prediction(NamedTuple):
    scores: NDArray[np.float64]
    """[rows, labels, 3]: the value and its interval, which is NaN if the label has none."""
    errors: dict[int, ItemError]
    parts: NDArray[np.float64] | None = None
    """[rows, labels, 1 + causes + 1]: the base, each cause's share, and the embedding's."""
    above: NDArray[np.bool_] | None = None
    """[rows, causes]."""


class Vector(NamedTuple):
    of: str
    """One of "target", "sentence" and "cls"."""
    encoder: EncoderRef


@dataclass(frozen=True)
class GraphInputs:
    """What a graph reads: "features", if there are any, and each vector under its `names`."""

    features: Sequence[str] = ()
    vectors: Sequence[Vector] = ()
    words: bool = False
    """It reads "words" too: `word_keys`."""

    def __or__(self, other: "GraphInputs") -> "GraphInputs":
        features = dict.fromkeys([*self.features, *other.features])
        vectors = dict.fromkeys([*self.vectors, *other.vectors])
        return GraphInputs(list(features), list(vectors), self.words or other.words)

    @property
    def encoders(self) -> list[EncoderRef]:
        return list(dict.fromkeys(vector.encoder for vector in self.vectors))

    @property
    def names(self) -> list[str]:
        """The first encoder's target is "target", and the second's "target.1"."""
        places = [self.encoders.index(vector.encoder) for vector in self.vectors]
        return [v.of + (f".{n}" if n else "") for v, n in zip(self.vectors, places, strict=True)]

    @classmethod
    def of(cls, stored: StoredModel) -> "GraphInputs":
        encoders = [EncoderRef(**encoder) for encoder in stored.encoders]
        parts = (name.partition(".") for name in stored.settings["vectors"])
        vectors = [Vector(of, encoders[int(place or 0)]) for of, _, place in parts]
        return cls(stored.settings["features"], vectors, stored.settings.get("words", False))

    def gathered(self, level: str, evidence: FeatureSource) -> dict[str, Rows]:
        found = {"features": evidence.features(level, self.features)} if self.features else {}
        if self.words:
            found["words"] = Rows(word_keys(evidence.mentions, evidence.language), {})
        vectors = (evidence.vectors(level, *vector) for vector in self.vectors)
        return found | dict(zip(self.names, vectors, strict=True))


def predictor_settings(
    level: str,
    language: str,
    parser: str,
    labels: Sequence[Label],
    inputs: GraphInputs,
    lengths: tuple[int, int],
    causes: Sequence[Cause] = (),
) -> dict[str, Any]:
    """For a manifest. `parser` is a fingerprint, or empty for given trees.

    `lengths` are the fewest and most tokens of a training row. With `causes`, the graph's second
    output is `Prediction.parts`.
    """
    return {
        "level": level,
        "language": language,
        "labels": [asdict(label) for label in labels],
        "features": list(inputs.features),
        "vectors": inputs.names,
        "encoders": [encoder._asdict() for encoder in inputs.encoders],
        "words": inputs.words,
        "parser": parser,
        "lengths": list(lengths),
        "causes": [cause._asdict() for cause in causes],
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
            self.inputs = GraphInputs.of(stored)
            self.lengths: Sequence[float] = settings.get("lengths", (0, np.inf))
            self.causes = [Cause(**cause) for cause in settings.get("causes", ())]
            self._indicators = [self.inputs.features.index(c.feature) for c in self.causes]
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
                has_interval=bool(label.margin),
                causes=["base", *(c.name for c in self.causes), "embedding"] if self.causes else (),
                letters=label.letters,
                additive=label.document == "sum",
            )
            for label in self.labels
        ]

    @property
    def bounds(self) -> tuple[list[float], list[float]]:
        return (
            [-np.inf if label.minimum is None else float(label.minimum) for label in self.labels],
            [np.inf if label.maximum is None else float(label.maximum) for label in self.labels],
        )

    @cached_property
    def _session(self) -> Session:
        return Session(self.stored.file(GRAPH_FILE))

    def predict(self, evidence: FeatureSource) -> Prediction:
        """For the evidence's rows of this level. Each score is within its label's range."""
        inputs = self.inputs.gathered(self.level, evidence)
        raw, *parts = self._session.run(**{name: rows.values for name, rows in inputs.items()})
        fault = ArduoError(Reason.NON_FINITE, f"{self.stored.name!r} gave NaN or infinity").item()
        errors = dict.fromkeys(np.flatnonzero(~np.isfinite(raw).all(axis=1)).tolist(), fault)
        for rows in inputs.values():
            errors.update(rows.errors)

        lows, highs = self.bounds
        floor, constant, slope = np.array([x.margin or [np.nan] * 3 for x in self.labels]).T
        values = raw.astype(np.float64).clip(lows, highs)
        margins = np.maximum(floor, constant + slope * values)
        scores = np.stack([values, values - margins, values + margins]).clip(lows, highs)
        found = Prediction(np.moveaxis(scores, 0, 2), errors)
        if not self.causes:
            return found
        pivots = [cause.pivot for cause in self.causes]
        above = inputs["features"].values[:, self._indicators] > pivots
        return found._replace(parts=parts[0].astype(np.float64), above=above)
