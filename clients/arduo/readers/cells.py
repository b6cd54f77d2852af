"""The values of a table's cells."""

from ast import literal_eval
from collections.abc import Callable, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from operator import itemgetter
from typing import Any

from arduo.readers.items import storable
from arduo.readers.tables import Table, Uncomputed
from arduo_api.errors import ArduoError, Reason, quoted

_LONGEST_MAPPING = 100_000


def as_text(cell: Any) -> str:
    return "" if cell is None else storable(str(cell))


def uncomputed_error(
    table: Table, cells: Sequence[Any], places: Sequence[int]
) -> ArduoError | None:
    """For a row that needs the cells at `places`, if a workbook has no value for one of them."""
    for place in places:
        cell = cells[place]
        if isinstance(cell, Uncomputed):
            cause = f"{table.name}: the cell under {quoted(table.columns[place])} is {quoted(cell)}"
            if cell.startswith("="):
                cause += ", a formula with no stored result; open the workbook and save it again"
            return ArduoError(Reason.BAD_ROW, cause)
    return None


def cell_getter(table: Table, name: str) -> Callable[[Sequence[Any]], Any]:
    """What takes the named column's cell out of a row.

    Failing such a column, COL.KEY is a value inside a cell, and a name with * is a tuple of the
    cells whose columns match.
    """
    if table.find(name) is None:
        column, _, key = name.rpartition(".")
        outer = table.find(column) if column else None
        if "*" in name:
            found = [n for n, c in enumerate(table.columns) if fnmatch(c.lower(), name.lower())]
            if found:
                return lambda cells: tuple(cells[place] for place in found)
        elif outer is not None:
            return lambda cells: _inside(cells[outer], key)
    return itemgetter(table.require(name))


def _inside(cell: Any, key: str) -> Any:
    if isinstance(cell, str) and len(cell) <= _LONGEST_MAPPING:
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            cell = literal_eval(cell.strip())
    return {str(k): v for k, v in cell.items()}.get(key) if isinstance(cell, dict) else None
