"""One spelling for the ways of typing the same word, so that they get the same scores."""

import re
import unicodedata
from collections.abc import Iterator

from arduo_api.edits import Replacement

LONGEST_WORD = 64
"""No longer string is looked up or cached as a word."""
LETTER_CASES = 5
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
"""For a set in a pattern of `regex`: the scripts that put no spaces between words."""

ADDRESS = (
    r"""(?:https?://|www\.)[^\s\x1c-\x1f<>"]{0,2000}[\w/]"""
    r"|(?<![\w.+-])[A-Za-z0-9][\w.+-]{0,63}+@[\w.-]{0,99}\w"
)
"""A pattern for a web or e-mail address."""
NOTE_MARK = (
    r"\[(?:\d{1,3}(?:[,;–-] ?\d{1,3}){0,20}|[a-z]|(?:note|nb) ?\d{1,3}|[a-z]{1,15} ?needed)\](?!\w)"
    r"|(?<=[^\W\d][.,;:!?])[⁰¹²³⁴-⁹]{1,3}(?:,[⁰¹²³⁴-⁹]{1,3}){0,20}(?!\w)"
)
"""A pattern for a pointer to a note or a source, such as [4], or a raised number after a stop."""

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ´", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("‐‑", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff", "")
)
_SPELLING_MARK = re.compile("([ªº]|(?<=[\u0600-\u0dff])[\u200c\u200d])")
"""Part of a word's spelling outside English: the ordinal of "1º", and the joiner or non-joiner of
Persian and of the scripts of India and Sri Lanka."""
_NORMALISED_AT_ONCE = 256
"""Normalising takes quadratic time in a run of combining marks, so longer strings go in pieces."""
_NOTE_MARKS = re.compile(rf"(?: ?(?:{NOTE_MARK}))++")
_NOTE_MARK_START = re.compile(r"[\[⁰¹²³⁴-⁹]")
_ADDRESS = re.compile(ADDRESS)
_REST_OF_ADDRESS = re.compile(r"[@:.](?:(?<=\w@)|(?<=:)//|(?<=www\.))\S{1,2000}")
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


def plain(text: str, language: str = "en") -> str:
    """Composed characters, straight quotes, no ligatures and no invisible marks."""
    if text.isascii():
        return text
    if language == "en":
        return _respelled(text).strip() or text
    parts = _SPELLING_MARK.split(text)  # the marks are every second part
    parts[::2] = map(_respelled, parts[::2])
    return "".join(parts).strip() or text


def _respelled(text: str) -> str:
    straight = text.translate(_TYPOGRAPHY)
    pieces = (
        unicodedata.normalize("NFKC", straight[start : start + _NORMALISED_AT_ONCE])
        for start in range(0, len(straight), _NORMALISED_AT_ONCE)
    )
    return "".join(pieces)


def is_word(text: str) -> bool:
    """Whether there is a letter or a digit in it."""
    return _LETTER_OR_DIGIT.search(text) is not None


def letter_case(word: str) -> int:
    """Lower, title, upper, mixed or none: what an uncased vocabulary loses."""
    if word.islower():
        return 0
    if word.istitle():
        return 1
    if word.isupper():
        return 2
    return 3 if word.lower() != word else 4


# These two look for a telling character first. One search for the whole pattern would hold the
# interpreter's lock for a second or more on a long text.


def note_marks(text: str) -> Iterator[Replacement]:
    """Deletes each run of note marks that follows something on its line."""
    done = 0
    for sign in _NOTE_MARK_START.finditer(text):
        start = sign.start()
        if text[start - 1 : start] == " ":
            start -= 1
        if start > done and not text[start - 1].isspace():
            found = _NOTE_MARKS.match(text, start)
            if found:
                yield Replacement(*found.span())
                done = found.end()


def addresses(text: str) -> Iterator[tuple[int, int]]:
    done = 0
    for sign in _REST_OF_ADDRESS.finditer(text):
        for found in _ADDRESS.finditer(text, max(done, sign.start() - LONGEST_WORD), sign.end()):
            yield found.span()
        done = sign.end()
