"""Finds the header in a grid of cells, such as a sheet or a CSV file, and makes a table of it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from arduo.readers.tables.table import Row, Table, folded
from arduo_api.errors import ArduoError, Reason

_TITLE_ROWS = 30

NumberedRow = tuple[int, Sequence[Any]]
"""A line's number, from 1, and its cells."""


def head_of(rows: Iterable[NumberedRow]) -> list[NumberedRow]:
    """The first rows that are not empty, among which the header is."""
    return list(islice((row for row in rows if not _is_empty(row[1])), _TITLE_ROWS))


def header_place(head: Sequence[NumberedRow], wanted: Sequence[str]) -> int | None:
    """Rows above a header are a title only if they are narrower: data is never passed over."""
    keys = set(map(folded, wanted))
    for place, (_, cells) in enumerate(head):
        names = set(map(folded, cells))
        width = max(2, _count_filled(cells))
        narrower = all(_count_filled(above) < width for _, above in head[:place])
        if keys & names and (narrower or "id" in names):
            return place
    return None


def grid_table(
    name: str,
    head: Sequence[NumberedRow],
    rows: Callable[[int], Iterable[NumberedRow]],
    wanted: Sequence[str],
    columns: Sequence[str],
) -> Table:
    """`rows` gives all rows, the head included, once it is told the table's width."""
    if not head:
        raise ArduoError(Reason.BAD_INPUT, f"{name} is empty")
    if columns:
        names, title_rows = list(columns), 0
        # A header that is there after all is not data.
        first_line, first_cells = head[0]
        repeated = list(map(folded, first_cells)) == list(map(folded, columns))
        header_line = first_line if repeated else 0
    else:
        title_rows = header_place(head, wanted) or 0
        header_line, header = head[title_rows]
        names = ["" if cell is None else str(cell).strip() for cell in header]
    return Table(name, names, _body(name, rows(len(names)), header_line, len(names)), title_rows)


def _body(name: str, rows: Iterable[NumberedRow], header_line: int, width: int) -> Iterator[Row]:
    for line, cells in rows:
        if line <= header_line or _is_empty(cells):
            continue
        if len(cells) <= width:
            yield Row([*cells, *[None] * (width - len(cells))])
        elif _is_empty(cells[width:]):
            yield Row(cells[:width])
        else:
            cause = f"{len(cells)} cells under {width} columns; is a separator unquoted?"
            yield Row(cells[:width], ArduoError(Reason.BAD_ROW, f"{name}, line {line}: {cause}"))


def _is_filled(cell: Any) -> bool:
    return cell is not None and bool(str(cell).strip())


def _count_filled(cells: Iterable[Any]) -> int:
    return sum(map(_is_filled, cells))


def _is_empty(cells: Iterable[Any]) -> bool:
    return not any(map(_is_filled, cells))
