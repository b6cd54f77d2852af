"""The two editions of the frequencies and syllables that features are computed from.

A model gives the scores that it was measured by only with the edition that it was fitted to.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from wordfreq.preprocess import preprocess_text

from arduo_api.languages import word_list
from arduo_services.lexicon.frequency import NEED_A_TOKENISER, listed_zipf, zipf
from arduo_services.lexicon.spelling import LONGEST_WORD, plain
from arduo_services.lexicon.syllables import syllables, syllables_by_rule

_LETTERS_OR_DIGITS = re.compile(r"[a-z']+|[0-9]+")


class Lexicon(NamedTuple):
    zipf: Callable[[str, str], float]
    """Of a word, in a language."""
    syllables: Callable[[str], int]


def _untokenised_zipf(word: str, language: str) -> float:
    """The list's own entry. Only numbers and compounds are split, and not in every language."""
    listed = word_list(language)
    if listed is None or len(word) > LONGEST_WORD:
        return 0.0
    word = plain(word)
    found = listed_zipf(preprocess_text(word, listed), listed, "best")
    if found or word.isalpha() or listed in NEED_A_TOKENISER:
        return found
    return zipf(word, language)


def _syllables_by_spelling(word: str) -> int:
    """With no dictionary. A number has one for each digit, up to four."""
    spelled = unicodedata.normalize("NFD", plain(word[:LONGEST_WORD]).lower().replace("é", "ay"))
    parts = _LETTERS_OR_DIGITS.findall(spelled.encode("ascii", "ignore").decode())
    counts = (min(len(part), 4) if part.isdigit() else syllables_by_rule(part) for part in parts)
    return max(1, sum(counts))


CURRENT = Lexicon(zipf, syllables)
FIRST = Lexicon(_untokenised_zipf, _syllables_by_spelling)
"""That of release 0.2.0."""
