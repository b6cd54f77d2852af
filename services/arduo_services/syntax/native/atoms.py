"""Atoms: the smallest stretches of text, which the segmenter joins into tokens and sentences."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from arduo_api.limits import CACHED_WORDS
from arduo_services.inference.vocabulary import Vocabulary
from arduo_services.lexicon.spelling import plain
from arduo_services.syntax.native.inputs import letter_case

DILATIONS = (1, 2, 4, 8, 1)
REACH = sum(DILATIONS)
GAP = max(DILATIONS)
"""Empty places between blocks, enough that no convolution reaches from one into the next."""
ATOM_SHAPES = 1 + 2 * 6 * 4

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_SPACE = r"\s\x1c-\x1f"
_ATOM = regex.compile(
    rf"""
    (?:https?://|www\.)[^{_SPACE}<>"]*[\w/]
    | (?<![\w.+-])[A-Za-z0-9][\w.+-]{{0,63}}+@[\w.-]{{0,99}}\w
    | [\p{{L}}--[{_UNSPACED}ʼ]][[\p{{L}}\p{{M}}\u00ad\u200c\u200d]--[{_UNSPACED}ʼ]]*
    | \d+
    | [^{_SPACE}](?:[\p{{M}}\p{{Emoji_Modifier}}]|\u200d\p{{Extended_Pictographic}})*
    """,
    regex.VERBOSE | regex.VERSION1,
)


class Atoms(NamedTuple):
    """A block's atoms. `features` is [atoms, 3]: first subword, last subword, shape."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    spaced: NDArray[np.bool_]
    """White space, or the block's end, follows."""
    features: NDArray[np.int64]


class Atomiser:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._features = lru_cache(CACHED_WORDS)(self._describe)

    def __call__(self, text: str) -> Atoms:
        spans = [found.span() for found in _ATOM.finditer(text, concurrent=False)]
        describe = self._features
        rows = np.array([(a, b, *describe(text[a : min(b, a + 64)])) for a, b in spans], np.int64)
        spaced = np.append(rows[1:, 0] > rows[:-1, 1], True)
        rows[:, 4] += spaced
        return Atoms(rows[:, 0], rows[:, 1], spaced, rows[:, 2:])

    def _describe(self, atom: str) -> tuple[int, int, int]:
        atom = plain(atom)
        subwords = self._vocabulary.subwords(atom)
        kind = 5 if atom.isdigit() else letter_case(atom)
        return subwords[0], subwords[-1], 1 + 2 * (kind * 4 + min(len(atom), 4) - 1)


def in_a_row(columns: Sequence[NDArray[np.int64]], filler: int = 0) -> NDArray[np.int64]:
    """Several blocks' values as one sequence, with `GAP` places after each."""
    gap = np.full((GAP, *columns[0].shape[1:]), filler, np.int64)
    return np.concatenate([part for column in columns for part in (column, gap)])


def atom_vectors(features: NDArray[np.int64], vocabulary: Vocabulary) -> NDArray[np.float32]:
    vectors = vocabulary.vectors(features[:, 0])
    several = features[:, 0] != features[:, 1]
    vectors[several] = 0.5 * (vectors[several] + vocabulary.vectors(features[several, 1]))
    return vectors
