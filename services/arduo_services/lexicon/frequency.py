"""Word frequency on the Zipf scale, from wordfreq: 3 is once in a million words, 0 is unlisted."""

import math
import threading
from collections.abc import Mapping
from functools import cache, lru_cache

import wordfreq
from wordfreq.preprocess import preprocess_text

from arduo_api.limits import CACHED_WORDS
from arduo_services.lexicon.spelling import LONGEST_WORD, plain

_NEED_A_TOKENISER = ("ja", "ko", "zh")
_loading = threading.Lock()


@cache
def languages() -> frozenset[str]:
    return frozenset(wordfreq.available_languages())


def zipf(word: str, language: str = "en") -> float:
    """With no language, no word is listed."""
    return _zipf(word, language) if language and len(word) <= LONGEST_WORD else 0.0


def common_zipf(word: str, language: str) -> float:
    """From the short list, which stops at Zipf 3 and loads quickly. `word` is in lower case."""
    return _scaled(_frequencies(language, "small").get(word, 0))


@lru_cache(CACHED_WORDS)
def _zipf(word: str, language: str) -> float:
    word = plain(word)
    key = word.lower() if language == "en" and word.isascii() else preprocess_text(word, language)
    frequency = _frequencies(language, "best").get(key, 0)
    if not (frequency or word.isalpha() or language in _NEED_A_TOKENISER):
        # Numbers and compounds. The public function would keep them in a large cache of its own.
        frequency = wordfreq._word_frequency(word, language, "best", 0.0)
    return _scaled(frequency)


def _scaled(frequency: float) -> float:
    return max(0.0, round(math.log10(frequency) + 9, 2)) if frequency else 0.0


def _frequencies(language: str, size: str) -> Mapping[str, float]:
    with _loading:  # or two threads would each read the list
        frequencies: Mapping[str, float] = wordfreq.get_frequency_dict(language, size)
    return frequencies
