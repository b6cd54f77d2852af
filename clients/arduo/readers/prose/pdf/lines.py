"""The lines of text on a page of a PDF, with their places and fonts."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from arduo.readers.prose.pieces import Style

_LINE_END_HYPHENS = str.maketrans("\x02\ufffe", "--")
"""PDFium's signs for a hyphen at the end of a line."""
_WORD = re.compile(r"[^\s\x00\x02\ufffe\xad]+[\x02\ufffe\xad]?|[\x02\ufffe\xad]")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_ACCENTS = {
    "´": "\u0301",
    "¨": "\u0308",
    "ˆ": "\u0302",
    "˜": "\u0303",
    "¸": "\u0327",
    "ˇ": "\u030c",
}
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([aeiouycnzıAEIOUC])")
_BOLD = re.compile(rb"bold|black|heavy|demi|cmbx|sfbx|cmb\d|-medi\b", re.IGNORECASE)
_MONOSPACE = re.compile(
    rb"mono(?!type)|courier|consol|menlo|cm\w{0,2}tt|sftt|nimbusmon", re.IGNORECASE
)

_MAX_BULLETS = 150

# Distances are in ems: multiples of the font's size.
_SAME_LINE = 0.55
_RAISED = 0.15
_COLUMN_GAP = 0.85
_WIDEST_SPACE = 3.0


class Fragment(NamedTuple):
    """A word, or a part of one in another size or font. `baseline` grows down the page."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    monospace: bool
    turn: int
    """The direction of the text, in degrees."""
    starts_word: bool


@dataclass(slots=True, eq=False)
class Line:
    """Words on one baseline with no wide gap between them."""

    parts: list[tuple[str, Style]]
    text: str
    page: int
    order: int
    """Its place among the page's lines, as they were drawn."""
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    first_word_width: float
    column_left: float = 0.0
    column_right: float = 0.0
    """The layout fills these in."""

    @property
    def top(self) -> float:
        return self.baseline - 0.75 * self.size

    @property
    def bottom(self) -> float:
        return self.baseline + 0.15 * self.size

    def is_beside(self, other: "Line") -> bool:
        return abs(self.baseline - other.baseline) < _SAME_LINE * max(self.size, other.size)


class Page(NamedTuple):
    lines: list[Line]
    top: float
    bottom: float
    turned: list[Line]
    """Lines that run in another direction than most, such as a watermark or a stamp."""


def read_page(page: Any, number: int) -> Page:
    """`page` is a `pypdfium2.PdfPage`."""
    text_page = page.get_textpage()
    box: tuple[float, float, float, float] = page.get_bbox()
    fragments = list(_Characters(text_page.raw, box).fragments())
    text_page.close()
    turns: Counter[int] = Counter()
    for fragment in fragments:
        turns[fragment.turn] += len(fragment.text)
    turn = max(turns, key=turns.__getitem__, default=0)
    _, _, top, bottom = _turned_box(*box, turn)
    lines = _lines([fragment for fragment in fragments if fragment.turn == turn], number)
    turned = _lines([fragment for fragment in fragments if fragment.turn != turn], number)
    if turn == 0:
        _add_drawn_bullets(lines, page.raw)
    return Page(lines, top, bottom, turned)


def _add_drawn_bullets(lines: list[Line], page: Any) -> None:
    """A browser prints a list's bullets as small shapes, and not as text."""
    dots = []
    edges = [ctypes.c_float() for _ in range(4)]
    for index in range(pdfium.FPDFPage_CountObjects(page)):
        shape = pdfium.FPDFPage_GetObject(page, index)
        if pdfium.FPDFPageObj_GetType(shape) == pdfium.FPDF_PAGEOBJ_PATH:
            pdfium.FPDFPageObj_GetBounds(shape, *edges)
            left, bottom, right, top = (edge.value for edge in edges)
            if 1.5 < right - left < 9 and abs((right - left) - (top - bottom)) < 0.5:
                dots.append((right, -(top + bottom) / 2))
    if len(dots) > _MAX_BULLETS:  # a chart
        return
    for line in lines:
        if any(
            0 < line.left - x < 1.5 * line.size and line.top < y < line.baseline for x, y in dots
        ):
            line.parts.insert(0, ("• ", Style.PLAIN))
            line.text = "• " + line.text


