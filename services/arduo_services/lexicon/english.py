"""Whether a sentence looks English, by the frequencies of its words."""

from collections.abc import Sequence

from arduo_services.lexicon.frequency import common_zipf, zipf

NEIGHBOURS = ("de", "es", "fr", "it", "nl")
"""The languages whose common words English text has most often."""

_PLAINLY_ENGLISH = 5.3
_LAST_LATIN = "\u024f"
_FLOOR = 2.5
"""The other languages' lists are short, so below this no frequency tells anything."""


def looks_foreign(words: Sequence[str]) -> bool:
    """Capitalised words after the first do not count, since names are from everywhere."""
    telling = [
        w.lower() for n, w in enumerate(words) if w[0].isalpha() and not (n and w[0].isupper())
    ]
    english = [zipf(word) if word[0] <= _LAST_LATIN else 0 for word in telling]
    if sum(english) >= _PLAINLY_ENGLISH * len(telling):
        return False
    unknown = [word for word, found in zip(telling, english, strict=True) if found < _FLOOR]
    if len(unknown) > 0.6 * len(telling) and (
        len(unknown) > 2 or not all(map(str.isascii, unknown))
    ):
        return True
    own = sum(max(found, _FLOOR) for found in english)
    best = max(sum(max(common_zipf(w, other), _FLOOR) for w in telling) for other in NEIGHBOURS)
    return best - own > max(2.5, 0.5 * len(telling))
