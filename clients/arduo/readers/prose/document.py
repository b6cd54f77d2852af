"""What every prose reader returns: blocks of prose, and a map back to the source."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Offsets = NDArray[np.int32]

_LINE_END = re.compile(r"\r\n?|\n")


class BlockKind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    LIST_ITEM = "list_item"
    CELL = "cell"


class Position(NamedTuple):
    """Where a block stands among the document's headings, in a list or in a table. All from 1."""

    depth: int = 1
    """Of a heading, or of a list within other lists."""
    number: int = 1
    """Of its list item, or of its row. The paragraphs of one item or cell have one position."""
    is_numbered: bool = False
    """Its list shows numbers, and not bullets."""
    column: int = 1


TOP = Position()


class Block(NamedTuple):
    kind: BlockKind
    start: int
    end: int
    position: Position = TOP


class Directive(NamedTuple):
    """A comment that starts with "arduo"."""

    text: str
    """What follows that word."""
    offset: int
    """Where the prose goes on after it."""
    line: int


@dataclass(frozen=True, eq=False)
class LineMap:
    """Maps offsets in the prose to lines and columns of the source.

    The prose is made of runs that were copied from the source. Run `i` starts at `starts[i]` in the
    prose, and at `sources[i]` in the source.
    """

    starts: Offsets
    sources: Offsets
    line_starts: Offsets

    @classmethod
    def of(cls, source: str, starts: ArrayLike = (0,), sources: ArrayLike = (0,)) -> "LineMap":
        """By default the prose is the source itself."""
        line_ends = np.fromiter((end.end() for end in _LINE_END.finditer(source)), np.int32)
        return cls(
            np.asarray(starts, np.int32), np.asarray(sources, np.int32), np.insert(line_ends, 0, 0)
        )

    def locate(self, offsets: ArrayLike) -> dict[str, Offsets]:
        offsets = np.asarray(offsets, np.int32)
        runs = np.searchsorted(self.starts, offsets, side="right") - 1
        in_source = self.sources[runs] + offsets - self.starts[runs]
        lines = np.searchsorted(self.line_starts, in_source, side="right")
        columns = in_source - self.line_starts[lines - 1] + 1
        return {"line": lines.astype(np.int32), "column": columns}


@dataclass(frozen=True, eq=False)
class PageMap:
    """Maps offsets in the prose to pages: the run that starts at `starts[i]` is on `pages[i]`."""

    starts: Offsets
    pages: Offsets

    def locate(self, offsets: Offsets) -> dict[str, Offsets]:
        return {"page": self.pages[np.searchsorted(self.starts, offsets, side="right") - 1]}


@dataclass(frozen=True, eq=False)
class Prose:
    text: str
    """Each block on a line, with a blank line between two. A text file is kept as it is."""
    blocks: Sequence[Block] = ()
    literals: Sequence[tuple[int, int]] = ()
    """The spans of `text` that are inline code, formulas or addresses, in order and disjoint."""
    notes: Sequence[str] = ()
    """What the user should know about how the file was read."""
    source_map: LineMap | PageMap | None = None
    directives: Sequence[Directive] = ()

    def locate(self, offsets: ArrayLike) -> dict[str, Offsets]:
        """Where the characters at these offsets of `text` stand in the file, counted from 1.

        The keys are `line` and `column`, or `page` for a PDF. A Word file has neither.
        """
        if self.source_map is None:
            return {}
        return self.source_map.locate(np.asarray(offsets, np.int32))
