"""Atoms: the smallest stretches of text, which the segmenter joins into tokens and sentences."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from arduo_api.arrays import Indices, Mask, distinct, integers
from arduo_api.limits import CACHED_WORDS
from arduo_services.inference.vocabulary import Vocabulary
from arduo_services.lexicon.spelling import ADDRESS, LONGEST_WORD, letter_case, plain

DILATIONS = (1, 2, 4, 8, 1)
REACH = sum(DILATIONS)
GAP = max(DILATIONS)
"""Empty places between blocks, enough that no convolution reaches from one into the next."""
ATOM_SHAPES = 1 + 2 * 6 * 4

_DIGITS = 5
"""In a shape, this stands where a word has its `letter_case`."""
_SEPARATORS = frozenset("—–―…")
_TYPED_DASH = regex.compile(r"(?<=\p{L})-{2,3}(?=\p{L})")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_SPACE = r"\s\x1c-\x1f"
_SPACE_AND_ATOM = regex.compile(
    rf"""
    [{_SPACE}]*+
    (?: [A-Za-z]++(?=[ ,\n])  # most atoms, and quick to find
      | {ADDRESS}
      | [A-Za-zµ]{{1,2}}[²³](?![\w])  # a unit, such as m²
      | [\p{{L}}--[{_UNSPACED}ʼ]][[\p{{L}}\p{{M}}\u00ad\u200c\u200d]--[{_UNSPACED}ʼ]]*
      | \d+
      | [^{_SPACE}](?:[\p{{M}}\p{{Emoji_Modifier}}]|\u200d\p{{Extended_Pictographic}})*
    )
    """,
    regex.VERBOSE | regex.VERSION1,
)


class Atoms(NamedTuple):
    starts: Indices
    ends: Indices
    features: Indices
    """[atoms, 3]: first subword, last subword, shape."""
    closed: Mask
    """A token certainly ends here: white space or the text's end follows, or a dash is next to it."""


class Atomiser:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._cached = lru_cache(CACHED_WORDS)(self._describe)

    def __call__(self, text: str) -> Atoms:
        """The text must end with an atom."""
        found = _SPACE_AND_ATOM.findall(text, concurrent=False)
        atoms, codes = distinct(list(map(str.lstrip, found)))
        ends = integers(map(len, found)).cumsum()
        starts = ends - integers(map(len, atoms))[codes]
        described = np.array([self._cached(atom[:LONGEST_WORD]) for atom in atoms], np.int64)[codes]
        features, separator = described[:, :3], described[:, 3] > 0
        spaced = np.append(starts[1:] > ends[:-1], True)
        features[:, 2] += spaced
        closed = spaced | separator | np.append(separator[1:], False)
        if "--" in text:
            closed |= np.isin(
                ends, [at for dash in _TYPED_DASH.finditer(text) for at in dash.span()]
            )
        return Atoms(starts, ends, features, closed)

    def _describe(self, atom: str) -> tuple[int, int, int, bool]:
        spelled = plain(atom)
        subwords = self._vocabulary.subwords(spelled)
        kind = _DIGITS if spelled.isdigit() else letter_case(spelled)
        shape = 1 + 2 * (kind * 4 + min(len(spelled), 4) - 1)
        return subwords[0], subwords[-1], shape, atom in _SEPARATORS


def atom_vectors(features: Indices, vocabulary: Vocabulary) -> NDArray[np.float32]:
    """The mean of each atom's first and last subword vectors."""
    pairs, codes = np.unique(features[:, 0] * vocabulary.size + features[:, 1], return_inverse=True)
    first, last = np.divmod(pairs, vocabulary.size)
    vectors: NDArray[np.float32] = 0.5 * (vocabulary.vectors(first) + vocabulary.vectors(last))
    return vectors[codes]
