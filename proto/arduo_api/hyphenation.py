"""Whether a hyphen at the end of a line breaks one word, or belongs to a compound."""

import re
from functools import cache

_LETTERS = re.compile(r"[^\W\d_]*")
_MAX_LETTERS = 60

_HYPHENATED_PREFIXES = frozenset("all cross ex half quasi self well".split())
"""English writes these with a hyphen, unless the whole is a common word, as "selfish" is."""
_CLOSED_PREFIXES = frozenset(
    "ab ac ad al ap ar as at be bi com con de di dis em en hy im in inter ir mis ob pre pro re sub "
    "super trans un".split()
)
_SUFFIXES = frozenset(
    "able ably al ally ance ant ate ated ation ations ed ence ent er ers es est ful ible ic ical ies "
    "ing ings ion ions ise ised ism ist ists ity ive ize ized less ly ment ments ness or ors ous "
    "ship sion tion tions".split()
)
_COMMON = 1e-6
"""A word that occurs once in a million words."""
_CLOSED_SHARE = 2.0
"""How much more often than by chance two words must be written as one, for that to be the rule."""


def is_broken_word(left: str, right: str, language: str = "en") -> bool:
    """True for "impor-" and "tant", which are one word; false for "well-" and "known".

    `left` is what stands before the hyphen, and `right` what starts the next line. Punctuation
    before `left` and after `right` is passed over.
    """
    head = _leading_letters(left[: -_MAX_LETTERS - 1 : -1])[::-1]
    tail = _leading_letters(right[:_MAX_LETTERS])
    if len(head) < 2 or len(tail) < 2:  # "x-ray", "3-fold"
        return False
    frequencies = _frequencies(language)
    whole = frequencies.get((head + tail).casefold(), 0.0)
    if tail[0].isupper() != head.isupper():  # "non-English", "DNA-based", but "Java-Script"
        return tail[0].isupper() and whole >= _COMMON

    head, tail = head.casefold(), tail.casefold()
    first, second = frequencies.get(head, 0.0), frequencies.get(tail, 0.0)
    if whole >= _COMMON:
        return True
    if language == "en":
        if tail in _SUFFIXES or (head in _CLOSED_PREFIXES and whole):
            return True
        if head in _HYPHENATED_PREFIXES and second >= _COMMON:
            return False
    if whole:  # a word list also holds rare misspellings, such as "wellknown"
        return whole > _CLOSED_SHARE * first * second
    return not (_is_word(head, first) and _is_word(tail, second))


def _leading_letters(text: str) -> str:
    letters = _LETTERS.match(text)
    return letters[0] if letters else ""


def _is_word(letters: str, frequency: float) -> bool:
    """A word list holds nearly every short string, so that a short one must be common to count."""
    return frequency >= (10 * _COMMON if len(letters) <= 3 else _COMMON / 10)


@cache
def _frequencies(language: str) -> dict[str, float]:
    import wordfreq

    try:
        frequencies: dict[str, float] = wordfreq.get_frequency_dict(language, "best")
    except (LookupError, ValueError):  # no list for this language: every break then joins
        return {}
    return frequencies
