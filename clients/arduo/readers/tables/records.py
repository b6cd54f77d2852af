"""The records of TSV or CSV lines. A stray quote mark never swallows the rows after it.

Tables come both with CSV's quoting and with none, and `csv` cannot tell a cell's opening quote mark
from one that is text. Here a mark opens a cell only if another closes it, just before a separator
or the end of a line.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from arduo.readers.files import MAX_LINE_CHARACTERS

_LINE_END = "\r\n"
_INSIDE_QUOTES = re.compile(r'(?:[^"]++|"")*+')
_WRAPPED = re.compile(r'"((?:[^"]++|"")*+)"')
_ASSUMED_WIDTH = 100
"""While the header is still being looked for."""


class Record(NamedTuple):
    line: int
    cells: list[str]


class RecordReader:
    """Reads lines that have their ends."""

    def __init__(
        self, lines: Iterable[str], separator: str, width: int | None = None, spaced: bool = False
    ) -> None:
        """`width` is the header's number of cells. With `spaced`, a space follows each separator."""
        self._spaced = spaced
        self._lines = iter(lines)
        self._put_back: deque[str] = deque()
        self._separator, self._width = separator, width
        padding = "" if separator == "\t" else " *"
        self._opening = re.compile(f'{padding}"')
        self._closing = re.compile(rf'"{padding}(?={re.escape(separator)}|[\r\n]|\Z)')
        self.stray_quotes: list[int] = []
        """The lines where a quote mark would have swallowed rows, and was taken for text."""
        self.long_cells: list[int] = []
        """The lines where a record of several lines starts."""

    def __iter__(self) -> Iterator[Record]:
        number = 1
        while (line := self._next_line()) is not None:
            taken = [line]
            cells = self._record(number, taken) if '"' in line else self._split(line)
            yield Record(number, cells)
            number += len(taken)

    def _next_line(self) -> str | None:
        return self._put_back.popleft() if self._put_back else next(self._lines, None)

    def _split(self, line: str) -> list[str]:
        """A table of one column has nothing to separate, so its commas are text."""
        line = line.rstrip(_LINE_END)
        if self._width == 1:
            return [line]
        if self._spaced:
            line = line.replace(f"{self._separator} ", self._separator)
        return line.split(self._separator)

    def _record(self, number: int, taken: list[str]) -> list[str]:
        """The record that starts at the one line in `taken`. Its further lines are added there."""
        cells = self._cells(taken, may_run_on=True)
        if cells is not None and len(taken) > 1 and self._are_rows(taken, cells):
            self.stray_quotes.append(number)
            cells = None
        if cells is None:
            self._put_back.extendleft(reversed(taken[1:]))
            del taken[1:]
            cells = self._cells(taken, may_run_on=False) or []
        if len(taken) > 1:
            self.long_cells.append(number)
            return cells
        plain = self._split(taken[0])
        if self._width == 1 and len(cells) > 1:
            return plain
        if self._separator == "\t" and len(cells) != self._width and len(plain) == self._width:
            return [_unwrapped(cell) for cell in plain]
        return cells

    def _cells(self, taken: list[str], may_run_on: bool) -> list[str] | None:
        """None if a cell runs on to further lines, and these make no record."""
        cells: list[str] = []
        position = 0
        while True:
            quoted = None
            if opening := self._opening.match(taken[-1], position):
                has_room = len(cells) < (self._width or _ASSUMED_WIDTH)
                quoted = self._quoted_cell(taken, opening.end(), may_run_on and has_room)
                if quoted is None and len(taken) > 1:
                    return None
            line = taken[-1]
            if quoted is not None:
                cell, position = quoted
            else:
                end = line.find(self._separator, position)
                cell = line[position:].rstrip(_LINE_END) if end < 0 else line[position:end]
                position += len(cell)
            cells.append(cell)
            if not line.startswith(self._separator, position):
                return cells
            position += 2 if self._spaced and line.startswith(" ", position + 1) else 1

    def _quoted_cell(
        self, taken: list[str], start: int, may_run_on: bool
    ) -> tuple[str, int] | None:
        """Its text, and where it ends in the last line taken. None if no mark closes it."""
        parts, size = [], 0
        while True:
            line = taken[-1]
            inside = _INSIDE_QUOTES.match(line, start)
            assert inside  # it matches the empty string too
            parts.append(inside[0])
            if inside.end() < len(line):
                closing = self._closing.match(line, inside.end())
                return ("".join(parts).replace('""', '"'), closing.end()) if closing else None
            size += len(line)
            following = self._next_line() if may_run_on and size < MAX_LINE_CHARACTERS else None
            if following is None:
                return None
            taken.append(following)
            start = 0

    def _are_rows(self, lines: Sequence[str], cells: Sequence[str]) -> bool:
        """Whether the lines that quote marks join into `cells` are rows by themselves."""
        width = self._width
        if not width or width == 1:
            return False
        rows = [self._split(line) for line in lines if line.strip()]
        if self._separator == "\t" and (
            len(cells) != width or len(rows[0]) == len(rows[-1]) == width
        ):
            return True  # in a TSV a line is a row, unless that cannot be
        # Prose has commas too. But its lines do not all start or end alike, as in an id or a label.
        if len(rows) < 2 or any(len(row) < 2 for row in rows):
            return False
        if not rows[0][0].lstrip().startswith('"'):
            if self._separator != "\t" and not self._spaced and _is_prose(rows):
                return False
            return self._are_alike([row[0] for row in rows])
        return self._are_alike([row[-1] for row in rows])

    def _are_alike(self, cells: Sequence[str]) -> bool:
        kinds = set(map(_kind, cells))
        return None not in kinds and (len(kinds) == 1 or self._separator == "\t")


def _is_prose(rows: Sequence[Sequence[str]]) -> bool:
    """In prose a space follows a comma, as in "Yes, he said". In this table, none does."""
    return not rows[0][1].startswith(" ") and any(row[1].startswith(" ") for row in rows[1:])


def _kind(cell: str) -> str | None:
    """None for what may be prose."""
    if not cell or any(character.isspace() for character in cell):
        return None
    return "code" if any(character.isdigit() for character in cell) else "word"


def _unwrapped(cell: str) -> str:
    found = _WRAPPED.fullmatch(cell)
    return found[1].replace('""', '"') if found else cell
