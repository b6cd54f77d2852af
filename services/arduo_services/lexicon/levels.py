"""The level at which a reader understands an English word, and whether the word is a name.

Levels run from 1 (A1) to 6 (C2), and on to 9 for words that many native readers lack.
`recipes.word_levels` builds the table, and docs/word-levels.md describes the rules.
"""

import gzip
import json
import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from arduo_services.lexicon.affixes import PREFIXES, american_spellings, bases, uninflected
from arduo_services.lexicon.spelling import LONGEST_WORD, plain

TABLE = Path(__file__).with_name("levels.json.gz")

EASIEST = 1.0
"""The level of names, numbers, single letters and symbols."""
RAREST_ABBREVIATION = 4.4
"""The top of B2. An abbreviation is a label, which a text can explain."""
DERIVATION_STEP = 0.4
"""What a transparent prefix or suffix adds to a word's level."""

_EXCLAMATION = 2.0
_LONGEST_ABBREVIATION = 5
_SHORTEST_COMPOUND_PART = 4
_ENDING_LENGTHS = range(3, 8)
_ENDINGS_IN_ES = ("xes", "sses", "ches", "shes", "oes")
_TAGS_OF_NAMES = ("PROPN", "ADJ")
_FOLLOW_THEIR_LEMMA = ("VERB", "AUX", "PART", "ADJ")
"""A plural noun may be a word of its own, such as "goods" or "damages"."""

_CLITICS = re.compile(r"(?:n't|'(?:s|d|m|ll|re|ve)?)+$", re.IGNORECASE)
_BEFORE_NOT = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
_LETTERS = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"[\d.,]+(?:s|st|nd|rd|th)|x{0,3}(?:ix|iv|v?i{0,3})", re.IGNORECASE)
_STRETCHED = re.compile(r"(.)\1\1+")


def word_level(form: str, lemma: str, upos: str) -> float:
    """For a written word, with its lemma and Universal Dependencies tag, which may be empty."""
    return _lexicon().level(form, lemma, upos)


def is_name(form: str, lemma: str, upos: str) -> bool:
    """Whether it names a person, place or brand. Neither a capital nor the tag makes it so."""
    return _lexicon().is_name(form, upos)


def is_ordinary_word(word: str) -> bool:
    """Whether a word in lower case is listed as no name, or is built like one that is."""
    return _lexicon().is_ordinary_word(word)


def american_spelling(word: str) -> str:
    """For a word in lower case: "colors" for "colours". Most words come back as they are."""
    return _lexicon().american_spelling(word)


def unlisted_level(word: str) -> float:
    """For a word too rare for the table, and not made from one that is there."""
    return min(6.6 + 0.1 * len(word), 8.5)


