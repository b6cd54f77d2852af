"""A stretch of text in one style: what each format's reader hands to the writer."""

from enum import Enum, auto
from typing import NamedTuple


class Style(Enum):
    PLAIN = auto()
    LITERAL = auto()
    """Inline code or a formula."""
    LINE_BREAK = auto()
    SUBSCRIPT = auto()
    SUPERSCRIPT = auto()
    PAGE_LINK = auto()
    """A link to another place on the same page."""
    RAISED_PAGE_LINK = auto()
    NOTE_MARK = auto()
    """The format itself says that this is the mark of a note."""


class Piece(NamedTuple):
    text: str
    source: int
    """The offset of its first character in the source."""
    style: Style = Style.PLAIN
