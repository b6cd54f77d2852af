"""Finds a PDF's furniture: running heads, page and line numbers, and the table of contents."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise

from arduo.readers.prose.pdf.lines import Line, Page
from arduo.readers.prose.pieces import Style

_MARGIN = 0.16
"""The share of a page's height, at its top and at its foot, in which running heads stand."""
_EDGE = 0.065
"""Nothing but a running head stands this close to the edge, apart from the rest and smaller."""
_MAX_ROWS = 3
_SMALL_PRINT = 8.5
"""In points."""

_ROMAN = r"(?=[ivxl])l?x{0,3}(?:ix|iv|v?i{0,3})"
_PAGE_NUMBER = re.compile(
    rf"[\s\[(|–—-]*(?:(?:page|pg?\.?) ?)?(?:\d{{1,4}}|{_ROMAN})(?: ?(?:of|/) ?\d{{1,4}})?[\s\])|–—-]*",
    re.IGNORECASE,
)
_OUTER_NUMBER = re.compile(r"^\d{1,4}\b|\b\d{1,4}$")
_LEADERS = re.compile(rf"(?:[.·…] ?){{4}}\s*(?P<page>\d{{1,4}}|{_ROMAN})?$")
_CONTENTS = re.compile(r"(?:table of )?contents", re.IGNORECASE)

Row = list[Line]


def furniture(pages: list[Page], body_size: float) -> set[Line]:
    found = _running_heads(pages, body_size)
    for page in pages:
        found.update(_line_numbers(page.lines))
        found.update(_contents(page.lines, len(pages)))
    return found


def _level_rows(lines: list[Line]) -> list[Row]:
    rows: list[Row] = []
    for line in sorted(lines, key=lambda line: line.baseline):
        if rows and rows[-1][0].is_beside(line):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) for row in rows]


def _running_heads(pages: list[Page], body_size: float) -> set[Line]:
    margins = [(page, bands) for page in pages for bands in _margins(page, body_size)]
    pages_of_text: dict[tuple[str, int], set[int]] = defaultdict(set)
    numberings: Counter[int] = Counter()
    for page, bands in margins:
        for row in chain.from_iterable(bands):
            for line in row:
                pages_of_text[_signature(line, page)].add(line.page)
            numberings.update(_numberings(row))
    enough = 2 if len(pages) <= 6 else 3

    def is_running_head(row: Row, page: Page) -> bool:
        if any(len(pages_of_text[_signature(line, page)]) >= enough for line in row):
            return True
        if any(numberings[offset] >= enough for offset in _numberings(row)):
            return True
        is_small = all(line.size < max(0.95 * body_size, _SMALL_PRINT) for line in row)
        return _is_page_number(row) or (is_small and _depth(row[0], page) < _EDGE)

    found: set[Line] = set()
    for page, bands in margins:
        for band in bands:
            if not all(is_running_head(row, page) for row in band):
                break  # what is further in is the page's text too
            found.update(chain.from_iterable(band))
    return found


def _margins(page: Page, body_size: float) -> Iterator[list[list[Row]]]:
    """For the top and the foot: from the edge in, the bands of rows that white space sets apart."""
    rows = _level_rows(page.lines)
    for side in (rows, rows[::-1]):
        bands: list[list[Row]] = []
        start = 0
        for end, row in enumerate(side[:_MAX_ROWS], 1):
            is_number = end == 1 and _is_page_number(row)
            margin = 2 * _MARGIN if is_number else _MARGIN
            if _depth(row[0], page) > margin or _reads_as_body(row, page, body_size):
                break
            if end == len(side):  # the page has nothing else
                is_apart = is_number or _depth(row[0], page) < _EDGE
            else:
                distance = abs(side[end][0].baseline - row[0].baseline)
                is_smaller = row[0].size < 0.9 * side[end][0].size and _depth(row[0], page) < _EDGE
                is_apart = is_smaller or distance > 1.7 * min(body_size, row[0].size)
            if is_apart:
                bands.append(side[start:end])
                start = end
        yield bands


def _is_page_number(row: Row) -> bool:
    return len(row) == 1 and bool(_PAGE_NUMBER.fullmatch(row[0].text))


def _reads_as_body(row: Row, page: Page, body_size: float) -> bool:
    """A heading, a footnote or a sentence of the text may repeat from page to page, too."""
    line = row[0]
    if _is_page_number(row):
        return False
    if line.parts[0][1] is Style.SUPERSCRIPT or line.size > max(1.15 * body_size, _SMALL_PRINT):
        return True
    is_sentence = line.text.endswith((".", "?", "!")) and line.text.count(" ") >= 2
    is_heading = line.bold and line.size >= body_size and len(row) == 1
    in_body = line.size >= 0.97 * body_size and _depth(line, page) > 0.08
    return in_body and (is_sentence or is_heading)


def _depth(line: Line, page: Page) -> float:
    """How far the line is from the nearer edge, as a share of the page's height."""
    distance = min(line.baseline - page.top, page.bottom - line.baseline)
    return distance / max(page.bottom - page.top, 1)


def _signature(line: Line, page: Page) -> tuple[str, int]:
    """What a running head keeps from page to page: its words, and its height on the page."""
    return re.sub(r"\d+", "0", line.text), round((line.baseline - page.top) / 6)


def _numberings(row: Row) -> set[int]:
    """For a number at either end of the row, how far it is from the page's place in the file."""
    text = " ".join(line.text for line in row)
    if text.endswith("."):
        return set()
    return {int(number) - row[0].page for number in _OUTER_NUMBER.findall(text)}


def _line_numbers(lines: list[Line]) -> list[Line]:
    """Those of a manuscript or a bill: rising numbers left of all text, with no heading above."""
    numbers = [line for line in lines if line.text.isdecimal()]
    text_left = min((line.left for line in lines if not line.text.isdecimal()), default=0.0)
    numbers = [line for line in numbers if line.right < text_left]
    steps = {int(after.text) - int(before.text) for before, after in pairwise(numbers)}
    return numbers if len(numbers) >= 8 and steps in ({1}, {5}) else []


def _contents(lines: list[Line], page_count: int) -> list[Line]:
    """The rows with a line of dots that leads to a page's number, and their heading."""
    if page_count <= 2 or not any(_LEADERS.search(line.text) for line in lines):
        return []
    rows = [(row, " ".join(line.text for line in row)) for row in _level_rows(lines)]
    entries = [row for row, text in rows if _is_entry(text, page_count)]
    if not entries:
        return []
    top, bottom = entries[0][0].baseline, entries[-1][0].baseline
    found: list[Line] = []
    for row, text in rows:
        is_among_entries = top - 3 * row[0].size <= row[0].baseline <= bottom + 6 * row[0].size
        is_entry = row[-1].text.isdigit() or _is_entry(text, page_count)
        if _CONTENTS.fullmatch(text) or (is_among_entries and is_entry):
            found += row
    return found


def _is_entry(text: str, page_count: int) -> bool:
    """A price list has dots too, but seldom only numbers that could be pages."""
    leaders = _LEADERS.search(text)
    if not leaders or not leaders["page"]:
        return False
    return not leaders["page"].isdigit() or int(leaders["page"]) <= 2 * page_count + 10
