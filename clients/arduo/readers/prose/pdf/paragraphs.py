"""Groups lines, in reading order, into paragraphs, also across columns and pages."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from arduo.readers.prose.document import BlockKind
from arduo.readers.prose.pdf.layout import BULLET, NUMBER
from arduo.readers.prose.pdf.lines import Line
from arduo.readers.prose.pieces import Style

_SENTENCE_END = re.compile(r"[.!?:][\"'”’)\]]*(?:\[[\d, –-]+\])*$")
_CAPTION = re.compile(r"(?:fig(?:ure|\.)?|table|chart|box) ?\d+[.:]", re.IGNORECASE)
_INDENT = 0.7
_TALLEST_CELL = 15
"""Both in ems."""
_MAX_INTERRUPTIONS = 200
"""How many footnotes, captions and cells may stand between two halves of a paragraph."""


@dataclass
class Paragraph:
    lines: list[Line]
    kind: BlockKind = BlockKind.PARAGRAPH


def paragraphs(lines: list[Line], body_size: float) -> list[Paragraph]:
    leadings = _leadings(lines)
    found: list[Paragraph] = []
    current: Paragraph | None = None
    for line, following in zip_longest(lines, lines[1:]):
        if current and _continues(current, line, following, leadings):
            current.lines.append(line)
        elif current and _is_next_cell(current, line):
            current.kind = BlockKind.CELL
            current = Paragraph([line], BlockKind.CELL)
            found.append(current)
        elif interrupted := _interrupted(found, current, line, body_size):
            current = interrupted
            current.lines.append(line)
        else:
            kind = BlockKind.LIST_ITEM if _has_marker(line) else BlockKind.PARAGRAPH
            current = Paragraph([line], kind)
            found.append(current)
    for paragraph in found:
        if _is_heading(paragraph, body_size):
            paragraph.kind = BlockKind.HEADING
    return found


def _leadings(lines: list[Line]) -> dict[int, float]:
    """For each size of font, the usual distance between two lines of a paragraph, in ems."""
    distances: dict[int, Counter[float]] = defaultdict(Counter)
    for above, below in pairwise(lines):
        distance = (below.baseline - above.baseline) / above.size
        runs_on = not _ends_sentence(above) and below.text[0].islower()
        if runs_on and _is_below(above, below) and _same_size(above, below) and 0.8 < distance < 3:
            distances[round(above.size)][round(distance, 1)] += 1
    return {size: counts.most_common(1)[0][0] for size, counts in distances.items()}


def _same_size(line: Line, other: Line) -> bool:
    return abs(line.size - other.size) < 0.07 * line.size


def _is_below(above: Line, line: Line) -> bool:
    """In the same column or cell."""
    overlaps = line.left < above.right + 2 * line.size and above.left < line.right + 4 * line.size
    return line.page == above.page and line.baseline > above.baseline + 0.5 * line.size and overlaps


def _ends_sentence(line: Line) -> bool:
    text = "".join(text for text, style in line.parts if style is not Style.SUPERSCRIPT)
    return bool(_SENTENCE_END.search(text.rstrip()[-40:]))


def _has_marker(line: Line) -> bool:
    return bool(BULLET.match(line.text) or NUMBER.match(line.text))


def _is_code(line: Line) -> bool:
    return all(style is Style.LITERAL for text, style in line.parts if text.strip())


def _has_room(last: Line, line: Line, margin: float) -> bool:
    """Whether the first word of `line` would easily have fitted at the end of `last`."""
    return last.right + line.first_word_width + 1.5 * last.size < margin


def _continues(
    paragraph: Paragraph, line: Line, following: Line | None, leadings: dict[int, float]
) -> bool:
    last = paragraph.lines[-1]
    ended = _ends_sentence(last)
    runs_on = not ended and (line.text[0].islower() or last.text.endswith((",", "-", "\xad")))
    if not _same_size(last, line) and not (runs_on and (_is_code(last) or _is_code(line))):
        return False
    if _starts_item(paragraph, line, ended) or (
        last.bold != line.bold and not _is_emphasis(last, line)
    ):
        return False
    if not _is_below(last, line):
        return _continues_in_next_column(paragraph, line, following, runs_on)

    distance = (line.baseline - last.baseline) / line.size
    if distance > 1.15 * leadings.get(round(line.size), 1.35) + 0.05:
        return runs_on and distance < 2.6 and not _has_room(last, line, last.column_right)
    if _is_code(last) != _is_code(line) and _has_room(last, line, last.column_right):
        return False
    is_inner = len(paragraph.lines) > 1
    nearby = [other for other in paragraph.lines[-4:] if _is_in_column(last, other)]
    margin = max(other.right for other in (*nearby, line))
    wraps = following and following.text[0].islower() and _is_below(line, following)
    if not (is_inner or wraps or paragraph.kind is BlockKind.CELL):
        margin = max(margin, last.column_right - (last.left - last.column_left))
    if runs_on:
        return True
    if not ended:
        is_short = last.right - last.left < 0.75 * (margin - last.left)
        return not (is_short and _has_room(last, line, margin))
    is_hanging = paragraph.kind is BlockKind.LIST_ITEM and not is_inner
    is_indented = _shift(last, line) > _INDENT and not is_hanging
    is_outdented = _shift(last, line) < -_INDENT and is_inner
    return not (is_indented or is_outdented or _has_room(last, line, margin))


def _is_emphasis(last: Line, line: Line) -> bool:
    """Whether a line all in bold is part of a sentence, and not a heading."""
    is_full = not _has_room(last, line, last.column_right)
    return is_full and not _ends_sentence(last) and (line.text[0].islower() or line.bold)


def _starts_item(paragraph: Paragraph, line: Line, ended: bool) -> bool:
    if not _has_marker(line):
        return line.parts[0][1] is Style.SUPERSCRIPT and ended  # the next footnote
    if BULLET.match(line.text) and line.text[0] not in "*–-":
        return True
    last = paragraph.lines[-1]
    is_next_item = (
        paragraph.kind is BlockKind.LIST_ITEM and line.left <= paragraph.lines[0].left + 2
    )
    return ended or is_next_item or _has_room(last, line, last.column_right)


def _continues_in_next_column(
    paragraph: Paragraph, line: Line, following: Line | None, runs_on: bool
) -> bool:
    last = paragraph.lines[-1]
    starts_row = following and following.is_beside(line) and following.left > line.right
    if paragraph.kind is BlockKind.CELL or (
        starts_row and following and _is_in_column(line, following)
    ):
        return False
    if _is_in_column(last, line):  # unless a wide table or picture hid the gutter
        return runs_on and line.baseline < last.baseline - _TALLEST_CELL * line.size
    if runs_on:
        return True
    margin = last.column_right
    is_alone = len(paragraph.lines) == 1
    if (is_alone and last.text.count(" ") < 4) or _CAPTION.match(line.text):
        return False
    if not _ends_sentence(last):
        return not _has_room(last, line, margin)
    # A sentence ends with the column. If its last line is full, more of the paragraph may follow.
    is_full = last.right + line.first_word_width + 0.3 * last.size > margin
    if is_alone or not is_full or _is_footnote(paragraph):
        return False
    return not (following and _is_below(line, following) and _shift(following, line) > _INDENT)


def _is_in_column(line: Line, other: Line) -> bool:
    return line.page == other.page and line.column_left == other.column_left


def _is_footnote(paragraph: Paragraph) -> bool:
    return paragraph.lines[0].parts[0][1] is Style.SUPERSCRIPT


def _shift(line: Line, other: Line) -> float:
    """How far `other` starts to the right of `line`, in ems."""
    return (other.left - line.left) / other.size


def _interrupted(
    found: list[Paragraph], current: Paragraph | None, line: Line, body_size: float
) -> Paragraph | None:
    """The paragraph that `line` takes up again, after footnotes, a caption or a table."""
    is_body = abs(line.size - body_size) < 0.07 * body_size and not line.bold
    is_at_margin = line.left - line.column_left < 3 * line.size
    if not (is_body and is_at_margin) or _has_marker(line) or _CAPTION.match(line.text):
        return None
    if line.parts[0][1] is Style.SUPERSCRIPT:
        return None
    if not line.text[0].islower() and _has_room(line, line, line.column_right):
        return None
    for paragraph in reversed(found[-_MAX_INTERRUPTIONS:]):
        last = paragraph.lines[-1]
        is_aside = paragraph.kind is BlockKind.CELL or _CAPTION.match(paragraph.lines[0].text)
        if is_aside or _is_footnote(paragraph) or last.size < 0.93 * line.size:
            continue
        is_cut = not _ends_sentence(last) and not _has_room(last, line, last.column_right)
        has_moved = not _is_in_column(last, line) and last.page >= line.page - 2
        is_heading = _is_heading(paragraph, body_size)
        resumes = paragraph is not current and is_cut and has_moved and not is_heading
        return paragraph if resumes else None
    return None


def _is_next_cell(paragraph: Paragraph, line: Line) -> bool:
    first, last = paragraph.lines[0], paragraph.lines[-1]
    is_level = first.top - 2 * line.size < line.baseline and line.top < last.bottom
    return _is_in_column(first, line) and line.left > first.right and is_level


def _is_heading(paragraph: Paragraph, body_size: float) -> bool:
    first, last = paragraph.lines[0], paragraph.lines[-1]
    if len(paragraph.lines) > 3 or paragraph.kind is BlockKind.CELL:
        return False
    is_bold = first.bold and last.bold and first.size > 0.95 * body_size
    return first.size > 1.12 * body_size or (is_bold and not last.text.endswith("."))
