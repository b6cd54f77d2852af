"""A text as a language model should read it: its words, with none of its layout."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import regex

from arduo_api.arrays import Indices, boundaries
from arduo_api.edits import EditedText, Replacement
from arduo_api.hyphenation import word_breaks
from arduo_services.lexicon.spelling import UNSPACED

_INVISIBLE = "\u00ad\u200b\u2060\ufeff"
"""A soft hyphen, a space of no width, a word joiner and a byte order mark."""
_GAP = regex.compile(rf"[\s{_INVISIBLE}]+")
_COMPOSABLE = regex.compile(rf"[^\s{_INVISIBLE}]?[\p{{M}}\p{{NFC_QC=M}}\p{{NFC_QC=N}}]{{1,30}}")
_UNSPACED = regex.compile(rf"[{UNSPACED}\u3001-\u303f\u30fb\u30fc\uff01-\uff65]")
"""Scripts that put no spaces between words, and their punctuation."""
_LINE_BREAK = regex.compile(r"[\r\n]")


class PlainText(NamedTuple):
    """Positions in the two texts are compared by the visible characters that precede them."""

    text: str
    visible_before: Indices
    """For each position of `text`."""
    visible_before_original: Indices
    """The same count, for each position of the caller's text."""

    @property
    def ends_unspaced(self) -> bool:
        """It ends in a script where no space would show that the last word is over."""
        return bool(_UNSPACED.search(self.text[-3:]))


def plain_text(original: str, language: str) -> PlainText:
    """One space between words, accents composed, and words that a line's end broke made whole."""
    changes = [*word_breaks(original, language), *_gaps(original), *_compositions(original)]
    edited = EditedText(original, changes)
    counts = _visible(original)
    for start, end, text in edited.replacements[1:]:
        counts[start:end] = 0
        counts[start] = len(text.strip(" "))
    return PlainText(edited.text, boundaries(_visible(edited.text)), boundaries(counts))


def _gaps(text: str) -> Iterator[Replacement]:
    for gap in _GAP.finditer(text):
        start, end = gap.span()
        if start == 0 or end == len(text) or not gap[0].strip(_INVISIBLE):
            yield Replacement(start, end)
        elif gap[0] != " ":
            between_unspaced = _UNSPACED.match(text[start - 1]) and _UNSPACED.match(text[end])
            wrapped = between_unspaced and _LINE_BREAK.search(gap[0])
            yield Replacement(start, end, "" if wrapped else " ")


def _compositions(text: str) -> Iterator[Replacement]:
    if text.isascii():
        return
    for found in _COMPOSABLE.finditer(text):
        composed = unicodedata.normalize("NFC", found[0])
        if composed != found[0]:
            yield Replacement(found.start(), found.end(), composed)


def _visible(text: str) -> Indices:
    """1 for each character but a space."""
    points = np.frombuffer(text.encode("utf-32-le"), "<u4")
    visible: Indices = (points != ord(" ")).astype(np.int64)
    return visible
