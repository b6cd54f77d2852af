"""A job's results: typed columns, and rows that arrive in steps."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

from arduo.readers.items import Inputs, Item, storable
from arduo_api.errors import ArduoError
from arduo_api.v1.common_pb2 import ItemError

Row = tuple[Any, ...]
Column = list[Any]
Columns = dict[str, type]
"""A column of `object` is copied from the input, `np.ndarray` has vectors, and `list` strings."""


class Exact(float):
    """The type of a column whose every digit is written. Other floats come from float32 models."""


class Step(NamedTuple):
    rows: list[Row]
    done: int
    """How many characters of the input are finished."""


@dataclass
class Results:
    """Iterating runs the job. Each row is the item's id, the job's own cells, `error`, kept cells."""

    inputs: Inputs
    own: Columns
    steps: Iterable[Step]
    notes: list[str] = field(default_factory=list)
    vector_shape: tuple[int, ...] = ()
    rows: int = 0
    failed: int = 0
    first_error: str = ""

    @property
    def columns(self) -> Columns:
        columns = {"id": str, **self.own, "error": str}
        for name in self.inputs.keep:
            while name in columns:
                name = f"input_{name}"
            columns[name] = object
        return columns

    def __iter__(self) -> Iterator[Step]:
        place = 1 + len(self.own)
        for step in self.steps:
            errors = list(filter(None, map(itemgetter(place), step.rows)))
            self.rows += len(step.rows)
            self.failed += len(errors)
            self.first_error = self.first_error or next(iter(errors), "")
            yield step


@dataclass
class Study:
    """A job's whole result, which is small, and about no one item."""

    kind: str
    columns: Columns
    rows: list[Row]
    notes: list[str]
    method: dict[str, str] = field(default_factory=dict)
    """Which data it used, and how, for its page."""

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]


def row_of(
    inputs: Inputs, item: Item, cells: Sequence[Any], error: ItemError | None, row_id: str = ""
) -> Row:
    """An error from reading the item wins over the one that its empty stand-in got."""
    message = None
    if error is not None and (error.reason or error.message):
        message = described(item.error or error)
    lacking = [None] * (len(inputs.keep) - len(item.kept))  # columns that only later tables have
    return (row_id or item.id, *cells, message, *item.kept, *lacking)


def rows_of(
    inputs: Inputs,
    items: Sequence[Item],
    columns: Sequence[Column],
    errors: Sequence[ItemError | None],
    kept: Sequence[Row] | None = None,
) -> list[Row]:
    """Many rows at once, from the item, the cells and the error of each. `kept` is the items' own."""
    messages = [
        None if error is None else described(item.error or error)
        for item, error in zip(items, errors, strict=True)
    ]
    kept_columns: Iterable[Row] = ()
    if inputs.keep:
        nothing = (None,) * len(inputs.keep)
        kept_columns = zip(*(kept or [item.kept or nothing for item in items]), strict=True)
    ids = [item.id for item in items]
    return list(zip(ids, *columns, messages, *kept_columns, strict=True))


def optional(message: Any, name: str) -> Any:
    return getattr(message, name) if message.HasField(name) else None


def described(error: ArduoError | ItemError) -> str:
    reason = error.reason.name if isinstance(error, ArduoError) else error.reason
    return storable(f"{reason}: {error.message}")
