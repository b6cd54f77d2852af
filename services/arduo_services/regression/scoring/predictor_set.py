"""The predictors of one level together: all that they say of some rows, and how it is written."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import ItemError
from arduo_services.regression.features.source import FeatureSource
from arduo_services.regression.inputs.reading import NAMES_AND_NUMBERS, Mention
from arduo_services.regression.scoring.domain import Domain, DomainJudge
from arduo_services.regression.scoring.predictor import Label, Predictor
from arduo_services.regression.scoring.reasons import worded

Row = pb.WordScore | pb.SentenceScore | pb.DocumentScore


class Predictions(NamedTuple):
    """Each list has an entry for each row."""

    scores: NDArray[np.float64]
    """[rows, labels, 3], as in `Prediction`."""
    errors: dict[int, ItemError]
    hard: Sequence[bool | None]
    domains: Sequence[Domain]
    reasons: Sequence[str]
    parts: dict[int, NDArray[np.float64]]
    """By the label's column, [rows, contributions]."""


class PredictorSet:
    def __init__(self, predictors: Sequence[Predictor], level: str, language: str) -> None:
        self.predictors = [predictor for predictor in predictors if predictor.level == level]
        self.labels = [label for predictor in self.predictors for label in predictor.labels]
        self._of_words = level == "word"
        self._judge = DomainJudge(self.predictors, language)
        self.threshold = next(
            (n for n, label in enumerate(self.labels) if label.hard_from is not None), None
        )
        """The column of the label that says which words are hard."""

    def verdicts(
        self, evidence: FeatureSource, explanation: int = 0, judged: bool = True
    ) -> Predictions:
        """Without `judged`, no domain is looked at."""
        count = len(evidence.mentions if self._of_words else evidence.readings)
        scores, reasons, first = np.zeros((count, len(self.labels), 3)), [], 0
        errors: dict[int, ItemError] = {}
        parts: dict[int, NDArray[np.float64]] = {}
        for predictor in self.predictors if count else ():
            found = predictor.predict(evidence)
            scores[:, first : first + len(predictor.labels)] = found.scores
            errors |= found.errors
            if found.parts is not None and explanation:
                named = "" if self._of_words else f"{predictor.labels[0].name}: "
                reasons.append([named + text for text in worded(predictor, found)])
                if explanation == pb.EXPLANATION_NUMBERS:
                    parts |= dict(enumerate(found.parts.swapaxes(0, 1), first))
            first += len(predictor.labels)
        domains = [pb.DOMAIN_UNSPECIFIED] * count
        if judged and self._of_words:
            domains = self._judge.of_mentions(evidence.mentions)
        elif judged:
            domains = list(map(self._judge.of_reading, evidence.readings))
        joined = list(map("; ".join, zip(*reasons, strict=True))) or [""] * count
        return Predictions(
            scores, errors, self._hard(evidence.mentions, scores), domains, joined, parts
        )

    def _hard(
        self, mentions: Sequence[Mention], scores: NDArray[np.float64]
    ) -> Sequence[bool | None]:
        if self.threshold is None:
            return [None] * len(scores)
        label = self.labels[self.threshold]
        sign = 1 if label.higher_is_harder else -1
        beyond = sign * (scores[:, self.threshold, 0] - (label.hard_from or 0))
        return [
            passes and not all(word.upos in NAMES_AND_NUMBERS for word in mention.words)
            for passes, mention in zip((beyond >= 0).tolist(), mentions, strict=True)
        ]

    def write(self, row: Row, verdicts: Predictions, place: int) -> None:
        if error := verdicts.errors.get(place):
            self.fail(row, error)
            return
        write_scores(row, self.labels, verdicts.scores[place].tolist())
        for column, parts in verdicts.parts.items():
            row.scores[column].contributions.extend(parts[place].tolist())
        row.domain = row.domain or verdicts.domains[place]
        row.out_of_domain = bool(row.domain)
        row.reasons += verdicts.reasons[place]

    def fail(self, row: Row, error: ItemError) -> None:
        row.error.CopyFrom(error)
        row.scores.extend(pb.Score(label=label.name) for label in self.labels)


def write_scores(row: Row, labels: Sequence[Label], scores: Sequence[Sequence[float]]) -> None:
    for label, (value, low, high) in zip(labels, scores, strict=True):
        if label.margin:
            row.scores.add(label=label.name, value=value, low=low, high=high)
        else:
            row.scores.add(label=label.name, value=value)
