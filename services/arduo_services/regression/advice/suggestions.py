"""Plainer words for a word in its sentence: chosen by sense, and inflected and capitalised to fit."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from arduo_api.limits import CACHED_WORDS
from arduo_services.lexicon.affixes import uninflected
from arduo_services.lexicon.frequency import zipf
from arduo_services.lexicon.inflection import cased_like, indefinite_article, inflect
from arduo_services.lexicon.levels import word_level
from arduo_services.lexicon.phrases import phrase_level
from arduo_services.lexicon.plainer import Sense, senses, specialist_sense
from arduo_services.regression.advice import grammar
from arduo_services.regression.advice.parsed_text import ParsedText

_ATTESTED_ZIPF = 2.0
_ADJECTIVE_ENDINGS = ("al", "ant", "ble", "ent", "ful", "ic", "id", "ive", "ous")
_INFLECTIONS = (("n", "NNS"), ("v", "VB"), ("v", "VBZ"), ("v", "VBG"), ("v", "VBN"))
_GRAMMAR_TAGS = ("ADP", "PART", "SCONJ", "CCONJ", "DET", "PRON", "AUX")


class Suggestion(NamedTuple):
    text: str
    """As it would be written in the word's place."""
    lemma: str
    level: float


class _Reading(NamedTuple):
    """An entry of the table that a word may be a form of, and the tag of that form."""

    entry: str
    part_of_speech: str
    tag: str


def suggest(text: ParsedText, word: int, loosely: bool = True) -> list[Suggestion]:
    """Best first. None is harder than the word.

    `loosely` allows words that are only near it, and puts last, instead of leaving out, those for
    which the sentence would need rewording.
    """
    for reading in _readings(text, word):
        sense = _specialist_sense(text, word, reading) or _likeliest(text, word, reading)
        if not sense:
            continue
        if not loosely and (sense.is_loose or _is_doubtful_participle(text, word, reading)):
            return []
        words_first = sorted(sense.alternatives, key=lambda own: " " in own)
        alternatives = [own for own in words_first if grammar.needs_no_rewording(text, word, own)]
        if loosely:
            alternatives += [own for own in words_first if own not in alternatives]
        return fitted(text, word, word, alternatives, reading.tag, _level_at(text, word))
    return []


def suggest_with_preposition(text: ParsedText, word: int) -> list[Suggestion]:
    """For it and the next word, where the plainer word takes another or none: "comply with"."""
    preposition = text.form_at(word, 1)
    if preposition not in grammar.PREPOSITIONS:
        return []
    is_active = text.upos[word] == "VERB" and not grammar.has_object(text, word)
    if is_active:
        reading = _Reading(f"{text.lemmas[word]} {preposition}", "v", text.tags[word])
    else:
        reading = _Reading(f"{text.forms[word]} {preposition}", "a", "")
    sense = _likeliest(text, word, reading)
    if not sense or text.upos[word + 1] == "PART":  # "to" before a verb
        return []
    return fitted(text, word, word + 1, sense.alternatives, reading.tag, _level_at(text, word))


def is_jargon(text: ParsedText, word: int) -> bool:
    """The field of its text has its own sense for it, as computing has for "markup"."""
    return any(_specialist_sense(text, word, reading) for reading in _readings(text, word))


def suggest_for_compound(text: ParsedText, first: int, last: int) -> list[Suggestion]:
    """For a word that the parser split at its hyphens."""
    written = text.written(first, last).lower()
    for form in (written, written.replace("-", "")):
        readings = [_Reading(form, part, "") for part in "anr"]
        for stem in (form, *uninflected(form)):
            readings += (
                _Reading(stem, part, tag)
                for part, tag in _INFLECTIONS
                if inflect(stem, tag) == form
            )
        for entry, part_of_speech, tag in readings:
            for sense in senses(entry, part_of_speech):
                return fitted(text, first, last, sense.alternatives, tag, word_level(form, "", ""))
    return []


def fitted(
    text: ParsedText, first: int, last: int, alternatives: Sequence[str], tag: str, level: float
) -> list[Suggestion]:
    """Those alternatives, up to `level`, that can replace the words. They take the form `tag`."""
    found: dict[str, Suggestion] = {}
    written = text.written(first, last)
    plural_subject = tag == "VBD" and grammar.has_plural_subject(text, first)
    for lemma in alternatives:
        if not grammar.is_possible(text, first, last, lemma, tag):
            continue
        form = inflect(lemma, tag, plural_subject)
        if not _is_attested(form, lemma):
            continue
        if (
            text.form_at(last, 1) in grammar.PREPOSITIONS
        ):  # "take part in", for "participate" before "in"
            form = form.removesuffix(" " + text.forms[last + 1])
        own_level = _level(form, lemma, "VERB" if tag.startswith("VB") else "")
        if own_level <= level and form != written.lower():
            found.setdefault(form, Suggestion(cased_like(form, written), lemma, own_level))
    return list(found.values())


