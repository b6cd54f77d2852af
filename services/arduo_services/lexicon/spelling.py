"""One spelling for the ways of typing the same word, so that they get the same scores."""

import unicodedata

LONGEST_WORD = 64
"""No longer string is looked up or cached as a word."""

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ´", "'")
    | dict.fromkeys("“”„‟", '"')
    | dict.fromkeys("‐‑", "-")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufeff", "")
)


def plain(text: str) -> str:
    """Composed characters, straight quotes, no ligatures and no invisible marks."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY)).strip() or text


def is_word(text: str) -> bool:
    """Whether there is a letter or a digit in it."""
    return text.isalnum() or any(map(str.isalnum, text))
