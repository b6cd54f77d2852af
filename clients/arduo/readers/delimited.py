"""The records of a TSV or CSV text. A stray quote mark never swallows the rows after it."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from arduo.readers.files import MAX_FILE_BYTES, lines_of

csv.field_size_limit(MAX_FILE_BYTES)

_WRAPPED = re.compile(r'"((?:[^"]|"")*+)"')


class Record(NamedTuple):
    line: int
    cells: list[str]


def records(text: str, separator: str, width: int | None = None) -> Iterator[Record]:
    """`width` is the header's number of cells, once that is known."""
    lines = list(lines_of(text))
    number = 0
    while number < len(lines):
        cells, used = lines[number].split(separator), 1
        if '"' in lines[number]:
            cells = [_unwrapped(cell) for cell in cells]
            if quoted := _quoted_record(lines, number, separator, width):
                cells, used = quoted
        yield Record(number + 1, cells)
        number += used


def _unwrapped(cell: str) -> str:
    return found[1].replace('""', '"') if (found := _WRAPPED.fullmatch(cell)) else cell


def _quoted_record(
    lines: list[str], first: int, separator: str, width: int | None
) -> tuple[list[str], int] | None:
    """The record that starts at a line, and its number of lines, if its quotes are CSV's."""
    rest = (lines[number] + "\n" for number in range(first + 1, len(lines)))
    padded = separator != "\t" and f'{separator} "' in lines[first]
    source = chain([lines[first] + "\n"], rest)
    reader = csv.reader(source, delimiter=separator, strict=True, skipinitialspace=padded)
    try:
        cells = next(reader)
    except csv.Error:
        return None
    if separator == "\t" and width:
        # In a TSV a line is a row. A cell runs on only where the lines are no rows by themselves.
        counts = [line.count("\t") + 1 for line in lines[first : first + reader.line_num]]
        if len(cells) != width or counts[0] == counts[-1] == width:
            return None
    return cells, reader.line_num
