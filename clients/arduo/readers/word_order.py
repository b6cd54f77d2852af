"""Tells when the rows of a table of words are not each sentence's words, once and in order."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

from arduo_api.errors import quoted

_POSITION_NAME = re.compile(
    r"zone|(?:word|token|tok|w|ia|roi|region)?(?:position|pos|index|idx|order)"
    r"|(?:word|token|tok|w|ia|roi|region)(?:id|number|num|nr|no|n)(?:insent\w*|withinsent\w*)?"
)
_READER_NAME = re.compile(
    r"(?:reader|subject|subj|sub|participant|worker|pp)(?:id|nr|no|number)?"
    r"|recordingsessionlabel|datafile"
)
_NUMBER = re.compile(r"-?[0-9]{1,15}(?:[.,][0-9]+)?")
_DIGITS = re.compile(r"[0-9]{1,18}")
_FEWEST_TELLING_WORDS = 5
"""Fewer may be in some order by chance."""

Position = tuple[float, ...]
_Sentences = Sequence[Sequence[int]]
"""The rows of each sentence or passage, in the table's order."""


def disorder(
    sentences: _Sentences,
    forms: Sequence[str],
    cells: Sequence[Sequence[Any]],
    columns: Mapping[int, str],
    unit: str,
) -> str | None:
    """The cause and its remedy, or None. `columns` are those that might hold positions.

    `unit` says whether the groups of rows are of a "sentence" or of a "passage".
    """
    suspects = _suspects(sentences, forms, cells, columns, unit)
    if suspects is None:
        return None
    if suspects:
        name = quoted(columns[suspects[0]])
        return (
            f"by the column {name}, the words of a {unit} are out of order or repeated; add "
            f"--position-column {name}, which orders them and merges readers"
        )

    remedy = "name the column of the words' positions with --position-column"
    texts = [[forms[row] for row in rows] for rows in sentences if rows]
    if _are_alphabetical(texts):
        return f"the words of its {unit}s are in alphabetical order; {remedy}"
    remedy += f", or add the column of readers to --{unit}-by"
    repeated = [words for words in texts if _is_repeated(words)]
    if len(repeated) > len(texts) / 2 or any(len(set(words)) > 2 for words in repeated):
        return f"a {unit} has each of its words several times, as for several readers; {remedy}"
    for place, name in columns.items():
        if not _READER_NAME.fullmatch(_bare(name)):
            continue
        if unit == "passage":  # readers' trials of one number need not have one text
            is_mixed = any(len({str(cells[row][place]) for row in own}) > 1 for own in sentences)
        else:
            is_mixed = _has_several_readers(sentences, forms, cells, place)
        if is_mixed:
            return f"a {unit} has the rows of several values of {quoted(columns[place])}; {remedy}"
    return None


def needed_positions(
    passages: _Sentences,
    forms: Sequence[str],
    cells: Sequence[Sequence[Any]],
    columns: Mapping[int, str],
) -> int | None:
    """A column whose name says that it has positions, if the rows are out of order by it."""
    named = {n: name for n, name in columns.items() if _POSITION_NAME.fullmatch(_bare(name))}
    suspects = _suspects(passages, forms, cells, named, "passage")
    return suspects[0] if suspects else None


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _suspects(
    sentences: _Sentences,
    forms: Sequence[str],
    cells: Sequence[Sequence[Any]],
    columns: Mapping[int, str],
    unit: str,
) -> list[int] | None:
    """The columns by which the rows are out of order. None if one shows that they are in order."""
    names = {place: _bare(name) for place, name in columns.items()}
    suspects = []
    for place in sorted(names, key=lambda place: not _POSITION_NAME.fullmatch(names[place])):
        named = bool(_POSITION_NAME.fullmatch(names[place]))
        positions = _positions(sentences, cells, place)
        if positions is None:
            continue
        if all(before < after for own in positions for before, after in pairwise(own)):
            if named:
                return None
        elif unit == "passage" and _restarts_by_sentence(names[place], positions, sentences, forms):
            continue
        elif named or _numbers_each_word(positions, sentences, forms):
            suspects.append(place)
    return suspects


@lru_cache(10_000)
def position_of(cell: str) -> Position:
    """A number, or the numbers in a code such as "w12" or "1-3-12". Empty if it has none."""
    if _NUMBER.fullmatch(cell):
        return (float(cell.replace(",", ".")),)
    return tuple(map(int, _DIGITS.findall(cell)))


def _positions(
    sentences: _Sentences, cells: Sequence[Sequence[Any]], place: int
) -> list[list[Position]] | None:
    """A column's values in each sentence, if they could be positions."""
    positions = []
    for rows in sentences:
        values = [position_of(str(cells[row][place]).strip()) for row in rows]
        if not all(value and value[-1] % 1 == 0 for value in values):
            return None
        if skipped(values) > len(set(values)):
            return None
        positions.append(values)
    if all(len(set(values)) <= 1 for values in positions):
        return None
    return positions


def skipped(positions: Sequence[Position]) -> float:
    """How many numbers are missing between them. A code's last number may start again."""
    pairs = pairwise(sorted(set(positions)))
    return sum(after[-1] - before[-1] - 1 for before, after in pairs if before[:-1] == after[:-1])


def _restarts_by_sentence(
    name: str, positions: Sequence[Sequence[Position]], passages: _Sentences, forms: Sequence[str]
) -> bool:
    """Whether a column counts the words of each sentence, in order, rather than of each passage."""
    if name.startswith("ia"):  # interest areas are counted through their trial
        return False
    for values, rows in zip(positions, passages, strict=True):
        starts = [after for before, after in pairwise(values) if after <= before]
        pairs = {(value, forms[row]) for value, row in zip(values, rows, strict=True)}
        has_one_word_each = len(pairs) == len(set(values))  # as when readers repeat it
        if starts and (has_one_word_each or any(start[-1] > 2 for start in starts)):
            return False
    return True


def _numbers_each_word(
    positions: Sequence[Sequence[Position]], sentences: _Sentences, forms: Sequence[str]
) -> bool:
    """Whether the numbers are all but consecutive, and each stands for one word of its sentence."""
    words = 0
    for values, rows in zip(positions, sentences, strict=True):
        pairs = {(value, forms[row]) for value, row in zip(values, rows, strict=True)}
        if len(pairs) != len(set(values)):
            return False
        words += len(pairs)
    return words >= _FEWEST_TELLING_WORDS and sum(map(skipped, positions)) <= words // 8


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
