"""The prose of a PDF that has a text layer."""

import re
import threading
from collections import Counter
from collections.abc import Iterable
from typing import IO

import numpy as np
import pypdfium2
import regex

from arduo.readers import files
from arduo.readers.prose.document import BlockKind, PageMap, Prose
from arduo.readers.prose.pdf.layout import BULLET, NUMBER, in_reading_order
from arduo.readers.prose.pdf.lines import Line, Page, read_page
from arduo.readers.prose.pdf.margins import furniture
from arduo.readers.prose.pdf.paragraphs import Paragraph, paragraphs
from arduo.readers.prose.pdf.positions import positions
from arduo.readers.prose.pieces import Style
from arduo.readers.prose.writer import ProseWriter, count_words, with_furniture_note
from arduo_api.errors import ArduoError, Reason
from arduo_api.hyphenation import LETTER, is_broken_word
from arduo_api.limits import MAX_TEXT_CHARACTERS

MAX_PAGES = 10_000

_PAGE_STRIDE = 100_000
"""The writer is given `page * _PAGE_STRIDE` as each line's source. No line is this long."""
_SCAN_WORDS = 12
"""A page that a picture covers, with no more words than a stamp has, is a scan."""
_OCR = "make its text with an OCR program, such as OCRmyPDF"
_UNMAPPED = re.compile(r"[\x00-\x1f\x80-\x9f\ue000-\uf8ff\ufffd]")
_WORDS = regex.compile(rf"{LETTER}+(?:-{LETTER}+)*")
_pdfium_lock = threading.Lock()  # PDFium is not thread-safe


def read_pdf(content: IO[bytes], name: str, whole_page: bool, language: str) -> Prose:
    with _pdfium_lock:
        pages, scanned = _read_pages(content, name)
    lines = [line for page in pages for line in page.lines]
    _check_text_layer(lines, scanned, len(pages), name)
    _unmark_typewriting(lines)
    body_size = _body_size(lines)

    left_out = furniture(pages, body_size)
    if len(left_out) == len(lines):
        left_out = set()
    ordered = [
        line
        for page in pages
        for line in in_reading_order([line for line in page.lines if line not in left_out])
    ]
    found = paragraphs(ordered, body_size)
    extras = [line for page in pages for line in page.lines if line in left_out]
    extras += (line for page in pages for line in page.turned)
    if whole_page:
        found += (Paragraph([line]) for line in extras)
        found.sort(key=lambda paragraph: paragraph.lines[0].page)

    writer = ProseWriter()
    spellings = Counter(word for line in lines for word in _WORDS.findall(line.text.lower()))
    for paragraph, position in zip(found, positions(found), strict=True):
        _write(paragraph, writer, spellings, language)
        writer.end_block(paragraph.kind, position)
    page_map = PageMap(
        np.asarray(writer.starts, np.int32), np.asarray(writer.sources, np.int32) // _PAGE_STRIDE
    )
    prose = writer.prose(page_map, [_scan_note(name, scanned)] if scanned else [])
    words = 0 if whole_page else sum(count_words(line.text) for line in extras)
    return with_furniture_note(prose, name, words, "running heads, page numbers and contents")


def _read_pages(content: IO[bytes], name: str) -> tuple[list[Page], list[int]]:
    """The pages, and the numbers of those that are scans."""
    try:
        document = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise files.unreadable(name, "it has a password; save a copy without one") from None
        raise
    pages, scanned, size = [], [], 0
    with document:
        if len(document) > MAX_PAGES:
            cause = f"{name} has more than the limit of {MAX_PAGES:,} pages; split it"
            raise ArduoError(Reason.TOO_LARGE, cause)
        for number, raw_page in enumerate(document, 1):
            page = read_page(raw_page, number)
            pages.append(page)
            words = sum(line.text.count(" ") + 1 for line in page.lines)
            if words <= _SCAN_WORDS and _pictured_share(raw_page) > (0.8 if words else 0.0):
                scanned.append(number)
            raw_page.close()
            size += sum(len(line.text) for line in page.lines)
            if size > MAX_TEXT_CHARACTERS:
                cause = f"{name} has more than the limit of {MAX_TEXT_CHARACTERS:,} characters"
                raise ArduoError(Reason.TOO_LARGE, f"{cause}; split it")
    return pages, scanned


