"""Tells when the rows of a table of words are not each sentence's words, once and in order."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from arduo_api.errors import quoted

_POSITION_NAME = re.compile(
    r"zone|(?:word|token|tok|w|ia|roi|region)?(?:position|pos|index|idx|order)"
    r"|(?:word|token|tok|w|ia|roi|region)(?:id|number|num|nr|no|n)(?:insent\w*|withinsent\w*)?"
)
_READER_NAME = re.compile(r"(?:reader|subject|subj|participant|worker|pp)(?:id|nr|no|number)?")
_WHOLE_NUMBER = re.compile(r"([0-9]{1,18})(?:\.0*)?")
_FEWEST_TELLING_WORDS = 5
"""Fewer may be in some order by chance."""

_Sentences = Sequence[Sequence[int]]
"""The rows of each sentence, in the table's order."""


def disorder(
    sentences: _Sentences,
    forms: Sequence[str],
    cells: Sequence[Sequence[Any]],
    columns: Mapping[int, str],
) -> str | None:
    """The cause and its remedy, or None. `columns` are those that might hold positions."""
    names = {place: re.sub(r"[\W_]", "", name.lower()) for place, name in columns.items()}
    suspects = []
    for place in sorted(names, key=lambda place: not _POSITION_NAME.fullmatch(names[place])):
        named = bool(_POSITION_NAME.fullmatch(names[place]))
        positions = _positions(sentences, cells, place)
        if positions is None:
            continue
        if all(before < after for own in positions for before, after in pairwise(own)):
            if named:
                return None
        elif named or _numbers_each_word(positions, sentences, forms):
            suspects.append(columns[place])
    if suspects:
        return (
            f"by the column {quoted(suspects[0])}, the words of a sentence are out of order or "
            f"repeated; add --position-column {quoted(suspects[0])}, which orders them and merges "
            "readers"
        )

    remedy = "name the column of the words' positions with --position-column"
    texts = [[forms[row] for row in rows] for rows in sentences if rows]
    if _are_alphabetical(texts):
        return f"the words of its sentences are in alphabetical order; {remedy}"
    remedy += ", or add the column of readers to --sentence-by"
    repeated = [words for words in texts if _is_repeated(words)]
    if len(repeated) > len(texts) / 2 or any(len(set(words)) > 2 for words in repeated):
        return f"a sentence has each of its words several times, as for several readers; {remedy}"
    for place, name in names.items():
        if _READER_NAME.fullmatch(name) and _has_several_readers(sentences, forms, cells, place):
            return (
                f"a sentence has the rows of several values of {quoted(columns[place])}; {remedy}"
            )
    return None


def _positions(
    sentences: _Sentences, cells: Sequence[Sequence[Any]], place: int
) -> list[list[int]] | None:
    """A column's values in each sentence, if they are whole numbers that lie close together."""
    positions = []
    for rows in sentences:
        found = [_WHOLE_NUMBER.fullmatch(str(cells[row][place]).strip()) for row in rows]
        values = [int(number[1]) for number in found if number]
        if len(values) < len(rows):
            return None
        if values and max(values) - min(values) > 2 * len(set(values)):
            return None
        positions.append(values)
    if all(len(set(values)) <= 1 for values in positions):
        return None
    return positions


def _numbers_each_word(
    positions: Sequence[Sequence[int]], sentences: _Sentences, forms: Sequence[str]
) -> bool:
    """Whether, in every sentence, the numbers are consecutive and each stands for one word."""
    for values, rows in zip(positions, sentences, strict=True):
        count = len(set(values))
        pairs = {(value, forms[row]) for value, row in zip(values, rows, strict=True)}
        if values and (max(values) - min(values) + 1 != count or len(pairs) != count):
            return False
    return sum(len(set(values)) for values in positions) >= _FEWEST_TELLING_WORDS


def _are_alphabetical(texts: Sequence[Sequence[str]]) -> bool:
    if sum(len(set(words)) - 1 for words in texts) < _FEWEST_TELLING_WORDS - 1:
        return False
    if all(words[0][0].isupper() and words[-1][-1] in ".?!" for words in texts):
        return False
    orders = (str, str.casefold, lambda word: re.sub(r"\W", "", word.casefold()))
    return any(
        all(order(a) <= order(b) for words in texts for a, b in pairwise(words)) for order in orders
    )


def _is_repeated(words: Sequence[str]) -> bool:
    """Whether it is a shorter sentence over and over, or has every word several times running."""
    if len(set(words)) < 2:
        return False
    text = "\n".join(words) + "\n"
    if (text + text).find(text, 1) < len(text):  # only then does it equal one of its rotations
        return True
    padded = [None, *words, None]
    return all(word in (padded[n], padded[n + 2]) for n, word in enumerate(words))


def _has_several_readers(
    sentences: _Sentences, forms: Sequence[str], cells: Sequence[Sequence[Any]], place: int
) -> bool:
    """Whether two values of the column share most of a sentence's words."""
    for rows in sentences:
        pairs = {(str(cells[row][place]), forms[row]) for row in rows}
        if len(pairs) >= 1.5 * len({forms[row] for row in rows}) > 3:
            return True
    return False
