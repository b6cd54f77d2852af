"""Puts a text's blocks back into headings, lists and tables, for a template to write."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from arduo.readers.prose import Block, BlockKind
from arduo.report.marking import Mark

_DEEPEST_LIST = 9
_MOST_EMPTY_CELLS = 20
"""Side by side. More would only make the page large."""

Marked = tuple[Block, Mark]


@dataclass
class Element:
    tag: str
    """That of HTML, but for "heading", whose tag depends on what the page puts above the text."""
    children: list["Element"] = field(default_factory=list)
    text: Mark | None = None
    number: int = 0
    """Of a numbered item, or the depth of a heading."""


def outline(blocks: Iterable[Marked]) -> list[Element]:
    elements: list[Element] = []
    open_depths: list[int] = []
    for kind, run in groupby(blocks, lambda marked: marked[0].kind):
        if kind is BlockKind.LIST_ITEM:
            elements += _lists(run)
        elif kind is BlockKind.CELL:
            elements += _tables(run)
        elif kind is BlockKind.PARAGRAPH:
            elements += (Element("p", text=text) for _, text in run)
        else:
            for block, text in run:  # no depth is skipped, since screen readers go by them
                depth = block.position.depth
                open_depths = [*(outer for outer in open_depths if outer < depth), depth]
                elements.append(Element("heading", text=text, number=len(open_depths)))
    return elements


def _lists(items: Iterable[Marked]) -> list[Element]:
    root = Element("")
    opened: list[tuple[int, int, Element]] = []
    """The depth, latest number and element of each open list, from the outermost."""
    for block, text in items:
        depth, number = min(block.position.depth, _DEEPEST_LIST), block.position.number
        tag = "ol" if block.position.is_numbered else "ul"
        while opened and opened[-1][0] > depth:
            opened.pop()
        current, latest = None, None
        if opened and opened[-1][0] == depth:
            _, latest, current = opened.pop()
        if current is None or current.tag != tag:
            current, latest = Element(tag), None
            parent = opened[-1][2].children[-1] if opened else root
            parent.children.append(current)
        if number != latest:
            current.children.append(Element("li", number=number if tag == "ol" else 0))
        current.children[-1].children.append(Element("p", text=text))
        opened.append((depth, number, current))
    return root.children


def _tables(cells: Iterable[Marked]) -> Iterator[Element]:
    table, last_row, last_column = Element("table"), 0, 0
    for block, text in cells:
        row, column = block.position.number, block.position.column
        if (row, column) < (last_row, last_column):
            yield table
            table = Element("table")
        if row != last_row or not table.children:
            table.children.append(Element("tr"))
            last_column = 0
        own = table.children[-1].children
        # A cell with no prose, such as one that holds only code, has no block.
        own += (Element("td") for _ in range(min(column - last_column, _MOST_EMPTY_CELLS + 1)))
        own[-1].children.append(Element("p", text=text))
        last_row, last_column = row, column
    yield table
