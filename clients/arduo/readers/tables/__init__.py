"""Tables of every format, as column names and rows."""

from collections.abc import Sequence

from arduo.options import ReadOptions
from arduo.readers import files
from arduo.readers.files import File
from arduo.readers.tables.delimited import SEPARATORS, read_delimited
from arduo.readers.tables.json_objects import read_json, read_json_lines
from arduo.readers.tables.parquet import read_parquet
from arduo.readers.tables.table import Row, Table, Uncomputed
from arduo.readers.tables.workbook import read_workbook

__all__ = ["TABLE_FORMATS", "Row", "Table", "Uncomputed", "read_table"]

TABLE_FORMATS = (*SEPARATORS, "xlsx", "jsonl", "json", "parquet")


def read_table(
    file: File, kind: str, wanted: Sequence[str], options: ReadOptions, usual_sheet: str = ""
) -> Table:
    """The header is the first row with one of the `wanted` names, unless `columns` stand for it.

    Rows are read as they are asked for.
    """
    if kind in SEPARATORS:
        return read_delimited(file, kind, wanted, options)
    if kind == "jsonl":
        return read_json_lines(file, options.encoding)
    with files.reading(file.name, kind):
        if kind == "json":
            return read_json(file, options.encoding)
        if kind == "xlsx":
            return read_workbook(file, wanted, options, usual_sheet)
        return read_parquet(file)
