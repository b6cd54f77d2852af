"""The simpler words that an English word may be made from, by its spelling alone.

These are only candidates: `bases("corner")` offers `corn`. Look a word up before taking it apart.
"""

import re
from collections.abc import Iterator

PREFIXES = tuple(
    "anti co counter de dis ex hyper inter micro mid mini mis multi non out over post pre re self "
    "semi sub super ultra un under".split()
)

# Each ending has what may stand in its place in the simpler word.
_INFLECTIONS = {
    "s": ("",),
    "es": ("",),
    "ies": ("y",),
    "ves": ("f", "fe"),
    "men": ("man",),
    "ed": ("e", ""),
    "ied": ("y",),
    "ing": ("e", ""),
    "ying": ("ie",),
    "est": ("e", ""),
    "ier": ("y",),
    "iest": ("y",),
}
_SUFFIXES = {
    "ly": ("", "le", "l"),
    "ily": ("y",),
    "ally": ("",),
    "ness": ("",),
    "iness": ("y",),
    "er": ("e", ""),
    "or": ("e", ""),
    "ee": ("e", "", "y"),
    "ful": ("",),
    "less": ("",),
    "like": ("",),
    "ish": ("e", ""),
    "able": ("e", ""),
    "iable": ("y",),
    "ability": ("able",),
    "ment": ("",),
    "ship": ("",),
    "hood": ("",),
    "ation": ("e", "ate"),
    "ize": ("", "e", "y"),
    "y": ("e", ""),
}
_BRITISH = (
    ("isation", "ization"),
    ("ise", "ize"),
    ("isi", "izi"),
    ("isab", "izab"),
    ("yse", "yze"),
    ("our", "or"),
    ("tre", "ter"),
    ("bre", "ber"),
    ("ence", "ense"),
    ("ogue", "og"),
    ("ae", "e"),
    ("oe", "e"),
    ("ell", "el"),
    ("oeuvre", "euver"),
    ("sulph", "sulf"),
    ("mould", "mold"),
    ("plough", "plow"),
    ("sceptic", "skeptic"),
    ("gramme", "gram"),
    ("dgement", "dgment"),
    ("aluminium", "aluminum"),
    ("jewellery", "jewelry"),
    ("moustache", "mustache"),
    ("pyjama", "pajama"),
    ("yoghurt", "yogurt"),
    ("grey", "gray"),
    ("cosy", "cozy"),
)
_SHORTEST_BASE = 4


def uninflected(word: str) -> Iterator[str]:
    """`stop` for `stopped`, likeliest first."""
    return _without_ending(word, _INFLECTIONS, _INFLECTION_ENDINGS, shortest=3)


def bases(word: str) -> Iterator[str]:
    """`slow` for `slowly`, and `happy` for `unhappy`."""
    yield from _without_ending(word, _SUFFIXES, _SUFFIX_ENDINGS, _SHORTEST_BASE)
    if word.startswith(PREFIXES):
        for prefix in PREFIXES:
            if word.startswith(prefix) and len(word) - len(prefix) >= _SHORTEST_BASE:
                yield word[len(prefix) :]


def american_spellings(word: str) -> list[str]:
    """None for a word as short as "four" or "poet"."""
    if not _ANY_BRITISH.search(word):
        return []
    found = [word.replace(british, american) for british, american in _BRITISH if british in word]
    return [spelling for spelling in found if len(spelling) >= _SHORTEST_BASE]


_ANY_BRITISH = re.compile("|".join(british for british, _ in _BRITISH))
_INFLECTION_ENDINGS = tuple(_INFLECTIONS)
_SUFFIX_ENDINGS = tuple(_SUFFIXES)


def _without_ending(
    word: str, rules: dict[str, tuple[str, ...]], endings: tuple[str, ...], shortest: int
) -> Iterator[str]:
    if not word.endswith(endings):
        return
    for ending in filter(word.endswith, endings):
        stem = word.removesuffix(ending)
        if ending == "s" and stem.endswith("s"):
            continue
        found = [stem + replacement for replacement in rules[ending]]
        if ending[0] in "aeiouy" and stem[-1:] == stem[-2:-1]:
            found.append(stem[:-1])  # the doubled consonant of "stopped"
        yield from (base for base in found if len(base) >= shortest)
