"""The prose of a Word file: what Word shows once all tracked changes are accepted."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO, NamedTuple

from arduo.readers.prose.document import TOP, BlockKind, Position, Prose
from arduo.readers.prose.pieces import Style
from arduo.readers.prose.word.numbering import Numbering
from arduo.readers.prose.word.package import Package
from arduo.readers.prose.word.styles import (
    ParagraphLook,
    Styles,
    Xml,
    attribute,
    is_on,
    local_name,
    properties,
)
from arduo.readers.prose.writer import ProseWriter, count_words, with_furniture_note

_UNREAD = frozenset(
    "del moveFrom oMathPara pPr rPr rt sdtPr sectPr tblGrid tblPr tcPr trPr".split()
)
_CHARACTERS = {"tab": " ", "ptab": " ", "noBreakHyphen": "-"}
_NOTE_PARTS = {"footnoteReference": "footnotes", "endnoteReference": "endnotes"}
_CONTENTS_FIELD = re.compile(r"\s*(?:TOC|TOA|INDEX)\b", re.IGNORECASE)
_NOTE_FIELD = re.compile(r"\s*NOTEREF\b.*\\f", re.IGNORECASE)
_SYMBOL_FONT = dict(zip("abdDlmpsW£³±´°", "αβδΔλμπσΩ≤≥±×°", strict=True))
"""The signs of the Symbol font that prose commonly has."""
_PRIVATE_USE = 0xF000
_MAX_FIELD_DEPTH = 20
"""Word nests fields no deeper."""


class Character(NamedTuple):
    """A character of the prose, as the element that gave it and its offset in that one's text."""

    element: Xml
    offset: int


def read_word(content: IO[bytes], name: str, whole_page: bool) -> Prose:
    package = Package(content, name)
    reader = _read_parts(package, whole_page)
    remarks = []
    if package.document().find(".//{*}altChunk") is not None:
        remarks.append(
            f"{name} embeds another file, which was not read; open and save it in Word to merge them"
        )
    prose = reader.writer.prose(notes=remarks)
    return with_furniture_note(prose, name, reader.left_out, "contents, headers and footers")


def characters_at(
    package: Package, whole_page: bool, offsets: Iterable[int]
) -> tuple[str, list[Character]]:
    """The prose, and where in the package each of these offsets of it comes from."""
    reader = _read_parts(package, whole_page)
    writer = reader.writer
    characters = []
    for offset in offsets:
        run = bisect_right(writer.starts, offset) - 1
        source = writer.sources[run] + offset - writer.starts[run]
        index = bisect_right(reader.element_starts, source) - 1
        characters.append(Character(reader.elements[index], source - reader.element_starts[index]))
    return writer.prose().text, characters


def _read_parts(package: Package, whole_page: bool) -> "_Reader":
    body = package.document()
    styles = Styles(next(iter(package.parts("styles")), None), body)
    reader = _Reader(styles, Numbering(next(iter(package.parts("numbering")), None)), whole_page)
    for header in package.parts("header"):
        reader.read_part(header, is_furniture=True)
    reader.read_part(body)
    for kind in _NOTE_PARTS.values():
        notes = {attribute(note, "id"): note for part in package.parts(kind) for note in part}
        for number in list(reader.cited[kind]):
            if number in notes:
                reader.read_part(notes[number])
    for footer in package.parts("footer"):
        reader.read_part(footer, is_furniture=True)
    return reader


@dataclass
class _Field:
    """A field has an instruction, which is not shown, and then a result, which is."""

    instruction: str = ""
    in_result: bool = False


