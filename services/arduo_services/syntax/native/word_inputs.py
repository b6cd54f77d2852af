"""What the recurrent tagger sees of a word, in training and in serving."""

from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from arduo_api.arrays import Indices
from arduo_api.limits import CACHED_WORDS
from arduo_services.inference.vocabulary import Vocabulary
from arduo_services.lexicon.spelling import LETTER_CASES, LONGEST_WORD, letter_case

ROOT = ""
"""Stands before the first word of each sentence."""
WORD_CLASSES = 32
"""What a dictionary says of a word is a number below this; 0 if it lacks the word."""

_SUBWORD_COUNTS = 4
_SHAPES = LETTER_CASES * _SUBWORD_COUNTS * 2
_ENDINGS = 3072


class WordInputs:
    """A word is its first and last subwords, whose vectors are frozen, and five rows of a learnt
    table: for its shape, its class in a dictionary, its last two and three letters, and itself.
    """

    def __init__(
        self, vocabulary: Vocabulary, common_words: Sequence[str], dictionary: Indices
    ) -> None:
        """Only `common_words` have rows of their own. `dictionary` is from `packed_dictionary`."""
        self.vocabulary = vocabulary
        self._dictionary = dictionary
        self.unlisted_row = _SHAPES + WORD_CLASSES + _ENDINGS
        """Shared by all words that are not common."""
        words = [ROOT, *common_words]
        self._own_rows = {word: row for row, word in enumerate(words, self.unlisted_row + 1)}
        self.table_rows = self.unlisted_row + 1 + len(words)
        self._cached = lru_cache(CACHED_WORDS)(self._describe)

    def __call__(self, words: Sequence[str]) -> Indices:
        """[words, 7]: the two subwords, then the five rows."""
        found = np.array([self._cached(word[:LONGEST_WORD]) for word in words], np.int64)
        keys = found[:, 3] * WORD_CLASSES
        classes = self._dictionary[self._dictionary.searchsorted(keys)] - keys
        found[:, 3] = _SHAPES + np.where(classes < WORD_CLASSES, classes, 0)
        return found

    def is_listed(self, word: str) -> bool:
        """In the dictionary, in any letter case."""
        key = _key(word.lower()) * WORD_CLASSES
        return bool(self._dictionary[self._dictionary.searchsorted(key)] - key < WORD_CLASSES)

    def vectors(self, features: Indices) -> NDArray[np.float32]:
        """[words, twice the vocabulary's width]."""
        return self.vocabulary.vectors(features[:, :2]).reshape(len(features), -1)

    def _describe(self, word: str) -> tuple[int, ...]:
        """As in `__call__`, but with the word's key in the dictionary in place of its class."""
        lower = word.lower()
        subwords = self.vocabulary.subwords(word)
        shape = letter_case(word) * _SUBWORD_COUNTS + min(len(subwords), _SUBWORD_COUNTS) - 1
        has_digit = any(map(str.isdigit, word))
        return (
            subwords[0],
            subwords[-1],
            2 * shape + has_digit,
            _key(lower),
            _SHAPES + WORD_CLASSES + _key(lower[-2:]) % _ENDINGS,
            _SHAPES + WORD_CLASSES + _key(lower[-3:]) % _ENDINGS,
            self._own_rows.get(lower, self.unlisted_row),
        )


def packed_dictionary(classes: dict[str, int]) -> Indices:
    """Each lower-case word's key and class as one number, sorted, and an entry above them all."""
    entries = [_key(word) * WORD_CLASSES + number for word, number in classes.items()]
    return np.array([*sorted(entries), 1 << 40], np.int64)


def _key(text: str) -> int:
    return crc32(text.encode())
