"""A stored predictor: an ONNX graph from named features and vectors to one or more labels."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.arrays import lazy
from arduo_api.errors import ArduoError, Reason
from arduo_api.languages import language_code
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, LEVEL_SENTENCE, LEVEL_WORD, ItemError
from arduo_services.inference.session import Session
from arduo_services.regression.features.graph_inputs import ROWS_AT_ONCE, GraphInputs
from arduo_services.regression.features.source import FeatureSource
from arduo_services.regression.features.upstream import Rows
from arduo_services.runtime.models import StoredModel

GRAPH_FILE = "predictor.onnx"
DOCUMENT_GRAPH_FILE = "document.onnx"
"""A sentence predictor may have one: from the mean of its sentences' "summary" to `document_labels`."""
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
    """The names of its whole values, from the minimum up."""

    def letter(self, value: float) -> str:
        steps = int(value + 0.5) - int((self.minimum or 0) + 0.5)
        return self.letters[min(steps, len(self.letters) - 1)]

    def message(self, level: str, causes: Sequence["Cause"] = ()) -> pb.Label:
        return pb.Label(
            name=self.name,
            level=LEVELS[level],
            meaning=self.meaning,
            minimum=self.minimum,
            maximum=self.maximum,
            higher_is_harder=self.higher_is_harder,
            has_interval=bool(self.margin),
            causes=["base", *(cause.name for cause in causes), "embedding"] if causes else (),
            letters=self.letters,
            additive=self.document == "sum",
        )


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
    summary: NDArray[np.float32] | None = None
    """[rows, any number]: what the model of whole documents reads of each sentence."""


def predictor_settings(
    level: str,
    language: str,
    parser: str,
    labels: Sequence[Label],
    inputs: GraphInputs,
    lengths: tuple[int, int],
    causes: Sequence[Cause] = (),
    document_labels: Sequence[Label] = (),
) -> dict[str, Any]:
    """For a manifest. `parser` is a fingerprint, or empty for given trees.

    `lengths` are the fewest and most tokens of a training row. With `causes`, the graph's second
    output is `Prediction.parts`.
    """
    settings = {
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
    if inputs.language_model:
        settings["language_model"] = inputs.language_model._asdict()
    if document_labels:
        settings["document_labels"] = [asdict(label) for label in document_labels]
    return settings


class Predictor:
    def __init__(self, stored: StoredModel) -> None:
        self.stored = stored
        settings = stored.settings
        try:
            self.level: str = settings["level"]
            self.language = language_code(settings["language"])
            self.labels = [Label(**label) for label in settings["labels"]]
            self.document_labels = [Label(**label) for label in settings.get("document_labels", ())]
            self.parser = stored.parser
            self.whole_rows = bool(settings.get("whole_rows"))
            """Its training rows were each taken as one sentence, whatever they held."""
            self.inputs = GraphInputs.of(stored)
            self.lengths: Sequence[float] = settings.get("lengths", (0, np.inf))
            self.causes = [Cause(**cause) for cause in settings.get("causes", ())]
            self._indicators = [self.inputs.features.index(c.feature) for c in self.causes]
        except (LookupError, TypeError, ValueError) as error:
            message = f"the manifest of {stored.name!r} has bad settings: {error}"
            raise ArduoError(Reason.BAD_MODEL, message) from None

    @lazy
    def _session(self) -> Session:
        return Session(self.stored.file(GRAPH_FILE))

    @lazy
    def _document_session(self) -> Session:
        return Session(self.stored.file(DOCUMENT_GRAPH_FILE))

    def predict(self, source: FeatureSource) -> Prediction:
        """For the source's rows of this level, of which there must be some."""
        parts = list(map(self._predict, self.inputs.gathered(self.level, source)))
        if len(parts) == 1:
            return parts[0]
        errors = {
            number * ROWS_AT_ONCE + row: error
            for number, part in enumerate(parts)
            for row, error in part.errors.items()
        }
        arrays = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name, value in parts[0]._asdict().items()
            if isinstance(value, np.ndarray)
        }
        return parts[0]._replace(errors=errors, **arrays)

    def _predict(self, inputs: dict[str, Rows]) -> Prediction:
        outputs = self._session.run(**{name: rows.values for name, rows in inputs.items()})
        errors = {}
        for row in np.flatnonzero(~np.isfinite(outputs[0]).all(axis=1)).tolist():
            cause = f"{self.stored.name!r} gave NaN or infinity"
            errors[row] = ArduoError(Reason.NON_FINITE, cause).item()
        for rows in inputs.values():
            errors.update(rows.errors)

        found = Prediction(_with_intervals(outputs[0], self.labels), errors)
        if self.document_labels:
            found = found._replace(summary=outputs[self._session.output_names.index("summary")])
        if self.causes:
            pivots = [cause.pivot for cause in self.causes]
            above = inputs["features"].values[:, self._indicators] > pivots
            found = found._replace(parts=outputs[1].astype(np.float64), above=above)
        return found

    def predict_documents(self, summaries: NDArray[np.float64]) -> NDArray[np.float64]:
        """[documents, `document_labels`, 3], from the mean of each one's summaries."""
        raw, *_ = self._document_session.run(summary=summaries.astype(np.float32))
        return _with_intervals(raw, self.document_labels)


def bounds(labels: Sequence[Label]) -> tuple[list[float], list[float]]:
    return (
        [-np.inf if label.minimum is None else float(label.minimum) for label in labels],
        [np.inf if label.maximum is None else float(label.maximum) for label in labels],
    )


def _with_intervals(raw: NDArray[np.float32], labels: Sequence[Label]) -> NDArray[np.float64]:
    """As `Prediction.scores`, with each number within its label's range."""
    lows, highs = bounds(labels)
    floor, constant, slope = np.array([label.margin or [np.nan] * 3 for label in labels]).T
    values = raw.astype(np.float64).clip(lows, highs)
    margins = np.maximum(floor, constant + slope * values)
    scores = np.stack([values, values - margins, values + margins]).clip(lows, highs)
    return np.moveaxis(scores, 0, 2)
