"""Puts the lines of a page in reading order: down each column, and across each row of a table."""

import re
from itertools import groupby, pairwise
from statistics import median

from arduo.readers.prose.pdf.lines import Line
from arduo.readers.prose.pieces import Style

Interval = tuple[float, float]

BULLET = re.compile(r"[•◦▪▫■□●○‣⁃∙·►▶➢✓✔☐\x80-\x9f\ue000-\uf8ff]+ ?|[*–-](?: |$)|o$")
NUMBER = re.compile(
    r"(?:\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{2,5})[.)]|\d{1,2}(?:\.\d{1,2})+\.?|\[\d{1,3}\])(?: |$)"
)

# Distances are in ems: multiples of the font's size.
_GUTTER = 0.7
_NARROWEST_COLUMN = 7
_MAX_DEPTH = 4
_TALLEST_CELL = 12
"""In lines."""


def in_reading_order(lines: list[Line], depth: int = 0) -> list[Line]:
    """Also tells each line where its column starts and ends."""
    if not lines:
        return []
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    em = median(line.size for line in lines)
    ordered: list[Line] = []
    for section in _sections(_rows(lines), em):
        columns = _columns(section, em) if depth < _MAX_DEPTH else []
        if columns:
            for column in columns:
                ordered += in_reading_order(column, depth + 1)
            continue
        for line in _joined(_as_drawn(section)):
            line.column_left, line.column_right = left, right
            ordered.append(line)
    return ordered


def _rows(lines: list[Line]) -> list[list[Line]]:
    """Groups of lines, from the top down, with white space across the page between two groups."""
    rows: list[list[Line]] = []
    bottom = 0.0
    for line in sorted(lines, key=lambda line: line.top):
        if rows and line.top < bottom:
            rows[-1].append(line)
            bottom = max(bottom, line.bottom)
        else:
            rows.append([line])
            bottom = line.bottom
    return rows


def _covered(intervals: list[Interval], lines: list[Line], em: float) -> list[Interval]:
    """The stretches across the page that have text, with a gutter between two."""
    covered: list[Interval] = []
    for left, right in sorted([*intervals, *((line.left, line.right) for line in lines)]):
        if covered and left < covered[-1][1] + _GUTTER * em:
            covered[-1] = (covered[-1][0], max(right, covered[-1][1]))
        else:
            covered.append((left, right))
    return covered


def _sections(rows: list[list[Line]], em: float) -> list[list[Line]]:
    """Joins the rows that share a gutter. Each other row is a section by itself."""
    sections: list[list[Line]] = []
    free = 0
    """The first row that is in no section yet."""
    for seed in range(len(rows)):
        covered = _covered([], rows[seed], em) if seed >= free else []
        if not _has_gutter(covered, em) and seed >= free and seed + 1 < len(rows):
            # Columns whose lines are not level have no row with text on both sides.
            covered = _covered(covered, rows[seed + 1], em)
        if not _has_gutter(covered, em):
            continue
        start, end = seed, seed + 1
        while end < len(rows) and _has_gutter(wider := _covered(covered, rows[end], em), em):
            covered, end = wider, end + 1
        while start > free and _has_gutter(wider := _covered(covered, rows[start - 1], em), em):
            covered, start = wider, start - 1
        if end < len(rows):
            end = _before_next_heading(rows, seed, end, covered[0], em)
        sections += rows[free:start]
        sections.append([line for row in rows[start:end] for line in row])
        free = end
    return sections + rows[free:]


def _has_gutter(covered: list[Interval], em: float) -> bool:
    """Bullets and numbers that hang beside their text are no column."""
    return len(covered) > 2 or (len(covered) == 2 and covered[0][1] - covered[0][0] > 2.5 * em)


def _before_next_heading(
    rows: list[list[Line]], seed: int, end: int, first_column: Interval, em: float
) -> int:
    """Short lines that stand apart under the columns belong to the full-width text that follows."""
    for index in range(end - 1, max(seed, end - 4), -1):
        if any(line.right > first_column[1] for line in rows[index]):
            break
        gap = rows[index][0].top - max(line.bottom for line in rows[index - 1])
        if gap > em:
            return index
    return end


def _columns(section: list[Line], em: float) -> list[list[Line]]:
    """The section's columns of running text, or none if it is a table or has only one."""
    covered = _covered([], section, em)
    if len(covered) < 2:
        return []
    columns: list[list[Line]] = []
    hanging: list[Line] = []
    for left, right in covered:
        lines = [line for line in section if left <= line.left <= right]
        if all(_is_marker(line) for line in lines):
            hanging += lines
        else:
            columns.append(hanging + lines)
            hanging = []
    if hanging and columns:
        columns[-1] += hanging
    running = sum(_is_running_text(column, em) for column in columns)
    if len(columns) < 2 or not running or _is_table(columns, all_running=running == len(columns)):
        return []
    return columns


def _is_marker(line: Line) -> bool:
    return bool(BULLET.fullmatch(line.text) or NUMBER.fullmatch(line.text))


def _is_running_text(column: list[Line], em: float) -> bool:
    width = max(line.right for line in column) - min(line.left for line in column)
    full = sum(
        line.right - line.left > 0.7 * width and line.text.count(" ") >= 2 for line in column
    )
    return width >= _NARROWEST_COLUMN * em and full >= max(2, len(column) / 4)


def _is_table(columns: list[list[Line]], all_running: bool) -> bool:
    """A table is drawn cell by cell, going back and forth between its columns."""
    drawn = sorted(
        (line.order, number, line) for number, column in enumerate(columns) for line in column
    )
    cells = [[line for *_, line in cell] for _, cell in groupby(drawn, lambda entry: entry[1])]
    if len(cells) <= len(columns):
        return False
    level = sum(before[0].is_beside(after[0]) for before, after in pairwise(cells))
    in_long_runs = sum(len(cell) for cell in cells if len(cell) > _TALLEST_CELL)
    if level < len(cells) / 3 or in_long_runs > len(drawn) / 2:
        return False
    if not all_running or len(drawn) > 1.3 * len(cells):
        return True
    # Drawn line by line: columns if their lines end within sentences, as cells do not.
    run_on = sum(line.text[0].islower() for *_, line in drawn)
    return run_on < len(drawn) / 4


def _as_drawn(section: list[Line]) -> list[Line]:
    """The order of drawing keeps the lines of a cell together. One row is read from the left."""
    if all(line.is_beside(section[0]) for line in section):
        return sorted(section, key=lambda line: line.left)
    return sorted(section, key=lambda line: line.order)


def _joined(lines: list[Line]) -> list[Line]:
    """Joins a bullet to its text, and the parts of a line that was drawn in pieces."""
    is_one_row = all(line.is_beside(lines[0]) for line in lines)
    widest_space = 1.2 if is_one_row else _GUTTER
    if is_one_row and all(line.text[0].islower() for line in lines[1:]):
        widest_space = 12  # a justified line with few words
    joined: list[Line] = []
    for line in lines:
        previous = joined[-1] if joined else None
        if not previous or not previous.is_beside(line) or line.left < previous.left:
            joined.append(line)
            continue
        gap = (line.left - previous.right) / line.size
        is_number = previous.text.isdigit() and previous.bold and line.bold
        if gap > (4 if _is_marker(previous) or is_number else widest_space):
            joined.append(line)
            continue
        space = " " if gap > 0.12 else ""
        if len(previous.text) <= 3:
            previous.size, previous.baseline, previous.bold = line.size, line.baseline, line.bold
        previous.parts += [(space, Style.PLAIN), *line.parts]
        previous.text += space + line.text
        previous.right = max(previous.right, line.right)
    return joined
