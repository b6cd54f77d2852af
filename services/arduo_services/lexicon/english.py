"""Whether a sentence looks English, as a sum of the evidence of its words."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from arduo_services.lexicon.frequency import zipf
from arduo_services.lexicon.levels import is_ordinary_word
from arduo_services.lexicon.spelling import LONGEST_WORD, plain

NEIGHBOURS = ("de", "es", "fr", "it", "nl")
"""The languages whose common words English text has most often."""

TABLE = Path(__file__).with_name("foreign_words.tsv")
"""Other languages' commonest words, with their `foreignness`. From `recipes.foreign_words`."""

STRONGEST = 2.0
FOREIGN_FROM = 2.5
"""A sentence looks foreign if the `foreignness` of its words adds up to this."""

_UNKNOWN = 1.0
_LAST_LATIN = "\u024f"
_COMMON = 3.5
"""The Zipf frequency from which a word is surely English, unless it is a name."""
_LONGEST_ABBREVIATION = 3


def looks_foreign(words: Sequence[str]) -> bool:
    return sum(map(foreignness, words)) >= FOREIGN_FROM


def foreignness(written: str) -> float:
    """Above 0 for a word that speaks for another language, and below 0 for one that is English.

    A word with a capital says little for another language, since names are from everywhere.
    """
    word = plain(written[:LONGEST_WORD]).lower()
    if not word[:1].isalpha() or (len(word) == 1 and word.isascii()):
        return 0.0  # a number, a mark, an initial or a variable
    if word[0] > _LAST_LATIN:
        return FOREIGN_FROM if len(word) > 1 else 0.0  # a single letter may be a symbol
    if not word.replace("'", "").isalpha():
        return 0.0  # a compound, an address or a code
    capital = written[0].isupper()
    if word in _foreign_words():
        weight = _foreign_words()[word]
        return min(weight, 0.75 * weight) if capital else weight
    frequency = zipf(word)
    if frequency >= _COMMON + 1 and len(word) > 1:
        return -STRONGEST if frequency >= _COMMON + 2 or not capital else -0.5
    if len(word) <= _LONGEST_ABBREVIATION:
        return 0.0
    if word.isascii() and is_ordinary_word(word.partition("'")[0]):
        return -1.0 if frequency >= _COMMON else -0.5
    if capital or frequency >= _COMMON:
        return 0.0
    return _UNKNOWN if word.isascii() else 1.5 * _UNKNOWN


@cache
def _foreign_words() -> dict[str, float]:
    rows = (line.split("\t") for line in TABLE.read_text(encoding="utf-8").splitlines())
    return {word: float(weight) for word, weight in rows}