def _turned_box(
    left: float, bottom: float, right: float, top: float, turn: int
) -> tuple[float, float, float, float]:
    """Left, right, top and bottom for a reader who has turned the page to read the text."""
    if turn == 0:
        return left, right, -top, -bottom
    cosine, sine = math.cos(math.radians(turn)), math.sin(math.radians(turn))
    corners = [(x, y) for x in (left, right) for y in (bottom, top)]
    across = [x * cosine + y * sine for x, y in corners]
    down = [x * sine - y * cosine for x, y in corners]
    return min(across), max(across), min(down), max(down)


class _Characters:
    """Asks PDFium about the first and last character of each word, and of all only if they differ."""

    def __init__(self, handle: Any, page_box: tuple[float, float, float, float]) -> None:
        self._handle = handle
        self._page_box = page_box
        self._matrix = pdfium.FS_MATRIX()
        self._box = pdfium.FS_RECTF()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()
        self._name = ctypes.create_string_buffer(256)
        self._flags = ctypes.c_int()
        self._fonts: dict[bytes, tuple[bool, bool]] = {}

    def fragments(self) -> Iterator[Fragment]:
        count = pdfium.FPDFText_CountChars(self._handle)
        codes = (pdfium.FPDFText_GetUnicode(self._handle, index) for index in range(count))
        text = "".join(chr(min(code, 0x10FFFF)) for code in codes)
        for word in _WORD.finditer(text):
            start, end = word.span()
            first, last = self._character(start), self._character(end - 1)
            if not first or not last:
                continue
            if _continues(first, last, end - start):
                yield first._replace(text=_tidied(word[0]), right=last.right)
                continue
            for index in range(start + 1, end):
                character = self._character(index)
                if character and _continues(first, character, index - start):
                    first = first._replace(right=max(first.right, character.right))
                elif character:
                    yield first._replace(text=_tidied(text[start:index]))
                    first, start = character._replace(starts_word=False), index
            yield first._replace(text=_tidied(text[start:end]))

    def _character(self, index: int) -> Fragment | None:
        """None for one that stands outside the page."""
        handle, matrix, box = self._handle, self._matrix, self._box
        pdfium.FPDFText_GetLooseCharBox(handle, index, box)
        page_left, page_bottom, page_right, page_top = self._page_box
        if box.top < page_bottom or box.bottom > page_top:
            return None
        if box.right < page_left or box.left > page_right:
            return None
        pdfium.FPDFText_GetMatrix(handle, index, matrix)
        pdfium.FPDFText_GetCharOrigin(handle, index, self._x, self._y)
        scale = math.hypot(matrix.a, matrix.b) or 1.0
        height = abs(matrix.a * matrix.d - matrix.b * matrix.c) / scale
        size = max(abs(pdfium.FPDFText_GetFontSize(handle, index)) * height, 1.0)
        turn = 10 * round(math.degrees(math.atan2(matrix.b, matrix.a)) / 10) % 360
        left, right, _, _ = _turned_box(box.left, box.bottom, box.right, box.top, turn)
        x, y = self._x.value, self._y.value
        baseline = _turned_box(x, y, x, y, turn)[2]
        return Fragment("", left, right, baseline, size, *self._font(index), turn, True)

    def _font(self, index: int) -> tuple[bool, bool]:
        """Whether it is bold, and whether it is monospaced."""
        self._name.value = b""
        pdfium.FPDFText_GetFontInfo(self._handle, index, self._name, len(self._name), self._flags)
        name = self._name.value
        if name not in self._fonts:
            self._fonts[name] = (bool(_BOLD.search(name)), bool(_MONOSPACE.search(name)))
        return self._fonts[name]


