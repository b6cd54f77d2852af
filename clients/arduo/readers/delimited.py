"""The records of TSV or CSV lines. A stray quote mark never swallows the rows after it."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from arduo.readers.files import MAX_LINE_CHARACTERS

csv.field_size_limit(MAX_LINE_CHARACTERS)

_WRAPPED = re.compile(r'"((?:[^"]|"")*+)"')


class Record(NamedTuple):
    line: int
    cells: list[str]


def records(lines: Iterable[str], separator: str, width: int | None = None) -> Iterator[Record]:
    """`width` is the header's number of cells, once that is known."""
    lines, number = iter(lines), 1
    ahead: deque[str] = deque()

    def following(taken: list[str]) -> Iterator[str]:
        while (line := ahead.popleft() if ahead else next(lines, None)) is not None:
            taken.append(line)
            yield line

    while (line := ahead.popleft() if ahead else next(lines, None)) is not None:
        cells, taken = line.split(separator), [line]
        if '"' in line:
            quoted = _quoted_record(line, following(taken), separator)
            if quoted and _is_a_row(quoted, taken, separator, width):
                cells = quoted
            else:
                cells = [_unwrapped(cell) for cell in cells]
                ahead.extendleft(reversed(taken[1:]))
                del taken[1:]
        yield Record(number, cells)
        number += len(taken)


def _unwrapped(cell: str) -> str:
    return found[1].replace('""', '"') if (found := _WRAPPED.fullmatch(cell)) else cell


def _quoted_record(first: str, rest: Iterable[str], separator: str) -> list[str] | None:
    """The record that starts at a line, if its quotes are CSV's."""
    padded = separator != "\t" and f'{separator} "' in first
    source = (line + "\n" for line in chain([first], rest))
    try:
        return next(csv.reader(source, delimiter=separator, strict=True, skipinitialspace=padded))
    except csv.Error:
        return None


def _is_a_row(cells: list[str], lines: list[str], separator: str, width: int | None) -> bool:
    """In a TSV a line is a row. A cell runs on only where the lines are no rows by themselves."""
    if separator != "\t" or not width:
        return True
    return len(cells) == width and not lines[0].count("\t") == lines[-1].count("\t") == width - 1