def _pictured_share(page: pypdfium2.PdfPage) -> float:
    area = 0.0
    for picture in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = picture.get_bounds()
        area += (right - left) * (top - bottom)
    return float(area / max(page.get_width() * page.get_height(), 1))


def _check_text_layer(lines: list[Line], scanned: list[int], pages: int, name: str) -> None:
    texts = {re.sub(r"\d+", "", line.text) for line in lines}
    is_only_stamped = len(scanned) == pages and len(texts) <= 2  # "Scanned with ..." on each page
    if scanned and (not lines or is_only_stamped):
        raise files.unreadable(name, f"it is a scan, with no text layer; {_OCR}")
    if not lines:
        raise files.unreadable(name, f"it has no text layer; if it is a scan, {_OCR}")
    unmapped = sum(len(_UNMAPPED.findall(line.text)) for line in lines)
    if unmapped > 0.25 * sum(len(line.text) for line in lines):
        raise files.unreadable(name, f"its fonts do not say which letters they draw; {_OCR}")


def _scan_note(name: str, scanned: list[int]) -> str:
    listed = ", ".join(map(str, scanned[:10]))
    if len(scanned) > 10:
        listed += f" and {len(scanned) - 10:,} more"
    which = f"pages {listed} have" if len(scanned) > 1 else f"page {listed} has"
    return f"{name}: {which} only a picture, which was not read; if that is a scan, {_OCR}"


def _body_size(lines: Iterable[Line]) -> float:
    sizes: Counter[float] = Counter()
    for line in lines:
        plain = sum(len(text) for text, style in line.parts if style is Style.PLAIN)
        sizes[round(line.size, 1)] += plain
    return sizes.most_common(1)[0][0]


def _unmark_typewriting(lines: list[Line]) -> None:
    """A monospaced font marks code, unless the document is typed in it, as a screenplay is."""
    sizes: Counter[Style] = Counter()
    for line in lines:
        for text, style in line.parts:
            sizes[style] += len(text)
    if sizes[Style.LITERAL] > 0.7 * sizes.total():
        for line in lines:
            line.parts = [
                (text, Style.PLAIN if style is Style.LITERAL else style)
                for text, style in line.parts
            ]


def _write(
    paragraph: Paragraph, writer: ProseWriter, spellings: Counter[str], language: str
) -> None:
    for index, line in enumerate(paragraph.lines):
        parts = list(line.parts)
        if index == 0 and paragraph.kind is BlockKind.LIST_ITEM:
            marker = BULLET.match(line.text) or NUMBER.match(line.text)
            parts = _without_start(parts, marker.end() if marker else 0)
        ending = " "
        if parts and index + 1 < len(paragraph.lines):
            following = paragraph.lines[index + 1].text
            drops_hyphen, ending = _line_end(line.text, following, spellings, language)
            if drops_hyphen:
                parts[-1] = (parts[-1][0][:-1], parts[-1][1])
        for text, style in parts:
            writer.add(text, line.page * _PAGE_STRIDE, style)
        writer.add(ending, line.page * _PAGE_STRIDE)


def _without_start(parts: list[tuple[str, Style]], length: int) -> list[tuple[str, Style]]:
    kept = []
    for text, style in parts:
        kept.append((text[length:], style))
        length = max(length - len(text), 0)
    return kept


def _line_end(
    text: str, following: str, spellings: Counter[str], language: str
) -> tuple[bool, str]:
    """Whether the line's last character goes, and what stands between it and the next line."""
    left, right = text.rpartition(" ")[2], following.partition(" ")[0]
    if left.endswith("\xad"):
        return True, ""
    if len(left) > 1 and left[-1] in "–—/":
        return False, ""
    if "://" in left and (left[-1] in "-_=?&" or (left[-1] == "." and right[0].islower())):
        return False, ""
    if len(left) < 2 or left[-1] not in "-‐":
        return False, " "
    head, tail = _WORDS.findall(left.lower()), _WORDS.match(right.lower())
    if not head or not tail or not _WORDS.match(left[-2]):
        return False, ""
    # How the document spells the word elsewhere is the best guide.
    closed, hyphenated = spellings[head[-1] + tail[0]], spellings[f"{head[-1]}-{tail[0]}"]
    if closed != hyphenated:
        return closed > hyphenated, ""
    if is_broken_word(left[:-1], right, language):
        return True, ""
    return False, " " if right in ("and", "or", "to") and "-" not in left[:-1] else ""