@dataclass(frozen=True)
class Lexicon:
    """All its words are in lower case, without accents."""

    levels: dict[str, float]
    names: set[str] = field(default_factory=set)
    """One that is a word too, such as "mason", is a name only where it is tagged as one."""
    word_endings: set[str] = field(default_factory=set)
    """Endings, such as "itis", that words have and names do not."""
    verb_levels: dict[str, float] = field(default_factory=dict)
    """For words that are harder as verbs, such as "table"."""

    def level(self, form: str, lemma: str, upos: str) -> float:
        parts = self._parts(form)
        if len(parts) == 1:
            return self._level_of_part(parts[0], lemma.lower(), upos)
        levels = [
            self._level_of_part(part, "", upos) for part in parts if part.lower() not in PREFIXES
        ]
        return max(levels, default=EASIEST)

    def is_name(self, form: str, upos: str) -> bool:
        parts = self._parts(form)
        return bool(parts) and all(self._part_is_name(part, upos) for part in parts)

    def is_ordinary_word(self, word: str) -> bool:
        if word in self.levels:
            return True
        if word in self.names:
            return False
        if self.has_word_ending(word):
            return True
        return self.listed_level(word) is not None or self.derived_level(word) is not None

    def has_word_ending(self, word: str) -> bool:
        forms = (word, word.removesuffix("s"))
        return any(form[-size:] in self.word_endings for form in forms for size in _ENDING_LENGTHS)

    def american_spelling(self, word: str) -> str:
        for spelling in american_spellings(word):
            level = self.listed_level(spelling)
            if level is not None and level == self.listed_level(word):
                return spelling
        return word

    def listed_level(self, word: str) -> float | None:
        """Of the word, or of the one that it is an inflection or the British spelling of."""
        if word in self.levels:
            return self.levels[word]
        stems = list(uninflected(word))
        found = [self.levels[stem] for stem in stems if stem in self.levels]
        if found:
            return min(found)
        for stem in (word, *stems):
            for spelling in american_spellings(stem):
                if spelling in self.levels:
                    return self.levels[spelling]
        return None

    def derived_level(self, word: str, affixes: int = 2) -> float | None:
        """From a listed word with up to so many prefixes and suffixes."""
        candidates = [base for stem in (word, *uninflected(word)) for base in bases(stem)]
        found = [self.levels[base] for base in candidates if base in self.levels]
        if not found and affixes > 1:
            deeper = (self.derived_level(base, affixes - 1) for base in candidates)
            found = [level for level in deeper if level is not None]
        return min(found) + DERIVATION_STEP if found else None

    def compound_level(self, word: str) -> float | None:
        """From two listed words that are written as one."""
        for cut in range(_SHORTEST_COMPOUND_PART, len(word) - _SHORTEST_COMPOUND_PART + 1):
            if word[:cut] in self.levels:
                second = self.listed_level(word[cut:])
                if second is not None:
                    return max(self.levels[word[:cut]], second) + 2 * DERIVATION_STEP
        return None

    def _parts(self, form: str) -> list[str]:
        """The runs of letters that a reader must know: none in "1930s", two in "user-defined"."""
        form = _without_accents(form[:LONGEST_WORD])
        if "'" in form:
            form = _without_clitics(form)
        if _NUMBER.fullmatch(form):
            return []
        parts = [form] if form.isalpha() else _LETTERS.findall(form)
        if len(parts) > 1 and self.listed_level("".join(parts).lower()) is not None:
            return ["".join(parts)]  # "co-operate", "e.g."
        return [part for part in parts if len(part) > 1]

    def _level_of_part(self, written: str, lemma: str, upos: str) -> float:
        if self._part_is_name(written, upos):
            return EASIEST
        word = written.lower()
        if upos == "VERB" and lemma == word and word != written and word.endswith(("ed", "ing")):
            # A parser tends to leave a word with a capital as its own lemma.
            lemma = next((stem for stem in uninflected(word) if stem in self.levels), lemma)
        if upos == "VERB" and lemma in self.verb_levels:
            return self.verb_levels[lemma]
        own, of_lemma = self.levels.get(word), self.levels.get(lemma)
        if own is not None and of_lemma is not None and upos in _FOLLOW_THEIR_LEMMA:
            return min(own, of_lemma)  # the verb "means" is easier than the noun
        if of_lemma is not None and word.endswith(_ENDINGS_IN_ES):
            of_lemma = min(of_lemma, self.levels.get(word[:-2], of_lemma))  # "fix", not "fixe"
        level = own or of_lemma or self.listed_level(word) or self.colloquial_level(word)
        if level is not None:
            return level
        if upos == "INTJ":
            return _EXCLAMATION
        if _is_abbreviation(written):
            return RAREST_ABBREVIATION
        return self.derived_level(word) or self.compound_level(word) or unlisted_level(word)

    def colloquial_level(self, word: str) -> float | None:
        """Of "talkin" or "sooo", or of a sound such as "grrr"."""
        if word.endswith("in") and len(word) > 5:
            level = self.listed_level(word + "g")
            return None if level is None else level + DERIVATION_STEP
        if not _STRETCHED.search(word):
            return None
        once, twice = _STRETCHED.sub(r"\1", word), _STRETCHED.sub(r"\1\1", word)
        return min(self.levels.get(once, _EXCLAMATION), self.levels.get(twice, _EXCLAMATION))

    def _part_is_name(self, written: str, upos: str) -> bool:
        word = written.lower()
        capital = written != word
        marked = capital and upos in _TAGS_OF_NAMES
        if word in self.names:
            return marked or self.listed_level(word) is None  # "Mr Banks", but "two banks"
        if word in self.levels or not capital or _is_abbreviation(written):
            return False
        if marked and word.removesuffix("s") in self.names:
            return True
        return not self.is_ordinary_word(word)


def _is_abbreviation(written: str) -> bool:
    """For a word that is not listed: "SSRI", "SSRIs", "mRNA"."""
    letters = written.removesuffix("s")
    return 1 < len(letters) <= _LONGEST_ABBREVIATION and letters[1:].isupper()


def _without_accents(form: str) -> str:
    if form.isascii():
        return form
    decomposed = unicodedata.normalize("NFD", plain(form))
    return "".join(letter for letter in decomposed if not unicodedata.combining(letter))


def _without_clitics(form: str) -> str:
    lower = form.lower()
    if lower.endswith("in'"):
        return form[:-1] + "g"
    if lower.endswith("n't") and lower[:-3] in _BEFORE_NOT:
        return _BEFORE_NOT[lower[:-3]]
    return _CLITICS.sub("", form)


@cache
def _lexicon() -> Lexicon:
    table = json.loads(gzip.decompress(TABLE.read_bytes()))
    levels: dict[str, float] = {}
    for level, words in table["levels"].items():
        levels.update(dict.fromkeys(words.split(), float(level)))
    names, endings = set(table["names"].split()), set(table["word_endings"].split())
    return Lexicon(levels, names, endings, table["verb_levels"])
