"""The held-out predictions of an evaluation, as its messages: measures, and a row for each example."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from arduo_api.errors import ArduoError, Reason
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import ItemError
from arduo_services.regression.fitting.cefr_labels import CEFR
from arduo_services.regression.fitting.feature_blocks import BlockChoice
from arduo_services.regression.fitting.fitter import Candidate
from arduo_services.regression.fitting.layout import Indices, Values
from arduo_services.regression.fitting.measures import (
    Samples,
    bootstrap,
    classes_of,
    deltas,
    estimates,
)
from arduo_services.regression.inputs.dataset import Dataset

Tested = Candidate | str
"""A way of training, or the name of a stored model."""

_NO_WORDS = ArduoError(Reason.NO_WORDS, "it has no letter or digit").item()
_SEEN = ArduoError(Reason.SEEN_IN_TRAINING, "the model was trained on it").item()


class Outcome(NamedTuple):
    """Of one bin, or of all the data."""

    bin: int | None
    rows: Indices
    """Those that were tested."""
    predicted: dict[Tested, Values]
    """[those rows, labels]."""
    folds: Indices | None = None
    """Of each row, from 1, if the models were cross-validated."""
    error: ItemError | None = None


def evaluations(
    data: Dataset,
    request: pb.EvaluateRequest,
    outcomes: Sequence[Outcome],
    baseline: tuple[BlockChoice, ...],
) -> Iterator[pb.Evaluation]:
    """The first outcome is that of all the data, and says which models there are."""
    for label, values in zip(data.labels, data.values.T, strict=True):
        column = data.labels.index(label)
        classes = classes_of(values, label in request.data.cefr_labels)
        for outcome in outcomes:
            rows = outcome.rows
            samples: dict[Tested, Samples] = {}
            for model in outcomes[0].predicted:
                data.source.call.check()
                row = pb.Evaluation(label=label, model=str(model), bin=outcome.bin)
                row.examples = len(rows)
                if isinstance(model, Candidate):
                    row.regressor, row.features[:] = model.regressor, map(str, model.blocks)
                if outcome.error:
                    row.error.CopyFrom(outcome.error)
                else:
                    predicted = outcome.predicted[model][:, column]
                    samples[model] = bootstrap(
                        values[rows], predicted, data.groups[rows], request.method.seed, classes
                    )
                    _add_measures(row, model, baseline, samples)
                yield row


def _add_measures(
    row: pb.Evaluation,
    model: Tested,
    baseline: tuple[BlockChoice, ...],
    samples: dict[Tested, Samples],
) -> None:
    for name, estimate in estimates(samples[model]).items():
        # The mean varies only with the fold, so it would correlate by accident.
        if row.regressor != "mean" or name not in ("pearson", "spearman"):
            row.measures[name].CopyFrom(pb.Estimate(**estimate._asdict()))
    if isinstance(model, Candidate):
        without = model._replace(blocks=baseline)
        if without != model and without in samples:
            row.added[:] = map(str, model.blocks[len(baseline) :])
            for name, estimate in deltas(samples[model], samples[without]).items():
                row.deltas[name].CopyFrom(pb.Estimate(**estimate._asdict()))


def predictions(
    data: Dataset, given: pb.Dataset, outcome: Outcome, models: Sequence[Tested]
) -> Iterator[pb.ExamplePrediction]:
    """For each of the `given` examples that was to be tested. `data` lacks those with no word."""

    def scores(values: Sequence[float]) -> Iterator[pb.Score]:
        for label, value in zip(data.labels, values, strict=True):
            letter = CEFR.letter(max(value, 1)) if label in given.cefr_labels else ""
            yield pb.Score(label=label, value=value, letter=letter)

    places = {row: place for place, row in enumerate(outcome.rows.tolist())}
    predicted = np.stack([outcome.predicted[model] for model in models], axis=1)
    has_test_data = any(example.held_out for example in given.examples)
    read = 0
    for number, example in enumerate(given.examples):
        row = pb.ExamplePrediction(example=number, labels=scores(example.values))
        if read == len(data.examples) or data.examples[read] != example:
            row.error.CopyFrom(_NO_WORDS)
        else:
            place = places.get(read)
            read += 1
            if place is None:
                row.error.CopyFrom(_SEEN)
            else:
                if outcome.folds is not None:
                    row.fold = outcome.folds[place]
                for values in predicted[place].tolist():
                    row.predicted.extend(scores(values))
        if example.held_out or not has_test_data:
            yield row
