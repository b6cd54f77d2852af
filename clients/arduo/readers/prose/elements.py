"""What each HTML element means for the prose, in a web page and inside Markdown alike."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from arduo.readers.prose.document import TOP, BlockKind, Position
from arduo.readers.prose.pieces import Style
from arduo.readers.prose.writer import ProseWriter

Attribute = Callable[[str], str | None]
"""Gives the value of an element's attribute by its name, or None."""


class Role(Enum):
    INLINE = auto()
    BLOCK = auto()
    HEADING = auto()
    LIST_ITEM = auto()
    CELL = auto()
    LINE_BREAK = auto()
    HIDDEN = auto()
    CODE_BLOCK = auto()
    """Shown, and so a boundary between blocks, but no prose."""
    LITERAL = auto()
    SUPERSCRIPT = auto()
    SUBSCRIPT = auto()
    PAGE_LINK = auto()
    NOTE_MARK = auto()


BLOCK_ROLES = (Role.BLOCK, Role.HEADING, Role.LIST_ITEM, Role.CELL, Role.CODE_BLOCK)
UNREAD_ROLES = (Role.HIDDEN, Role.CODE_BLOCK)
VOID_TAGS = frozenset("area base br col embed hr img input link meta source track wbr".split())

_TAGS = {
    Role.BLOCK: "address article aside blockquote body caption center details dialog dir div dl "
    "fieldset figcaption figure footer form header hgroup hr html legend main menu nav ol p search "
    "section summary table tbody tfoot thead tr ul",
    Role.HEADING: "h1 h2 h3 h4 h5 h6",
    Role.LIST_ITEM: "dd dt li",
    Role.CELL: "td th",
    Role.LINE_BREAK: "br",
    Role.HIDDEN: "annotation annotation-xml audio canvas datalist del head iframe noembed noframes "
    "noscript object rp rt s script select strike style svg template textarea title video",
    Role.CODE_BLOCK: "listing plaintext pre xmp",
    # A button that a sentence names keeps its place there. One that stands alone is no prose.
    Role.LITERAL: "button code kbd math mjx-container samp tt var",
    Role.SUPERSCRIPT: "sup",
    Role.SUBSCRIPT: "sub",
}
_ROLES = {tag: role for role, tags in _TAGS.items() for tag in tags.split()}

_HIDDEN_CLASSES = frozenset(
    "d-none element-invisible headerlink hidden is-hidden katex-html material-icons mathjax_preview "
    "mjx_assistive_mathml mw-editsection offscreen screen-reader-only screen-reader-text sr-only "
    "visually-hidden visuallyhidden".split()
)
_SHOWN_AT_SOME_WIDTH = re.compile(
    r"\b(?:sm|md|lg|\d?xl)[:-](?:block|flex|grid|inline|table)|\bgroup-|\bpeer-"
)
_FORMULA_CLASSES = frozenset("arithmatex katex math mathjax".split())
_NOTE_CLASSES = frozenset(
    "fnref footnote-anchor footnote-ref footnote-reference footnoteref msoendnotereference "
    "msofootnotereference noteref sdfootnoteanc".split()
)
HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_DECLARATIONS = (
    (re.compile(r"text-decoration[^;]{0,40}line-through"), Role.HIDDEN),
    (re.compile(r"vertical-align\s*:\s*super"), Role.SUPERSCRIPT),
    (re.compile(r"vertical-align\s*:\s*sub"), Role.SUBSCRIPT),
)
_DISPLAY = re.compile(r"(?<![\w-])display\s*:\s*(inline|block|flex|grid|list-item|table)")

_KINDS = {
    Role.HEADING: BlockKind.HEADING,
    Role.LIST_ITEM: BlockKind.LIST_ITEM,
    Role.CELL: BlockKind.CELL,
}
_STYLES = {
    Role.LITERAL: Style.LITERAL,
    Role.SUPERSCRIPT: Style.SUPERSCRIPT,
    Role.SUBSCRIPT: Style.SUBSCRIPT,
    Role.PAGE_LINK: Style.PAGE_LINK,
    Role.NOTE_MARK: Style.NOTE_MARK,
}


def tag_role(tag: str) -> Role:
    """An element that HTML does not know is inline, as it is in a browser."""
    return _ROLES.get(tag, Role.INLINE)


def element_role(tag: str, attribute: Attribute) -> Role:
    role = tag_role(tag)
    if role is Role.HIDDEN:
        return role
    if attribute("hidden") not in (None, "until-found"):
        return Role.HIDDEN
    if tag == "dialog" and attribute("open") is None:
        return Role.HIDDEN
    if role is Role.LITERAL and attribute("display") in ("block", "true"):
        return Role.CODE_BLOCK
    if attribute("role") in ("doc-noteref", "doc-backlink"):
        return Role.NOTE_MARK
    if tag == "a" and (attribute("href") or "").startswith("#"):
        role = Role.PAGE_LINK
    classes, style = attribute("class"), attribute("style")
    if classes:
        role = _role_by_class(role, classes.lower())
    if style and role is not Role.HIDDEN:
        role = _role_by_style(role, style.lower())
    return role


