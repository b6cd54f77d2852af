"""Cuts raw text into blocks that no sentence crosses: paragraphs, headings and list items."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from arduo_api.v1 import tree_pb2 as tree

LONGEST_BLOCK = 50_000
LIST_MARKER = re.compile(
    r"(?:[-*+•◦▪‣●■·–]|#{1,6}|\(?(?:\d{1,2}|[a-z]|[ivx]{2,5})\)|(?:\d{1,2}\.){1,4}"
    r"|(?:[IVX]{2,6}|[ivx]{2,6})\.)(?=\s|$)"
)

_INNER_BULLET = re.compile(r"[•◦▪‣●■](?<=\s.)")
_LINE = re.compile(r"\S(?:[^\n\r\v\f\x85\u2028\u2029]*\S)?")
_LINE_END = re.compile(r"\r\n|[\n\r\v\f\x85\u2028]")
_CLEAR_STOP = re.compile(r"(?s).*(?:[^\W\d_]{5}[.!?][\"'”’)]?(?=\s+[\"“]?[A-Z])|[。！？])")
_LAST_SPACE = re.compile(r"(?s).*\S(?=\s)")
_VISIBLE = re.compile(r"\S")
_STOPPED = re.compile(r"[.!?…。！？][\"'”’)\]]*$")
_LONGEST_HEADING = 70
_UNFINISHED = frozenset(
    "a an the and or but nor of to in on at by for from with as into than that which whose "
    "is are was were has have had my your his its our their mr. mrs. ms. dr. prof. st.".split()
)
_OPENERS = frozenset(
    "A An The This That These Those It He She We You They There Here In On At For If When While "
    "As After Before But However My Our Your His Her Their Some Many Most All Each Every".split()
)


class Block(NamedTuple):
    start: int
    text: str
    cut_before: bool = False
    cut_after: bool = False
    """It was cut there for its length alone, perhaps inside a sentence."""


def blocks(text: str, splitting: tree.Splitting.ValueType) -> Iterator[Block]:
    """Together they hold everything but white space, and none passes `LONGEST_BLOCK`."""
    if splitting == tree.SPLITTING_NONE:
        yield from _bounded(text, len(text) - len(text.lstrip()), len(text.rstrip()), whole=True)
        return
    for lines in _paragraphs(text):
        if splitting == tree.SPLITTING_LINE_BREAK_IS_SPACE or len(lines) == 1:
            ends = [False] * (len(lines) - 1)
        elif splitting == tree.SPLITTING_LINE_BREAK_ENDS:
            ends = [True] * (len(lines) - 1)
        else:
            ends = _ends_of_lines([text[start:end] for start, end in lines])
        first = None
        for (start, end), closes in zip(lines, [*ends, True], strict=True):
            first = start if first is None else first
            if closes:
                for item in _list_items(text, first, end):
                    yield from _bounded(text, *item, whole=False)
                first = None


def _list_items(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A bullet opens an item even in the middle of a line, where pasting often leaves it."""
    for bullet in _INNER_BULLET.finditer(text, start + 1, end):
        yield start, start + len(text[start : bullet.start()].rstrip())
        start = bullet.start()
    yield start, end


def _paragraphs(text: str) -> Iterator[list[tuple[int, int]]]:
    lines: list[tuple[int, int]] = []
    for line in _LINE.finditer(text):
        if lines:
            gap = text[lines[-1][1] : line.start()]
            if gap != "\n" and ("\u2029" in gap or len(_LINE_END.split(gap, maxsplit=2)) > 2):
                yield lines
                lines = []
        lines.append(line.span())
    if lines:
        yield lines


def _ends_of_lines(lines: Sequence[str]) -> list[bool]:
    """For each line but the last, whether its author ended it, rather than the margin."""
    if _is_menu(lines):
        return [True] * (len(lines) - 1)
    ends: list[bool] = []
    in_item = False
    for index, (line, following) in enumerate(pairwise(lines)):
        in_item = bool(LIST_MARKER.match(line)) or (in_item and not ends[-1])
        margin = max(map(len, lines[max(0, index - 2) : index + 4]))
        opening = following.split(maxsplit=1)[0]
        short = len(line) + 1 + len(opening) <= 0.85 * margin
        if LIST_MARKER.match(following):
            listed = in_item or any(map(LIST_MARKER.match, lines[index + 2 : index + 4]))
            ends.append(listed or short or line[-1] == ":" or bool(_STOPPED.search(line[-8:])))
        elif opening[0].islower() or _is_unfinished(line):
            ends.append(False)
        elif short or line.startswith("# "):
            ends.append(True)
        else:
            heading = len(line) <= _LONGEST_HEADING and (not ends or ends[-1])
            heading = heading and not _STOPPED.search(line)
            ends.append(heading and (opening in _OPENERS or _is_title(line)))
    return ends


def _is_unfinished(line: str) -> bool:
    return line[-1] in ",-–—(&" or line.rsplit(maxsplit=1)[-1].lower() in _UNFINISHED


def _is_title(line: str) -> bool:
    words = [word for word in line.split() if word not in _UNFINISHED]
    return not any(word[0].islower() for word in words)


def _is_menu(lines: Sequence[str]) -> bool:
    """Short lines with none of the signs of wrapped prose."""
    if len(lines) < 3 or max(map(len, lines)) > 45:
        return False
    signs = sum(_is_unfinished(line) or ". " in line for line in lines)
    signs += sum(bool(_STOPPED.search(line)) for line in lines)
    return signs <= len(lines) // 15


def _bounded(text: str, start: int, end: int, whole: bool) -> Iterator[Block]:
    cut_before = False
    while end - start > LONGEST_BLOCK:
        window = text, start + LONGEST_BLOCK // 2, start + LONGEST_BLOCK
        stop = _CLEAR_STOP.match(*window)
        cut = found.end() if (found := stop or _LAST_SPACE.match(*window)) else window[2]
        cut_after = whole or not stop
        yield Block(start, text[start:cut].rstrip(), cut_before, cut_after)
        visible = _VISIBLE.search(text, cut)
        assert visible
        start, cut_before = visible.start(), cut_after
    yield Block(start, text[start:end], cut_before)
