"""Whether a hyphen at the end of a line breaks one word, or belongs to a compound."""

import math
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex

from arduo_api.edits import Replacement
from arduo_api.languages import language_code, word_list

LETTER = r"[\p{L}\p{M}\u200c\u200d]"
"""A pattern for `regex`. The vowel signs and joiners of Indic scripts are parts of words too."""

_LINE_END_HYPHEN = regex.compile(
    rf"[-‐\u00ad][ \t]{{0,3}}(?:\r\n?|\n)[ \t]{{0,80}}(?=({LETTER}{{1,64}}))"
)
_LAST_LETTERS = regex.compile(rf"(?r){LETTER}+")
_LETTERS = regex.compile(rf"{LETTER}*")
_MAX_LETTERS = 60

_HYPHENATED_PREFIXES = frozenset("all cross half non quasi self well".split())
"""English writes these with a hyphen, unless the whole is a common word, as "nonsense" is."""
_CLOSED_PREFIXES = frozenset(
    "ab ac ad al ap ar as at be bi com con de di dis em en hy hyper im in inter ir mis ob out over "
    "pre pro re sub super there trans un under where".split()
)
_SUFFIXES = frozenset(
    "able ably al ally ance ant ate ated ation ations ed ence ent er ers es est ful ible ic ical ies "
    "ing ings ion ions ise ised ism ist ists ity ive ize ized less ly man men ment ments ness ors "
    "ous ship sion tion tions".split()
)

# Frequencies are shares of all words.
_COMMON = 2e-6
_CLOSED_RATIO = 0.004
"""Two words are written as one if that form is this frequent, beside their geometric mean."""


def word_breaks(text: str, language: str) -> Iterator[Replacement]:
    """Deletes the line break after a hyphen, and the hyphen too unless it joins two words."""
    if "\n" not in text and "\r" not in text:
        return
    for found in _LINE_END_HYPHEN.finditer(text):
        start, end = found.span()
        left = _LAST_LETTERS.match(text[max(0, start - _MAX_LETTERS) : start])
        if not left or found[1] in ("and", "or"):  # as in "pre- and post-war"
            continue
        if text[start] == "\u00ad" or is_broken_word(left[0], found[1], language):
            yield Replacement(start, end)
        else:
            yield Replacement(start + 1, end)


def is_broken_word(left: str, right: str, language: str = "en") -> bool:
    """True for "impor-" and "tant", which are one word; false for "well-" and "known".

    `left` is what stands before the hyphen, and `right` what starts the next line. Punctuation
    before `left` and after `right` is passed over.
    """
    left = unicodedata.normalize("NFC", left[-_MAX_LETTERS:])
    right = unicodedata.normalize("NFC", right[:_MAX_LETTERS])
    head, tail = _leading_letters(left[::-1])[::-1], _leading_letters(right)
    if len(head) < 2 or len(tail) < 2:  # "x-ray", "3-fold"
        return False
    frequencies = _frequencies(language)
    whole = frequencies.get((head + tail).casefold(), 0.0)
    if tail[0].isupper() != head.isupper():  # "non-English", "DNA-based", but "Java-Script"
        return tail[0].isupper() and whole >= _COMMON / 2
    in_chain = left[: -len(head)].endswith("-") or right[len(tail) :].startswith("-")

    head, tail = head.casefold(), tail.casefold()
    first, second = frequencies.get(head, 0.0), frequencies.get(tail, 0.0)
    are_words = _is_word(head, first) and _is_word(tail, second)
    if in_chain and (are_words or not whole):  # "son-in-law", "up-to-date"
        return whole >= math.sqrt(first * second) > 0
    if whole >= _COMMON:
        return True
    if language_code(language) == "en":
        if tail in _SUFFIXES or (head in _CLOSED_PREFIXES and whole):
            return True
        if head in _HYPHENATED_PREFIXES and _is_word(tail, second):
            return False
    if not are_words:
        return True
    # A word list also holds the rarer spelling of a compound, such as "longterm".
    return whole > _CLOSED_RATIO * math.sqrt(first * second)


def _leading_letters(text: str) -> str:
    letters = _LETTERS.match(text)
    return letters[0] if letters else ""


def _is_word(letters: str, frequency: float) -> bool:
    """A word list holds nearly every short string, so that a short one must be common to count."""
    if len(letters) <= 3:
        return frequency >= 1e-5
    return frequency >= (1e-6 if len(letters) <= 5 else 1e-7)


@lru_cache(64)
def _frequencies(language: str) -> dict[str, float]:
    import wordfreq

    listed = word_list(language)
    if listed is None:  # every break then joins
        return {}
    frequencies: dict[str, float] = wordfreq.get_frequency_dict(listed, "best")
    return frequencies