class _Reader:
    def __init__(self, styles: Styles, numbering: Numbering, whole_page: bool) -> None:
        self.writer = ProseWriter()
        self.cited: dict[str, dict[str, None]] = {kind: {} for kind in _NOTE_PARTS.values()}
        """The ids of the notes that the visible text refers to, in order."""
        self.elements: list[Xml] = []
        self.element_starts = [0]
        """The elements that gave text, and where each one's starts in all of it laid end to end."""
        self._styles, self._numbering = styles, numbering
        self._cell = self._position = TOP
        """Of the latest cell, and of the latest paragraph."""
        self._whole_page = whole_page
        self._furniture: list[str] = []
        self._furniture_depth = 0
        self._fields: list[_Field] = []
        self._fields_are_closed = True
        self._text_boxes: list[Xml] = []
        self._look = styles.paragraph({})

    @property
    def left_out(self) -> int:
        return count_words("".join(self._furniture))

    def read_part(self, root: Xml, is_furniture: bool = False) -> None:
        marks = [attribute(mark, "fldCharType") for mark in root.iter("{*}fldChar")]
        self._fields_are_closed = marks.count("begin") <= marks.count("end")
        self._fields = []
        self._furniture_depth = int(is_furniture)
        self._read_children(root, BlockKind.PARAGRAPH)
        self.writer.end_block(BlockKind.PARAGRAPH)

    def _read_children(self, parent: Xml, kind: BlockKind) -> None:
        """`kind` is that of a paragraph here which is neither a heading nor a list item."""
        for child in parent:
            self._read(child, kind)

    def _read(self, element: Xml, kind: BlockKind) -> None:
        name = local_name(element)
        if name == "r":
            self._read_run(element, kind)
        elif name == "p":
            self._read_paragraph(element, kind)
        elif name in _UNREAD or (name == "tr" and element.find("{*}trPr/{*}del") is not None):
            return
        elif name == "tbl":
            outer, self._cell = self._cell, Position(number=0)
            self._read_children(element, kind)
            self._cell = outer
        elif name == "tr":
            self._cell = Position(number=self._cell.number + 1)
            self._read_children(element, kind)
        elif name == "tc":
            self._read_cell(element, kind)
        elif name == "oMath":
            formula = "".join(part.text or "" for part in element.iter("{*}t"))
            self._add(element, formula, Style.LITERAL)
        elif name == "AlternateContent":
            for choice in element[:1]:  # the others say the same for older programs
                self._read_children(choice, kind)
        elif name == "fldSimple":
            self._fields.append(_Field(attribute(element, "instr"), in_result=True))
            depth = len(self._fields)
            self._read_children(element, kind)
            del self._fields[depth - 1 :]
        elif name == "sdt" and _is_table_of_contents(element):
            self._furniture_depth += 1
            self._read_children(element, kind)
            self._furniture_depth -= 1
        else:  # a link, an insertion, a content control
            self._read_children(element, kind)

    def _read_cell(self, cell: Xml, kind: BlockKind) -> None:
        if not _is_merged_away(cell):
            self.writer.end_block(kind, self._position)
            self._read_children(cell, BlockKind.CELL)
            self.writer.end_block(BlockKind.CELL, self._cell)
        span = properties(cell.find("{*}tcPr")).get("gridSpan", "")
        width = int(span) if span.isdecimal() and len(span) < 3 else 1
        self._cell = self._cell._replace(column=self._cell.column + width)

    def _read_paragraph(self, paragraph: Xml, kind: BlockKind) -> None:
        look = self._styles.paragraph(properties(paragraph.find("{*}pPr")))
        self._look = look
        kind = look.kind or kind
        if kind is BlockKind.LIST_ITEM:
            self._position = self._numbering.next_item(look.list_id, look.depth)
        else:
            self._position = self._cell if kind is BlockKind.CELL else Position(look.depth)
        self._read_children(paragraph, kind)
        self._furniture.append(" ")
        # A field that is cut off must hide no later paragraph.
        for field in self._fields[-_MAX_FIELD_DEPTH:]:
            field.in_result = True
        if _runs_on(paragraph, look):
            return
        self.writer.end_block(kind, self._position)
        boxes, self._text_boxes = self._text_boxes, []
        for box in boxes:
            self._read_children(box, BlockKind.PARAGRAPH)

    def _read_run(self, run: Xml, kind: BlockKind) -> None:
        style = self._styles.run(properties(run.find("{*}rPr")), self._look)
        for child in run:
            name = local_name(child)
            if name == "fldChar":
                self._mark_field(attribute(child, "fldCharType"))
            elif name == "instrText" and self._fields:
                self._fields[-1].instruction = (self._fields[-1].instruction + (child.text or ""))[
                    :200
                ]
            elif style is None or name == "rPr":
                continue
            elif name == "t":
                is_custom_mark = run.find("{*}footnoteReference") is not None
                self._add(child, child.text or "", Style.NOTE_MARK if is_custom_mark else style)
            elif name in _CHARACTERS:
                self._add(child, _CHARACTERS[name], style)
            elif name == "sym":
                self._add(child, _symbol(child), style)
            elif name == "br" and attribute(child, "type") in ("page", "column"):
                self._add(child, " ", Style.PLAIN)  # it may fall within a sentence
            elif name in ("br", "cr"):
                self._furniture.append(" ")
                self.writer.break_line(kind, self._position)
            elif name in _NOTE_PARTS:
                self.cited[_NOTE_PARTS[name]][attribute(child, "id")] = None
                self._add(child, "*", Style.NOTE_MARK)
            elif name == "ruby":
                self._read_children(child, kind)
            else:
                self._text_boxes += _text_boxes(child)

    def _mark_field(self, mark: str) -> None:
        if mark == "begin":
            self._fields.append(_Field())
        elif self._fields and mark == "separate":
            self._fields[-1].in_result = True
        elif self._fields:
            self._fields.pop()

    def _add(self, element: Xml, text: str, style: Style) -> None:
        is_furniture = self._furniture_depth > 0 or self._look.is_contents
        for field in self._fields[-_MAX_FIELD_DEPTH:]:
            if not field.in_result:
                return
            if self._fields_are_closed and _CONTENTS_FIELD.match(field.instruction):
                is_furniture = True
            if _NOTE_FIELD.match(field.instruction):
                style = Style.NOTE_MARK
        if is_furniture and not self._whole_page:
            self._furniture.append(text)
        else:
            self.writer.add(text, self.element_starts[-1], style)
            self.elements.append(element)
            self.element_starts.append(self.element_starts[-1] + len(text))


