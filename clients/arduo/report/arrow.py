"""Rows as an Arrow table, for Parquet and for pandas."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from arduo.jobs.results import Columns, Exact, Row
from arduo.readers.items import storable

_CHUNK_ROWS = 4096
TYPES = {
    str: pa.large_string(),
    int: pa.int64(),
    float: pa.float64(),
    Exact: pa.float64(),
    bool: pa.bool_(),
    list: pa.list_(pa.string()),
}


def to_arrow(
    columns: Columns, steps: Iterable[list[Row]], schema: pa.Schema | None = None
) -> pa.Table:
    """NaN becomes null. A kept column takes its type in `schema`, or else the one that its values share."""
    parts: list[list[Any]] = [[] for _ in columns]
    remaining = chain.from_iterable(steps)
    while rows := list(islice(remaining, _CHUNK_ROWS)):
        for part, kind, values in zip(
            parts, columns.values(), zip(*rows, strict=True), strict=True
        ):
            if kind is np.ndarray:
                part.append(_vectors(np.stack(values)))
            elif kind is object:
                part += values
            else:
                part.append(pa.array(values, TYPES[kind], from_pandas=True))
    arrays = [
        kept_array(part, schema and schema.field(name).type)
        if kind is object
        else pa.chunked_array(part, TYPES.get(kind))
        for part, (name, kind) in zip(parts, columns.items(), strict=True)
    ]
    return pa.table(arrays, names=list(columns))


def _vectors(rows: NDArray[np.float32]) -> pa.Array:
    """Lists of floats, nested for several layers. Null for a failed row."""
    lists = pa.array(rows.ravel())
    for size in reversed(rows.shape[1:]):
        lists = pa.LargeListArray.from_arrays(np.arange(0, len(lists) + 1, size), lists)
    failed = np.isnan(rows.reshape(len(rows), -1)[:, 0])
    return lists.take(pa.array(np.arange(len(rows)), mask=failed))


def kept_array(values: Sequence[Any], kind: pa.DataType | None = None) -> pa.Array:
    """Values that share no type become text."""
    try:
        return pa.array(values, kind, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return pa.array(
            [None if value is None else storable(str(value)) for value in values], pa.string()
        )
