"""Parquet files, a batch of rows at a time."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import accumulate, chain
from typing import Any

from arduo.readers import files
from arduo.readers.files import File
from arduo.readers.tables.table import LazyCells, Row, Table


def read_parquet(file: File) -> Table:
    from pyarrow.parquet import ParquetFile

    opened = ParquetFile(files.seekable(file), buffer_size=1 << 20, pre_buffer=False)
    names = opened.schema_arrow.names
    places = range(len(names))

    def batches() -> Iterator[Any]:
        with files.reading(file.name, "parquet"):
            yield from opened.iter_batches(256, use_threads=False)

    def rows_of(batch: Any) -> Iterator[Row]:
        @cache
        def column(place: int) -> Any:
            with files.reading(file.name, "parquet"):
                return batch.column(place).to_pylist()

        def cell(row: int, place: int) -> Any:
            return column(place)[row]

        return (Row(LazyCells(partial(cell, row), places)) for row in range(len(batch)))

    if file.limited:
        sizes = accumulate(batch.nbytes for batch in batches())
        if any(size > files.MAX_FILE_BYTES for size in sizes):
            raise files.too_large(file.name)
    return Table(file.name, names, chain.from_iterable(map(rows_of, batches())))