def _role_by_class(role: Role, classes: str) -> Role:
    names = classes.split()
    if not _HIDDEN_CLASSES.isdisjoint(names) and not _SHOWN_AT_SOME_WIDTH.search(classes):
        return Role.HIDDEN
    if role in BLOCK_ROLES:
        return role
    if not _FORMULA_CLASSES.isdisjoint(names):
        return Role.LITERAL
    if not _NOTE_CLASSES.isdisjoint(names):
        return Role.NOTE_MARK
    return role


def _role_by_style(role: Role, style: str) -> Role:
    if HIDING_STYLE.search(style):
        return Role.HIDDEN
    for declaration, declared in _DECLARATIONS:
        if declaration.search(style) and (role is Role.INLINE or declared is Role.HIDDEN):
            return declared
    display = _DISPLAY.search(style)
    if display and display[1] != "inline" and role is Role.INLINE:
        return Role.BLOCK
    return role


@dataclass
class _List:
    depth: int
    is_numbered: bool = False
    number: int = 0
    """Of its latest item."""


@dataclass
class _Table:
    row: int = 0
    column: int = 0
    """The last that is taken in that row."""


class _Open(NamedTuple):
    """An open element, with what it inherits."""

    role: Role
    kind: BlockKind
    position: Position
    style: Style
    unread: bool
    in_list: _List
    in_table: _Table


class ElementWriter:
    """Writes the text of nested elements as blocks."""

    def __init__(self) -> None:
        self.writer = ProseWriter()
        self._open = [
            _Open(Role.BLOCK, BlockKind.PARAGRAPH, TOP, Style.PLAIN, False, _List(0), _Table())
        ]

    @property
    def depth(self) -> int:
        return len(self._open) - 1

    def open(self, role: Role, tag: str = "", attribute: Attribute = lambda _: None) -> None:
        """`tag` and `attribute` tell a heading's depth, and the shape of a list or a table."""
        outer = self._open[-1]
        if role in BLOCK_ROLES and not outer.unread:
            self.writer.end_block(outer.kind, outer.position)
        elif role is Role.LINE_BREAK and not outer.unread:
            self.writer.break_line(outer.kind, outer.position)
        style = _nested_style(outer.style, _STYLES.get(role, outer.style))
        unread = outer.unread or role in UNREAD_ROLES
        kind = _KINDS.get(role, outer.kind)
        opened = _Open(role, kind, outer.position, style, unread, outer.in_list, outer.in_table)
        self._open.append(_placed(opened, tag, attribute) if role in BLOCK_ROLES else opened)

    def close(self) -> None:
        closed = self._open.pop()
        if closed.role in BLOCK_ROLES and not closed.unread:
            self.writer.end_block(closed.kind, closed.position)

    def close_to(self, depth: int) -> None:
        while self.depth > depth:
            self.close()

    def add(self, text: str, source: int, role: Role = Role.INLINE) -> None:
        """Writes text, as if within an element of this role."""
        if role is not Role.INLINE:
            self.open(role)
            self.add(text, source)
            self.close()
        elif not self._open[-1].unread:
            self.writer.add(text, source, self._open[-1].style)


def _placed(opened: _Open, tag: str, attribute: Attribute) -> _Open:
    """Starts a list or a table, or counts the element in the one that it lies in."""
    items, table = opened.in_list, opened.in_table
    if tag in ("ul", "ol", "dl"):
        before = _count(attribute("start"), default=1) - 1
        return opened._replace(in_list=_List(items.depth + 1, tag == "ol", before))
    if tag == "table":
        return opened._replace(in_table=_Table())
    if tag == "tr":
        table.row, table.column = table.row + 1, 0
    elif opened.role is Role.HEADING:
        return opened._replace(position=Position(depth=_count(tag[1:], default=1)))
    elif opened.role is Role.LIST_ITEM:
        items.number = _count(attribute("value"), default=items.number + 1)
        position = Position(max(items.depth, 1), items.number, items.is_numbered)
        return opened._replace(position=position)
    elif opened.role is Role.CELL:
        position = Position(number=table.row, column=table.column + 1)
        table.column += max(_count(attribute("colspan"), default=1), 1)
        return opened._replace(position=position)
    return opened


def _count(written: str | None, default: int) -> int:
    return int(written) if written and re.fullmatch("[0-9]{1,9}", written) else default


def _nested_style(outer: Style, inner: Style) -> Style:
    if outer in (Style.LITERAL, Style.NOTE_MARK):
        return outer
    if outer is not inner and {outer, inner} == {Style.SUPERSCRIPT, Style.PAGE_LINK}:
        return Style.RAISED_PAGE_LINK
    return inner