def with_article(text: ParsedText, first: int, replacements: list[str]) -> tuple[int, list[str]]:
    """Takes in an "a" or "an" before the word `first`, if a replacement needs the other."""
    article = text.form_at(first, -1)
    if article not in ("a", "an") or text.upos[first - 1] != "DET":
        return first, replacements
    if all(indefinite_article(replacement) == article for replacement in replacements):
        return first, replacements
    written = text.written(first - 1, first)
    return first - 1, [f"{cased_like(indefinite_article(r), written)} {r}" for r in replacements]


def _readings(text: ParsedText, word: int) -> Iterator[_Reading]:
    """The likeliest first. The later ones allow for a parser's usual mistakes."""
    form, lemma, upos, tag = text.forms[word], text.lemmas[word], text.upos[word], text.tags[word]
    modifies = text.relations[word] in ("amod", "compound")
    if upos in ("VERB", "AUX"):
        if modifies:
            yield _Reading(form, "a", "")
        stems = [form] if tag in ("VB", "VBP") else [lemma, *uninflected(form)]
        stems.sort(key=lambda stem: inflect(stem, tag) != form)  # "taping" is not of "tap"
        yield from (_Reading(stem, "v", tag) for stem in stems)
        yield _Reading(form, "o", "")
        if tag in ("VBN", "VBG") and not grammar.is_perfect(text, word):
            yield _Reading(form, "a", "")
    elif upos in ("NOUN", "PROPN"):
        yield _Reading(form, "n", "")
        yield _Reading(lemma, "n", tag)
        if form.endswith("s"):
            yield from (_Reading(stem, "n", "NNS") for stem in uninflected(form))
        if form.endswith("men"):
            yield _Reading(form.removesuffix("men") + "man", "n", "NNS")
        if modifies or form.endswith(_ADJECTIVE_ENDINGS):
            yield _Reading(form, "a", "")
    elif upos == "ADJ":
        yield _Reading(form, "a", "")
        yield _Reading(lemma, "a", tag)
    else:
        yield from (_Reading(form, part, "") for part in ("roa" if upos == "ADV" else "or"))
    if upos in ("ADJ", "NOUN") and form.endswith(("ed", "ing")):
        participle = "VBN" if form.endswith("ed") else "VBG"
        yield from (_Reading(stem, "v", participle) for stem in uninflected(form))
    if upos == "ADJ":
        yield _Reading(form, "n", "")
    if upos == "ADJ" and form.endswith("s"):
        yield from (_Reading(stem, "n", "NNS") for stem in uninflected(form))


def _is_doubtful_participle(text: ParsedText, word: int, reading: _Reading) -> bool:
    """Before a noun, a verb of several senses often has yet another: "capitalized terms"."""
    if reading.part_of_speech != "v" or text.relations[word] != "amod":
        return False
    return len(senses(reading.entry, "v")) > 1


def _specialist_sense(text: ParsedText, word: int, reading: _Reading) -> Sense | None:
    return specialist_sense(reading.entry, reading.part_of_speech, text.fields(word))


def _likeliest(text: ParsedText, word: int, reading: _Reading) -> Sense | None:
    """The sense with the most cues around the word, or else the commonest."""
    found = senses(reading.entry, reading.part_of_speech)
    if len(found) <= 1:
        return next(iter(found), None)
    weights = {
        text.lemmas[other]: 1.0 if abs(other - word) <= 6 else 0.5
        for other in text.around(word)
        if text.upos[other] not in _GRAMMAR_TAGS and other != word
    }
    for other in (text.heads[word], *text.children(word)):
        if text.upos[other] not in _GRAMMAR_TAGS and other != word:
            weights[text.lemmas[other]] = 2.0
    weights.setdefault(text.form_at(word, 1), 1.0)  # a preposition counts only here
    if reading.part_of_speech == "v" and grammar.has_object(text, word):
        weights["OBJECT"] = 1.0
    elif reading.part_of_speech == "v" and grammar.lacks_object(text, word):
        weights["NO_OBJECT"] = 1.0
    if text.relations[word] == "compound":
        weights["BEFORE_NOUN"] = 1.0
    scores = [sum(weights.get(cue, 0) for cue in sense.cues) for sense in found]
    scores[0] += 0.75
    return found[scores.index(max(scores))]


def _is_attested(form: str, lemma: str) -> bool:
    """Not so "watchings"."""
    return all(zipf(word) >= _ATTESTED_ZIPF for word in set(form.split()) - set(lemma.split()))


def _level_at(text: ParsedText, word: int) -> float:
    return word_level(text.forms[word], text.lemmas[word], text.upos[word])


@lru_cache(CACHED_WORDS)
def _level(form: str, lemma: str, upos: str) -> float:
    """Of a word or phrase: that of its hardest word, or of the idiom that it is."""
    forms, lemmas = form.split(), lemma.split()
    lemmas = [""] * (len(forms) - len(lemmas)) + lemmas  # "more" has none
    levels = [word_level(*pair, upos) for pair in zip(forms, lemmas, strict=False)]
    return max([*levels, phrase_level(lemma)])
