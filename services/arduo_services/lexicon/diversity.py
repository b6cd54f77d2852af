"""Measures of lexical diversity that do not fall as a text grows."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from math import nan

MTLD_THRESHOLD = 0.72
MATTR_WINDOW = 50


def mtld(words: Sequence[Hashable]) -> float:
    """McCarthy and Jarvis's measure, as the mean of both directions. NaN when no word repeats."""
    if len(set(words)) == len(words):
        return nan
    return (len(words) / _factors(words) + len(words) / _factors(reversed(words))) / 2


def mattr(words: Sequence[Hashable]) -> float:
    """The mean type/token ratio of a moving window. NaN when the text is shorter than that."""
    if len(words) < MATTR_WINDOW:
        return nan
    window = Counter(words[:MATTR_WINDOW])
    types = len(window)
    for leaving, entering in zip(words, words[MATTR_WINDOW:], strict=False):
        window[entering] += 1
        window[leaving] -= 1
        if not window[leaving]:
            del window[leaving]
        types += len(window)
    return types / (MATTR_WINDOW * (len(words) - MATTR_WINDOW + 1))


def _factors(words: Iterable[Hashable]) -> float:
    factors, count = 0.0, 0
    seen: set[Hashable] = set()
    for word in words:
        seen.add(word)
        count += 1
        if len(seen) <= MTLD_THRESHOLD * count:
            factors, count, seen = factors + 1, 0, set()
    return factors + ((1 - len(seen) / count) / (1 - MTLD_THRESHOLD) if count else 0)
