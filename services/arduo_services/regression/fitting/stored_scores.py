"""A stored model's scores for labelled examples, and whether they are on the labels' scales."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT
from arduo_services.regression.fitting.layout import Mask, Values
from arduo_services.regression.inputs.dataset import Dataset
from arduo_services.regression.inputs.units import units
from arduo_services.regression.scoring.predictor import Predictor
from arduo_services.regression.scoring.scorer import Scorer

_OUT_OF_RANGE = 0.2
"""With a greater share of the labels beyond what a model can give, its scale is another."""
_WIDER = 4
"""So it is if its scores spread this many times as widely as the labels."""
_SHIFTED = 1 / 3
"""Or if their means clearly differ by this many of the labels' standard deviations."""
_SIGNIFICANT = 0.01


class StoredScores(NamedTuple):
    values: Values
    """[examples, the data's labels]."""
    labels: list[pb.Label]
    """The model's own label that stands for each of those."""


def stored_scores(data: Dataset, predictor: Predictor, named: str) -> StoredScores:
    """A text's score from a finer model is its total, as in `Score`.

    `named` is what the caller called the model, which may be one of its labels.
    """
    if data.level in (predictor.level, "word") or predictor.language != data.source.language:
        labels = [label.message(predictor.level) for label in predictor.labels]
        columns = [_column(label, labels, predictor, named) for label in data.labels]
        return StoredScores(data.scores(predictor)[:, columns], [labels[n] for n in columns])

    upstream, call = data.source.upstream, data.source.call
    scorer = Scorer(upstream, [predictor], [LEVEL_DOCUMENT], call, pb.ScoreRequest())
    labels = scorer.label_messages()
    columns = [_column(label, labels, predictor, named) for label in data.labels]
    texts = [pb.ScoreInput(trees=pb.Trees(sentences=text)) for text in data.source.batch.texts]
    found = units(pb.ScoreRequest(inputs=texts), upstream.parser, False, call)
    rows = [row for response in scorer.responses(found) for row in response.documents]
    for row in rows:
        if row.HasField("error"):
            raise data.refusal(row.input, row.error)
    values = np.array([[row.scores[column].value for column in columns] for row in rows])
    return StoredScores(values, [labels[n] for n in columns])


def _column(label: str, offered: Sequence[pb.Label], predictor: Predictor, named: str) -> int:
    """The model's label that has the label's name, or the name it was called by; or its only one."""
    names = [own.name.lower().removesuffix("_ms") for own in offered]
    for wanted in (label, named):
        if wanted.lower().removesuffix("_ms") in names:
            return names.index(wanted.lower().removesuffix("_ms"))
    if len(predictor.labels) == 1:
        return 0
    given = ", ".join(own.name for own in offered)
    cause = (
        f"the model {predictor.stored.name!r} gives {given}; say which to compare with "
        f"{quoted(label)}, as in --model {offered[0].name}"
    )
    raise ArduoError(Reason.BAD_LABELS, cause)


def mismatches(own: pb.Label, scores: Values, gold: Values, higher_is_easier: bool) -> list[str]:
    """How a label's direction and scale differ from those of the model's `own` label."""
    found = []
    if np.ptp(scores) and np.ptp(gold):
        rho, p = stats.spearmanr(scores, gold)
        declared = higher_is_easier and own.higher_is_harder
        if rho < 0 and (declared or p < _SIGNIFICANT):
            way = "harder" if own.higher_is_harder else "easier"
            found.append(f"it runs in the other direction (a higher score is {way})")

    low = own.minimum if own.HasField("minimum") else -np.inf
    high = own.maximum if own.HasField("maximum") else np.inf
    beyond = np.mean((gold < low) | (gold > high)) > _OUT_OF_RANGE
    errors = scores - gold
    by_chance = stats.t.isf(_SIGNIFICANT / 2, len(errors) - 1) * stats.sem(errors)
    shifted = abs(errors.mean()) > max(_SHIFTED * gold.std(), by_chance)
    if beyond or shifted or scores.std() > _WIDER * gold.std():
        found.append(
            f"its scale seems to be another (it runs {_span(gold)}; the scores, {_span(scores)})"
        )
    return found


def _span(values: Values) -> str:
    figures = values.min(), values.max(), values.mean()
    low, high, mean = (f"{v:,.0f}" if abs(v) >= 100 else f"{v:.3g}" for v in figures)
    return f"from {low} to {high} with mean {mean}"


def rescaled(scores: Values, gold: Values, splits: Sequence[Mask]) -> Values:
    """Each fold's scores, put on the labels' scales by lines that were fitted to the other folds."""
    found = np.zeros(scores.shape)
    for test in splits:
        for column, (own, values) in enumerate(zip(scores.T, gold.T, strict=True)):
            design = np.column_stack([own, np.ones(len(own))])
            line = np.linalg.lstsq(design[~test], values[~test])[0]
            found[test, column] = design[test] @ line
    return found
