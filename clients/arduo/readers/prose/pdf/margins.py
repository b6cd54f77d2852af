"""Finds a PDF's furniture: running heads, page and line numbers, and the table of contents."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from arduo.readers.prose.pdf.lines import Line, Page
from arduo.readers.prose.pieces import Style

_MARGIN = 0.16
"""The share of a page's height, at its top and at its foot, in which running heads stand."""
_EDGE = 0.065
"""Nothing but a running head stands this close to the edge, apart from the rest and smaller."""
_MAX_ROWS = 3

_ROMAN = r"(?=[ivxl])l?x{0,3}(?:ix|iv|v?i{0,3})"
_PAGE_NUMBER = re.compile(
    rf"[\s\[(|–—-]*(?:(?:page|pg?\.?) ?)?(?:\d{{1,4}}|{_ROMAN})(?: ?(?:of|/) ?\d{{1,4}})?[\s\])|–—-]*",
    re.IGNORECASE,
)
_OUTER_NUMBER = re.compile(r"^\d{1,4}\b|\b\d{1,4}$")
_LEADERS = re.compile(rf"(?:[.·…] ?){{4}}\s*(?:\d{{1,4}}(?:, \d{{1,4}})*|{_ROMAN})?$")
_CONTENTS = re.compile(r"(?:table of )?contents", re.IGNORECASE)

Row = list[Line]


def furniture(pages: list[Page], body_size: float) -> set[Line]:
    found = _running_heads(pages, body_size)
    for page in pages:
        found.update(_line_numbers(page.lines))
        found.update(_contents(page.lines))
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
    candidates = [(page, row) for page in pages for row in _margin_rows(page, body_size) if row]
    texts: dict[tuple[str, int], set[int]] = defaultdict(set)
    numberings: Counter[int] = Counter()
    for page, row in candidates:
        for line in row:
            texts[_signature(line, page)].add(line.page)
        numberings.update(_numberings(row))

    found: set[Line] = set()
    for page, row in candidates:
        repeats = max(len(texts[_signature(line, page)]) for line in row)
        is_numbered = any(
            numberings[offset] >= min(3, max(2, len(pages) - 1)) for offset in _numberings(row)
        )
        has_number = any(_PAGE_NUMBER.fullmatch(line.text) for line in (row[0], row[-1]))
        is_at_edge = _depth(row[0], page) < _EDGE and all(
            line.size < 0.95 * body_size for line in row
        )
        is_repeated = repeats >= (2 if len(pages) <= 6 else 3)
        if is_repeated or is_numbered or is_at_edge or (has_number and len(row) == 1):
            found.update(row)
    return found


def _margin_rows(page: Page, body_size: float) -> Iterator[Row]:
    """The rows at the top and at the foot that white space sets apart from the page's text."""
    rows = _level_rows(page.lines)
    for side in (rows, rows[::-1]):
        apart = 0
        for count, row in enumerate(side[:_MAX_ROWS], 1):
            is_large = any(line.size > 1.15 * body_size and line.text[0].isalpha() for line in row)
            is_number = count == 1 and len(row) == 1 and _PAGE_NUMBER.fullmatch(row[0].text)
            if is_large or _depth(row[0], page) > (2 * _MARGIN if is_number else _MARGIN):
                break
            if count == len(side):  # the page has nothing else
                apart = count if is_number else apart
            elif abs(side[count][0].baseline - row[0].baseline) > 1.7 * min(body_size, row[0].size):
                apart = count
        for row in side[:apart]:
            if not _reads_as_body(row, page, body_size):
                yield row


def _reads_as_body(row: Row, page: Page, body_size: float) -> bool:
    """A sentence in the size of the text, and not near the edge, may repeat and still be text."""
    line = row[0]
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
    if row[0].parts[0][1] is Style.SUPERSCRIPT:  # a footnote
        return set()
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


def _contents(lines: list[Line]) -> list[Line]:
    """The rows with a line of dots that leads to a page number, and their heading."""
    if not any(_LEADERS.search(line.text) for line in lines):
        return []
    rows = [(row, " ".join(line.text for line in row)) for row in _level_rows(lines)]
    entries = [row for row, text in rows if text[-1] not in ".·… " and _LEADERS.search(text)]
    if len(entries) < 3:
        return []
    top, bottom = entries[0][0].baseline, entries[-1][0].baseline
    return [
        line
        for row, text in rows
        for line in row
        if _CONTENTS.fullmatch(text)
        or (top <= row[0].baseline <= bottom and _LEADERS.search(text))
        or (top - 3 * line.size <= row[0].baseline <= bottom and row[-1].text.isdigit())
    ]
