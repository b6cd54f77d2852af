"""Puts a text together from runs of its words that overlap.

Corpora that pool several labs, as MECO does, have one trial under two numberings of its words or
of its sentences. Read one after another, its words would be there twice.
"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from arduo.readers.word_order import Position

_SHIFTS = (0, -1, 1, -2, 2, -3, 3)
"""By how many words two numberings may differ."""
_FEWEST_SHARED = 3


class Word(NamedTuple):
    form: str
    """Empty if its cell is."""
    rows: list[int]
    """One for each reader."""
    position: Position = ()


def assembled(runs: Sequence[Sequence[Word]]) -> tuple[list[Word], list[int]] | None:
    """The text's words, and where each run starts among them. None if the runs disagree."""
    text: list[Word] = []
    starts = [0] * len(runs)
    for number in sorted(range(len(runs)), key=lambda number: runs[number][0].position):
        run, start = runs[number], _start_in(text, runs[number])
        if start is None:
            return None
        shared = text[start : start + len(run)]
        for word, same in zip(shared, run, strict=False):
            word.rows.extend(same.rows)
        text += [word._replace(rows=word.rows.copy()) for word in run[len(shared) :]]
        starts[number] = start
    return text, starts


def _start_in(text: Sequence[Word], run: Sequence[Word]) -> int | None:
    expected = bisect_left(text, run[0].position, key=lambda word: word.position)
    if expected == len(text):
        return expected
    for start in (expected + shift for shift in _SHIFTS if expected + shift >= 0):
        shared = text[start : start + len(run)]
        is_telling = len(shared) >= _FEWEST_SHARED or start == expected
        if is_telling and all(a.form == b.form for a, b in zip(shared, run, strict=False)):
            return start
    return None