def _continues(first: Fragment, later: Fragment, distance: int) -> bool:
    """Whether a character, `distance` characters on, belongs to the same fragment."""
    return (
        abs(first.size - later.size) < 0.05 * first.size
        and abs(first.baseline - later.baseline) < _RAISED * first.size
        and first.monospace == later.monospace
        and -first.size < later.left - first.left < 1.2 * first.size * (distance + 1)
    )


def _tidied(text: str) -> str:
    if text.isascii():
        return text.translate(_LINE_END_HYPHENS)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins pairs
    text = text.translate(_LINE_END_HYPHENS).translate(_LIGATURES)
    return _LOOSE_ACCENT.sub(_accented, text)


def _accented(found: re.Match[str]) -> str:
    """TeX draws é as an accent and then a letter."""
    return unicodedata.normalize("NFC", found[2].replace("ı", "i") + _ACCENTS[found[1]])


def _lines(fragments: list[Fragment], page: int) -> list[Line]:
    rows: list[list[Fragment]] = []
    for fragment in fragments:
        if rows and _follows(rows[-1][-1], fragment):
            rows[-1].append(fragment)
        else:
            rows.append([fragment])
    segments = (segment for row in rows for segment in _split_at_gaps(row))
    return [_line(segment, page, order) for order, segment in enumerate(segments)]


def _follows(previous: Fragment, fragment: Fragment) -> bool:
    size = max(previous.size, fragment.size)
    is_level = abs(previous.baseline - fragment.baseline) < _SAME_LINE * size
    return is_level and fragment.left > previous.left - 0.3 * size


def _split_at_gaps(row: list[Fragment]) -> Iterator[list[Fragment]]:
    """A gap that is much wider than the row's other spaces parts columns or cells."""
    gaps = [after.left - before.right for before, after in pairwise(row)]
    space = median(gaps) if gaps else 0.0
    start = 0
    for index, gap in enumerate(gaps, 1):
        size = max(row[index - 1].size, row[index].size)
        if gap > min(max(_COLUMN_GAP * size, 2.2 * space), _WIDEST_SPACE * size):
            yield row[start:index]
            start = index
    yield row[start:]


def _line(fragments: list[Fragment], page: int, order: int) -> Line:
    sizes: Counter[float] = Counter()
    for fragment in fragments:
        sizes[fragment.size] += 100 * sum(map(str.isalpha, fragment.text)) + 1  # letters count most
    size = max(sizes, key=sizes.__getitem__)
    baseline = median(fragment.baseline for fragment in fragments if fragment.size == size)

    lettered = [fragment for fragment in fragments if fragment.text[0].isalpha()]

    parts: list[tuple[str, Style]] = []
    for index, fragment in enumerate(fragments):
        style = _style(fragment, size, baseline)
        gap = fragment.left - fragments[index - 1].right
        # PDFium puts a line break where the baseline shifts, even within a word.
        touches = gap < 0.1 * size and fragment.size != fragments[index - 1].size
        is_spaced = (fragment.starts_word and not touches) or gap > 0.25 * size
        space = " " if index and is_spaced else ""
        if parts and parts[-1][1] is style:
            parts[-1] = (parts[-1][0] + space + fragment.text, style)
        else:
            parts += [(space, Style.PLAIN)] if space else []
            parts.append((fragment.text, style))
    return Line(
        parts,
        text="".join(text for text, _ in parts),
        page=page,
        order=order,
        left=fragments[0].left,
        right=max(fragment.right for fragment in fragments),
        baseline=baseline,
        size=size,
        bold=all(fragment.bold for fragment in lettered or fragments),
        first_word_width=fragments[0].right - fragments[0].left,
    )


def _style(fragment: Fragment, size: float, baseline: float) -> Style:
    if fragment.size < 0.9 * size:
        if fragment.baseline < baseline - _RAISED * size:
            return Style.SUPERSCRIPT
        if fragment.baseline > baseline + 0.08 * size:
            return Style.SUBSCRIPT
    return Style.LITERAL if fragment.monospace else Style.PLAIN
