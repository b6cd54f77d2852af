"""English syllables, estimated from spelling."""

import re
import unicodedata
from functools import lru_cache

from arduo_api.limits import CACHED_WORDS
from arduo_services.lexicon.spelling import LONGEST_WORD, plain

_PARTS = re.compile(r"[a-z']+|[0-9]+")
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
    """At least 1. A number has one for each digit, up to four."""
    return _syllables(word[:LONGEST_WORD])


def flesch_kincaid_grade(sentence_length: float, word_length: float) -> float:
    """From the words in a sentence and the syllables in a word."""
    return 0.39 * sentence_length + 11.8 * word_length - 15.59


@lru_cache(CACHED_WORDS)
def _syllables(word: str) -> int:
    spelled = unicodedata.normalize("NFD", plain(word).lower().replace("é", "ay"))
    count = 0
    for part in _PARTS.findall(spelled.encode("ascii", "ignore").decode()):
        if part.isdigit():
            count += min(len(part), 4)
        else:
            heard = len(_VOWELS.findall(part)) + len(_HIDDEN.findall(part))
            count += max(1, heard - len(_SILENT.findall(part)))
    return max(1, count)
