"""Rows as an Arrow table, for Parquet and for pandas."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import pyarrow as pa

from arduo.jobs.results import Columns, Row
from arduo.readers.items import storable
from arduo_api.limits import filled

_TYPES = {str: pa.large_string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def to_arrow(columns: Columns, steps: Iterable[list[Row]]) -> pa.Table:
    """NaN becomes null. A kept column takes the type that its values share, or else is text."""
    parts: list[list[Any]] = [[] for _ in columns]
    for rows in filled(chain.from_iterable(steps), 500_000, len):
        for part, kind, values in zip(
            parts, columns.values(), zip(*rows, strict=True), strict=True
        ):
            part += values if kind is object else [pa.array(values, _TYPES[kind], from_pandas=True)]
    arrays = [
        _kept(part) if kind is object else pa.chunked_array(part, _TYPES[kind])
        for part, kind in zip(parts, columns.values(), strict=True)
    ]
    return pa.table(arrays, names=list(columns))


def _kept(values: Sequence[Any]) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return pa.array([None if value is None else storable(str(value)) for value in values])
