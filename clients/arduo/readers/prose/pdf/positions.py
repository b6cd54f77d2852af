"""The depth of each heading, the number of each list item and the row of each cell, by their looks."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby

from arduo.readers.prose.document import TOP, BlockKind, Position
from arduo.readers.prose.pdf.lines import Line
from arduo.readers.prose.pdf.paragraphs import Paragraph

_NUMBER = re.compile(r"[(\[]?([0-9]{1,3})[.)\]](?![0-9])")


def positions(paragraphs: Sequence[Paragraph]) -> Iterator[Position]:
    sizes = {round(own.lines[0].size) for own in paragraphs if own.kind is BlockKind.HEADING}
    depths = {size: depth for depth, size in enumerate(sorted(sizes, reverse=True), 1)}
    for kind, run in groupby(paragraphs, lambda paragraph: paragraph.kind):
        lines = [paragraph.lines[0] for paragraph in run]
        if kind is BlockKind.HEADING:
            yield from (Position(depths[round(line.size)]) for line in lines)
        elif kind is BlockKind.LIST_ITEM:
            yield from _of_items(lines)
        elif kind is BlockKind.CELL:
            yield from _of_cells(lines)
        else:
            yield from [TOP] * len(lines)


def _of_items(lines: Sequence[Line]) -> Iterator[Position]:
    """An item lies within those before it that are less indented."""
    indents: list[float] = []
    for index, line in enumerate(lines, 1):
        indent = line.left - line.column_left
        while indents and indents[-1] > indent - line.size:
            indents.pop()
        indents.append(indent)
        number = _NUMBER.match(line.text)
        yield Position(len(indents), int(number[1]) if number else index, bool(number))


def _of_cells(lines: Sequence[Line]) -> Iterator[Position]:
    """A row goes on while its cells go right. The first row tells which columns a later one skips."""
    row, column, previous_left = 0, 0, math.inf
    first_row_rights: list[float] = []
    for line in lines:
        if line.left <= previous_left + line.size:
            row, column = row + 1, 0
        if row == 1:
            first_row_rights.append(line.right)
        column = max(column, bisect_left(first_row_rights, line.left)) + 1
        previous_left = line.left
        yield Position(number=row, column=column)
