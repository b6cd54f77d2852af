"""English syllables: a rule over the spelling, and the CMU dictionary where the rule is wrong.

`recipes.syllables` derives the table of those exceptions.
"""

import gzip
import json
import re
import unicodedata
from functools import cache, lru_cache
from pathlib import Path

from arduo_api.limits import CACHED_WORDS
from arduo_services.lexicon.spelling import LONGEST_WORD, plain

TABLE = Path(__file__).with_name("syllables.json.gz")
ALWAYS_LISTED = 3
"""The table has all the dictionary's words of up to so many letters, to tell "CAT" from "ECG"."""

_MOST_FOR_A_NUMBER = 2
"""Or for an address. A reader takes these in as a whole, and does not sound them out."""
_ADDRESS = re.compile(r"://|\w@\w|^www\.|\w\.(?:com|org|net|gov|edu|int|io|co|ac)\b", re.IGNORECASE)
_PARTS = re.compile(r"[A-Za-z]+(?:'[A-Za-z]+)*")
_LONGEST_INITIALISM = 5
_ALSO_WORDS = frozenset("US ID UN LA AI IP IQ OS ER".split())
"""In capitals, these are more often spelled out."""
_UNPRONOUNCEABLE = re.compile(
    r"""
      ^[^aeiouy]+$
    | ^(?![bcfgps]l|[bcdfgptw]r|s[ckmnpqtw]|[cgprstw]h|[dt]w|[gk]n|ps)[^aeiouy]{2}
    | (?<![aeiouylr])[bcfgjmnpqrvwx]$(?<!n[cgx])(?<!m[bpn])(?<!ff)(?<!sp)(?<![gw]n)(?<!sm)
    """,
    re.VERBOSE,
)
_VOWELS = re.compile(r"y?[aeiou]+(?:y(?![aeiou]))?|y")
_SILENT = re.compile(
    r"""
      (?<=[aeiouy]) (?:[^aeiouy]*[^aeiouyl]|[lrw]?l) e (?:'?s)?$ (?<![sxzcg]es)(?<![cs]hes)(?<![sxzcg]e's)
    | (?<=[aeiouy]) (?:[^aeiouy]*[^aeiouytdl]|[lrw]?l) ed$
    | (?<=[aeiouy]) [^aeiouy] e (?=ly|ments?$|ful|less|ness|ty$)
    | [aeioun][gq]ue[sd]?$
    | ^(?:some|there|where|home|life|fire|time)(?=[^aeiouydrsn].|th|sty|tim)
    | ^every | ically$ | busine | [aeiou]ye[sd]?$
    | (?<=^some)one | (?<=^any)one | (?<=[aeiou][nlv])io(?=[nr])
    """,
    re.VERBOSE,
)
_HIDDEN = re.compile(
    r"""
      (?<![ctsg])i(?=[ao])(?<![ln]li)(?<!shi) | (?<=[ct])i(?=at) | i(?=u) | (?<![qg])u(?=[ao]|en[ct])
    | (?<![gcp])e(?=o(?!us)) | (?<=[^g])e(?=ous) | (?<=[aeiou][^aeiou])e(?=as?$) | cre(?=at[eio])
    | (?<=[aeiou])(?<![qg]u)(?=ing) | (?<=[^aeiou])y(?=ing|a)
    | (?<=..)i(?=ers?$|est$) | i(?=et) | sci(?=en) | (?<=[rd])i(?=en[ct])(?<!fri)
    | (?:s|th)ms?$ | (?<=[dst])n't$ | ^re(?=al[io]|act)
    """,
    re.VERBOSE,
)


def syllables(word: str) -> int:
    """At least 1. An initialism is spelled out, and a number or an address has at most 2."""
    return _syllables(word[:LONGEST_WORD])


def flesch_kincaid_grade(sentence_length: float, word_length: float) -> float:
    """From the words in a sentence and the syllables in a word."""
    return 0.39 * sentence_length + 11.8 * word_length - 15.59


def syllables_by_rule(word: str) -> int:
    """For a word in lower case, without accents."""
    heard = len(_VOWELS.findall(word)) + len(_HIDDEN.findall(word))
    return max(1, heard - len(_SILENT.findall(word)))


def is_unpronounceable(word: str) -> bool:
    """Whether no English word starts or ends like this short one, which is in lower case."""
    return len(word) <= _LONGEST_INITIALISM and bool(_UNPRONOUNCEABLE.search(word))


@lru_cache(CACHED_WORDS)
def _syllables(word: str) -> int:
    if word.isascii() and word.isalpha():
        return _of_part(word)
    if _ADDRESS.search(word):
        return _MOST_FOR_A_NUMBER
    sounded = plain(word).replace("é", "ay")  # never silent, as a final "e" is
    parts = _PARTS.findall(unicodedata.normalize("NFD", sounded).encode("ascii", "ignore").decode())
    digits = sum(map(str.isdigit, word))
    if digits and sum(map(len, parts)) <= 2:  # "1930s", "3rd", "5kg"
        return min(digits, _MOST_FOR_A_NUMBER)
    return max(1, sum(map(_of_part, parts)) + min(digits, _MOST_FOR_A_NUMBER))


def _of_part(written: str) -> int:
    word = written.lower()
    if written in _ALSO_WORDS:
        return _spelled_out(word)
    if word in _exceptions():
        return _exceptions()[word]
    letters = written.removesuffix("'s").removesuffix("s")  # "GPs", "NHS's"
    if letters.isupper() and letters.isalpha():
        lower = letters.lower()
        if lower in _exceptions():
            return _exceptions()[lower]
        if len(lower) <= ALWAYS_LISTED or is_unpronounceable(lower):
            return _spelled_out(lower)
    return syllables_by_rule(word)


def _spelled_out(letters: str) -> int:
    return len(letters) + 2 * letters.count("w")


@cache
def _exceptions() -> dict[str, int]:
    found: dict[str, int] = {}
    for count, words in json.loads(gzip.decompress(TABLE.read_bytes())).items():
        found.update(dict.fromkeys(words.split(), int(count)))
    return found
