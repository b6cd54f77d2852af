"""Finds the phrasal verbs and idioms of an English sentence, which have levels as units.

phrases.tsv lists them. In an entry, `_` is an object, `one's` a possessive, and `oneself` a
reflexive pronoun. Its kind says how it is matched:

- `particle`: a verb and a particle that an object may separate, as in "put it off".
- `verb`: a verb and particles that follow it at once, as in "give in" or "put up with".
- `preposition`: a verb and a preposition, as in "look after".
- `idiom`: words in a row, of which the verb may be inflected.
- `fixed`: words in a row that never vary, but for the plural of a term such as "red flag".
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

TABLE = Path(__file__).with_name("phrases.tsv")

_OBJECT, _POSSESSIVE, _REFLEXIVE = _SLOTS = ("_", "one's", "oneself")
_LONGEST_OBJECT = 6
_POSSESSIVES = frozenset("my your his her its our their thy whose 's '".split())
_GRAMMAR_WORDS = frozenset(
    "the a an of to and in is be it that for on with as at by not or have do all so 's".split()
)
_MOVING = frozenset(
    "come go run walk jump fall climb crawl creep drive ride fly swim sail step roll slip sneak "
    "rush march wander hop leap dive wade swing float skip look".split()
)
"""With these verbs, a particle often just gives a direction."""
_DIRECTIONS = frozenset("to into onto of from at toward towards through across".split())
_TRANSPARENT = 3.0
"""The highest level of the phrases that mean what their words say, such as "go away"."""
_PREMODIFIERS = ("amod", "compound", "det", "nummod", "nmod:poss")


class Phrase(NamedTuple):
    text: str
    level: float
    kind: str
    meaning: str


class PhraseMatch(NamedTuple):
    words: tuple[int, ...]
    """Counted from 0. An object or a modifier in between is not among them."""
    phrase: Phrase


class _Sentence(NamedTuple):
    forms: Sequence[str]
    lemmas: Sequence[str]
    upos: Sequence[str]
    heads: Sequence[int]
    deprels: Sequence[str]

    def head(self, word: int) -> int:
        return self.heads[word] - 1

    def has_dependent(self, word: int, relations: tuple[str, ...]) -> bool:
        pairs = zip(self.heads, self.deprels, strict=True)
        return any(head == word + 1 and deprel in relations for head, deprel in pairs)


class _Pattern(NamedTuple):
    items: tuple[str, ...]
    required: frozenset[str]
    phrase: Phrase


def find_phrases(
    forms: Sequence[str],
    lemmas: Sequence[str],
    upos: Sequence[str],
    heads: Sequence[int],
    deprels: Sequence[str],
) -> list[PhraseMatch]:
    """In the order of their first words. Where two overlap, the longer one stays.

    The arguments are CoNLL-U's columns for one sentence, with forms and lemmas in lower case.
    """
    index, present = _index(), {*forms, *lemmas}
    sentence = _Sentence(forms, lemmas, upos, heads, deprels)
    found: list[PhraseMatch] = []
    for key in index.keys() & present:
        by_second_key = index[key]
        for second_key in by_second_key.keys() & present:
            for pattern in by_second_key[second_key]:
                if pattern.required <= present:
                    found += _matches(sentence, pattern)
    return _without_overlaps(found) if len(found) > 1 else found


def phrase_level(text: str) -> float:
    """Of a listed phrase, in its dictionary form. 0 for any other text."""
    return _levels().get(text, 0.0)


def _without_overlaps(found: list[PhraseMatch]) -> list[PhraseMatch]:
    kept, taken = [], set[int]()
    for match in sorted(found, key=lambda match: (-len(match.words), match)):
        if taken.isdisjoint(match.words):
            kept.append(match)
            taken.update(match.words)
    return sorted(kept)


def _matches(sentence: _Sentence, pattern: _Pattern) -> Iterator[PhraseMatch]:
    items, _, phrase = pattern
    for start in _starts(sentence, pattern):
        if phrase.kind == "particle":
            words = _verb_and_particle(sentence, start, items)
        else:
            words = _in_a_row(sentence, start, items, phrase.kind != "fixed")
        if words and _is_unit(sentence, words, phrase):
            yield PhraseMatch(words, phrase)


def _starts(sentence: _Sentence, pattern: _Pattern) -> list[int]:
    first = pattern.items[0]
    if first == _POSSESSIVE:
        return [at for at, form in enumerate(sentence.forms) if form in _POSSESSIVES]
    if pattern.phrase.kind == "fixed" or first not in sentence.lemmas:
        return _positions(sentence.forms, first)
    return _positions(sentence.lemmas, first)


def _positions(words: Sequence[str], wanted: str) -> list[int]:
    found, at = [], -1
    for _ in range(words.count(wanted)):
        at = words.index(wanted, at + 1)
        found.append(at)
    return found


def _verb_and_particle(sentence: _Sentence, verb: int, items: tuple[str, ...]) -> tuple[int, ...]:
    for at in range(verb + 1, min(verb + 2 + _LONGEST_OBJECT, len(sentence.forms))):
        if sentence.forms[at] == items[1] and _is_particle(sentence, at, verb):
            return verb, at
    return ()


def _in_a_row(
    sentence: _Sentence, at: int, items: tuple[str, ...], varies: bool
) -> tuple[int, ...]:
    """The words that spell `items` from `at` on, or none. `at` is known to be the first."""
    words: tuple[int, ...] = (at,)
    for number, item in enumerate(items[1:], 1):
        if item == _OBJECT:
            continue
        after_object = items[number - 1] == _OBJECT
        may_inflect = varies or (number == len(items) - 1 and _is_term(sentence, words[0]))
        for at in range(words[-1] + 1, min(words[-1] + 2 + _LONGEST_OBJECT, len(sentence.forms))):
            if _spells(sentence, at, item, may_inflect):
                break
            if not _may_stand_before(sentence, at, item, after_object, varies):
                return ()
        else:
            return ()
        words += (at,)
    return words


def _spells(sentence: _Sentence, at: int, item: str, may_inflect: bool) -> bool:
    form = sentence.forms[at]
    if item == _POSSESSIVE:
        return form in _POSSESSIVES and sentence.upos[at] != "AUX"
    if item == _REFLEXIVE:
        return form.endswith(("self", "selves"))
    if form == item:
        return True
    return may_inflect and sentence.lemmas[at] == item and sentence.upos[at] == "NOUN"


def _may_stand_before(
    sentence: _Sentence, at: int, item: str, after_object: bool, varies: bool
) -> bool:
    """Whether a word that is not part of the phrase may come inside it, before `item`."""
    upos, deprel = sentence.upos[at], sentence.deprels[at]
    if sentence.forms[at] == "-":
        return True
    if after_object:
        return upos not in ("PUNCT", "VERB", "AUX", "SCONJ", "PART") or deprel in ("case", "amod")
    if item == _POSSESSIVE:  # "change the old man's mind"
        return upos in ("DET", "ADJ", "NOUN", "PROPN", "PRON")
    if not varies:
        return False
    if deprel == "amod" or sentence.forms[at] in ("no", "any", "much"):  # "pay close attention"
        return sentence.lemmas[sentence.head(at)] == item
    return upos == "ADV" and sentence.forms[at].endswith("ly")  # "rely heavily on"


def _is_term(sentence: _Sentence, first: int) -> bool:
    return sentence.upos[first] in ("NOUN", "PROPN", "ADJ", "VERB")


def _is_particle(sentence: _Sentence, word: int, verb: int) -> bool:
    return sentence.head(word) == verb and sentence.deprels[word] in ("compound:prt", "advmod")


def _is_unit(sentence: _Sentence, words: tuple[int, ...], phrase: Phrase) -> bool:
    """Whether the tree reads these words as the phrase, and not one by one."""
    first, last = words[0], words[-1]
    if phrase.kind in ("idiom", "fixed"):
        return _is_whole(sentence, first, last)
    if sentence.upos[first] != "VERB" or sentence.forms[first] == "born":
        return False
    if _is_particle(sentence, last, first):
        return phrase.level <= _TRANSPARENT or not _is_movement(sentence, first, last, phrase)
    if phrase.kind == "verb" and len(words) == 2:
        return False
    # A preposition hangs from its object, or from the verb if it is stranded.
    head = sentence.head(last)
    if sentence.upos[last] == "PART" or head < 0:
        return False  # the "to" of an infinitive
    return head == first or sentence.head(head) in words


def _is_whole(sentence: _Sentence, first: int, last: int) -> bool:
    """Not so in "for good reasons", or in "a kind of bird"."""
    if sentence.upos[first] == "NOUN" and sentence.upos[last] in ("ADP", "PART"):
        return not sentence.has_dependent(first, ("det", "amod"))
    if _is_term(sentence, first) and sentence.upos[first] != "VERB":
        return True
    head = sentence.head(last)
    return head <= last or sentence.deprels[last] not in _PREMODIFIERS


def _is_movement(sentence: _Sentence, verb: int, particle: int, phrase: Phrase) -> bool:
    """As in "ran up to the door", which is not the "run up" of "ran up a debt"."""
    if sentence.lemmas[verb] not in _MOVING:
        return False
    if phrase.kind == "particle":
        return not sentence.has_dependent(verb, ("obj", "aux:pass"))
    following = sentence.forms[particle + 1] if particle + 1 < len(sentence.forms) else ""
    return sentence.deprels[particle] == "advmod" or following in _DIRECTIONS


def _spellings(text: str) -> set[tuple[str, ...]]:
    """The words of an entry as a treebank has them. Parsers differ on splitting at hyphens."""
    if "'" not in text and "-" not in text:
        return {tuple(text.split())}
    split = re.sub(r"(?<!\bone)(?<=\w)(n't|'s|'re|')(?= |$)", r" \1", text)
    return {tuple(split.split()), tuple(split.replace("-", " ").split())}


@cache
def _phrases() -> list[Phrase]:
    rows = (line.split("\t") for line in TABLE.read_text(encoding="utf-8").splitlines()[1:])
    return [Phrase(text, float(level), kind, meaning) for text, level, kind, meaning in rows]


@cache
def _levels() -> dict[str, float]:
    return {phrase.text: phrase.level for phrase in _phrases()}


@cache
def _index() -> dict[str, dict[str, list[_Pattern]]]:
    """Patterns by two of their words, so that a sentence is tried against few of them."""
    index: dict[str, dict[str, list[_Pattern]]] = {}
    for phrase in _phrases():
        for items in _spellings(phrase.text):
            required = [item for item in items if item not in _SLOTS]
            keys = sorted(required, key=lambda word: (word in _GRAMMAR_WORDS, -len(word))) * 2
            pattern = _Pattern(items, frozenset(required), phrase)
            index.setdefault(keys[0], {}).setdefault(keys[1], []).append(pattern)
    return index
