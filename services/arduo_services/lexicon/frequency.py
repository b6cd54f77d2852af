"""Word frequency on the Zipf scale, from wordfreq: 3 is once in a million words, 0 is unlisted."""

import logging
import math
import threading
from functools import cache, lru_cache

import wordfreq

from arduo_api.extras import needs_extra
from arduo_api.languages import word_list
from arduo_api.limits import CACHED_WORDS
from arduo_services.lexicon.spelling import LONGEST_WORD, plain

NEED_A_TOKENISER = ("ja", "ko", "zh")
_lock = threading.Lock()
"""Neither wordfreq's cache nor MeCab is safe for threads, and two would each read a list."""


def has_frequencies(language: str) -> bool:
    return word_list(language) is not None


def zipf(word: str, language: str = "en") -> float:
    """wordfreq's `zipf_frequency`, whatever the typography. In a language with no list, 0."""
    return _zipf(word, language) if len(word) <= LONGEST_WORD else 0.0


def common_zipf(word: str, language: str) -> float:
    """From the short list, which stops at Zipf 3 and loads quickly. `word` is in lower case."""
    return listed_zipf(word, language, "small")


@lru_cache(CACHED_WORDS)
def _zipf(word: str, language: str) -> float:
    if language == "en" and word.isascii() and word.isalpha():
        return listed_zipf(word.lower(), "en", "best")  # the same number, with no tokenising
    listed = word_list(language)
    if listed is None:
        return 0.0
    with _lock:
        if listed in NEED_A_TOKENISER:
            _load_tokeniser(listed)
        return float(wordfreq.zipf_frequency(plain(word, language), listed))


def listed_zipf(key: str, language: str, size: str) -> float:
    """Of an entry, spelled as in wordfreq's list of that size."""
    with _lock:
        frequency = wordfreq.get_frequency_dict(language, size).get(key)
    return round(math.log10(frequency) + 9, 2) if frequency else 0.0


@cache
def _load_tokeniser(language: str) -> None:
    with needs_extra("cjk", f"looking up word frequencies in {language!r}"):
        if language == "zh":
            import jieba

            jieba.setLogLevel(logging.WARNING)  # it reports its loading on standard error
        wordfreq.tokenize("a", language)