def _runs_on(paragraph: Xml, look: ParagraphLook) -> bool:
    """Whether the paragraph's end is deleted or hidden, so that Word joins it to the next."""
    mark = properties(paragraph.find("{*}pPr/{*}rPr"))
    is_hidden = is_on(mark, "vanish") and not is_on(mark, "specVanish")
    return look.is_drop_cap or is_hidden or "del" in mark or "moveFrom" in mark


def _is_merged_away(cell: Xml) -> bool:
    """Word shows only the first of the cells that are merged."""
    found = properties(cell.find("{*}tcPr"))
    merges = (found.get("vMerge", "restart"), found.get("hMerge", "restart"))
    return merges != ("restart", "restart") or "cellDel" in found


def _is_table_of_contents(control: Xml) -> bool:
    gallery = control.find("{*}sdtPr/{*}docPartObj/{*}docPartGallery")
    return gallery is not None and attribute(gallery, "val") == "Table of Contents"


def _text_boxes(drawing: Xml) -> list[Xml]:
    name = local_name(drawing)
    if name == "txbxContent":
        return [drawing]
    if name == "AlternateContent":  # each choice has the same text
        return next(filter(None, map(_text_boxes, drawing)), [])
    return [box for child in drawing for box in _text_boxes(child)]


def _symbol(element: Xml) -> str:
    code = int(attribute(element, "char", "20"), 16)
    if attribute(element, "font") == "Symbol":
        return _SYMBOL_FONT.get(chr(code % _PRIVATE_USE), " ")
    return chr(code) if code < _PRIVATE_USE and "dings" not in attribute(element, "font") else " "
