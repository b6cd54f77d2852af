"""The table of `evaluate --predictions`."""

from collections.abc import Iterable, Sequence
from typing import Any

from arduo.jobs.results import Columns, Exact, Study, described, optional
from arduo.readers.examples import Examples
from arduo.readers.items import Item
from arduo_api.errors import ArduoError, Reason
from arduo_api.v1 import regression_pb2 as pb

_LEFT_OUT = described(ArduoError(Reason.BAD_ROW, "it was left out, as a note of the run says"))


def predictions_table(
    found: Examples,
    data: pb.Dataset,
    models: Sequence[str],
    predictions: Iterable[pb.ExamplePrediction],
) -> Study:
    """A row for each row of the input, or of the test data if there is any, in order."""
    by_example = {id(found.examples[row.example]): row for row in predictions}
    of_targets = any(example.HasField("target") for example in found.examples)
    scores = _score_columns(data, models)
    names = ["id", "word" if of_targets else "text", "fold", "error"]
    # As in other results, a user's label keeps its name.
    own_id, shown, fold, error = (f"{name}_" if name in scores else name for name in names)
    columns: Columns = {own_id: str, shown: str, fold: int, **scores, error: str}

    rows = []
    for item, example in found.test_rows or found.rows:
        row = by_example.get(id(example))
        if row is None:
            cause = described(item.error) if item.error else _LEFT_OUT
            rows.append((item.id, _shown(item), None, *[None] * len(scores), cause))
            continue
        cells: list[Any] = []
        for score in (*row.labels, *row.predicted):
            cells += [score.value, score.letter] if score.letter else [score.value]
        cells += [None] * (len(scores) - len(cells))
        problem = described(row.error) if row.HasField("error") else None
        rows.append((item.id, _shown(item), optional(row, "fold"), *cells, problem))
    return Study("predictions", columns, rows, [])


def _score_columns(data: pb.Dataset, models: Sequence[str]) -> Columns:
    """The labels, and then each model's predictions. CEFR levels have a letter beside each."""
    suffixes = ["_predicted"] if len(models) == 1 else [f"_predicted_{model}" for model in models]
    columns: Columns = {}
    for suffix in ("", *suffixes):
        for label in data.labels:
            own: Columns = {label + suffix: float if suffix else Exact}
            if label in data.cefr_labels:
                own[f"{label}{suffix}_letter"] = str
            for name, kind in own.items():
                while name in columns:
                    name += "_"
                columns[name] = kind
    return columns


def _shown(item: Item) -> str | None:
    """Its target, or else its text."""
    if item.target is None:
        return item.text or " ".join(sentence.text for sentence in item.sentences) or None
    return item.target.text or item.text[item.target.span.start : item.target.span.end] or None
