"""The predictors of one level together, and all that they say of a batch's rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from arduo_api.arrays import Indices, lazy
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import ItemError
from arduo_services.regression.features.source import FeatureSource
from arduo_services.regression.scoring.domain import text_domains, word_domains
from arduo_services.regression.scoring.predictor import Label, Predictor
from arduo_services.regression.scoring.reasons import in_numbers

Row = pb.WordScore | pb.SentenceScore | pb.DocumentScore


@dataclass
class Predictions:
    """Each array and list has an entry for each row."""

    labels: Sequence[Label]
    scores: NDArray[np.float64]
    """[rows, labels, 3], as in `Prediction`."""
    domains: Indices
    reasons: Sequence[str]
    errors: dict[int, ItemError] = field(default_factory=dict)
    parts: dict[int, NDArray[np.float64]] = field(default_factory=dict)
    """By the label's column, [rows, contributions]."""
    summaries: dict[Predictor, NDArray[np.float32]] = field(default_factory=dict)

    @lazy
    def _lists(self) -> tuple[list[list[list[float]]], list[pb.Domain.ValueType]]:
        return self.scores.tolist(), self.domains.tolist()

    def write(self, row: Row, place: int) -> bool:
        """Whether it has scores, and not an error."""
        if place in self.errors:
            fail(row, self.labels, self.errors[place])
            return False
        scores, domains = self._lists
        write_scores(row, self.labels, scores[place])
        for column, parts in self.parts.items():
            row.scores[column].contributions.extend(parts[place].tolist())
        if domains[place] and not row.domain:
            row.domain = domains[place]
        row.out_of_domain = bool(row.domain)
        if self.reasons[place]:
            row.reasons += self.reasons[place]
        return True


class PredictorSet:
    def __init__(self, predictors: Sequence[Predictor], level: str) -> None:
        self.predictors = [predictor for predictor in predictors if predictor.level == level]
        self.labels = [label for predictor in self.predictors for label in predictor.labels]
        self._level = level

    def label_messages(self) -> list[pb.Label]:
        return [
            label.message(self._level, predictor.causes)
            for predictor in self.predictors
            for label in predictor.labels
        ]

    def nothing(self) -> Predictions:
        """For no rows."""
        return Predictions(
            self.labels, np.zeros((0, len(self.labels), 3)), np.zeros(0, np.int64), []
        )

    def predict(
        self, source: FeatureSource, explanation: int = 0, with_domains: bool = True
    ) -> Predictions:
        count = source.count(self._level)
        if not count:
            return self.nothing()
        scores = np.zeros((count, len(self.labels), 3))
        found = Predictions(self.labels, scores, np.zeros(count, np.int64), [""] * count)
        reasons, column = [], 0
        for predictor in self.predictors:
            own = predictor.predict(source)
            scores[:, column : column + len(predictor.labels)] = own.scores
            found.errors |= own.errors
            if own.summary is not None:
                found.summaries[predictor] = own.summary
            if own.parts is not None and explanation == pb.EXPLANATION_NUMBERS:
                prefix = "" if self._level == "word" else f"{predictor.labels[0].name}: "
                reasons.append([prefix + text for text in in_numbers(predictor, own)])
                found.parts |= dict(enumerate(own.parts.swapaxes(0, 1), column))
            column += len(predictor.labels)
        if reasons:
            found.reasons = list(map("; ".join, zip(*reasons, strict=True)))
        if with_domains:
            judge = word_domains if self._level == "word" else text_domains
            found.domains = judge(source.batch, self.predictors)
        return found


def fail(row: Row, labels: Sequence[Label], error: ItemError) -> None:
    row.error.CopyFrom(error)
    row.scores.extend(pb.Score(label=label.name) for label in labels)


def write_scores(row: Row, labels: Sequence[Label], scores: Sequence[Sequence[float]]) -> None:
    """`scores` has the value, the low end and the high end for each label."""
    for label, (value, low, high) in zip(labels, scores, strict=True):
        if label.margin:
            score = row.scores.add(label=label.name, value=value, low=low, high=high)
        else:
            score = row.scores.add(label=label.name, value=value)
        if label.letters:
            score.letter = label.letter(value)
