"""A word above the reader's level."""

from collections.abc import Iterator

from arduo_services.lexicon.frequency import zipf
from arduo_services.lexicon.levels import is_ordinary_word
from arduo_services.lexicon.plainer import is_term
from arduo_services.lexicon.senses import is_compound, is_dictionary_word, sense_counts
from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule
from arduo_services.regression.advice.suggestions import (
    Suggestion,
    is_jargon,
    suggest,
    suggest_with_preposition,
    with_article,
)
from arduo_services.regression.scoring.hardness import WORD_CEFR

_MOST_WEIGHT = 2.5
_LONGEST_BRAND = 6
_MANY_SENSES = 3
_SPECIALIST_LEVEL = 6.0
_LONGEST_HEADING = 12
_BEFORE_CODE = frozenset({"{", "<", "$", "@", "#", "_", "=", "--", "\\", "`", "%"})
_AFTER_CODE = frozenset({"}", ">", "_", "=", "(", "`"})


def find(text: ParsedText) -> Iterator[Finding]:
    reader = text.reader
    for word in places(text.levels >= reader.hard_from):
        if not is_vocabulary(text, word):
            continue
        level = float(text.levels[word])
        letter = WORD_CEFR.letter(level)
        last, found = word + 1, suggest_with_preposition(text, word)
        if not found:
            last, found = word, safe_suggestions(text, word)
        found = [own for own in found if own.level < level]
        found.sort(key=lambda suggestion: suggestion.level >= reader.hard_from)
        first, suggestions = with_article(text, word, [suggestion.text for suggestion in found])
        kind, advice = "word", "Use a plainer one."
        if not suggestions and _is_technical(text, word):
            kind, advice = "technical term", "Explain it where it first appears."
        elif not suggestions:
            advice = "Explain it, or say it another way."
        article = "an" if letter.startswith("A") else "a"
        message = (
            f"{text.quoted(word)} is {article} {letter} {kind}, above a reader at {reader.letter}."
        )
        weight = min(level - reader.level, _MOST_WEIGHT)
        term = text.lemmas[word]
        yield Finding(first, last, "hard word", f"{message} {advice}", weight, suggestions, term)


def safe_suggestions(text: ParsedText, word: int) -> list[Suggestion]:
    """For a word that the user did not ask about, and so none where they may well misfit."""
    if text.is_hyphenated(word) or _is_in_term(text, word) or _is_in_doubt(text, word):
        return []
    return suggest(text, word, loosely=False)


def _is_technical(text: ParsedText, word: int) -> bool:
    if is_term(text.lemmas[word]) or is_jargon(text, word):
        return True
    # No list has all of medicine's words: "dehydrogenase", "risperidone".
    is_rare = text.levels[word] >= _SPECIALIST_LEVEL and not text.is_hyphenated(word)
    return is_rare and "medicine" in text.fields(word) and not suggest(text, word)


def _is_in_term(text: ParsedText, word: int) -> bool:
    """It is half of a term such as "lymph node", where no other word can stand for it."""
    if text.form_at(word, 1) and is_compound(text.forms[word], text.lemmas[word + 1]):
        return text.heads[word] > word and text.upos[word + 1] == "NOUN"
    if text.relations[word] == "amod" and text.heads[word] == word + 1:
        noun = word + 1
        if text.levels[noun] >= _SPECIALIST_LEVEL and _is_technical(text, noun):
            return True  # "dilated cardiomyopathy"
    if text.upos[word] not in ("NOUN", "PROPN"):
        is_participle = text.forms[word].endswith("ed") and text.relations[word] == "amod"
        return is_participle and word > 0 and text.upos[word - 1] == "NOUN"  # "object oriented"
    if is_compound(text.form_at(word, -1), text.lemmas[word]):
        return True
    if not text.fields(word):
        return False
    # Specialists coin more terms than any list has: "inclusion criteria", "query string".
    is_modified = word - 1 in text.children(word, "compound")
    return text.relations[word] == "compound" or (is_modified and not is_jargon(text, word))


def _is_in_doubt(text: ParsedText, word: int) -> bool:
    """A noun of many senses, with no sentence to choose by, or in a field that coins its own."""
    if text.upos[word] not in ("NOUN", "PROPN"):
        return False
    if text.has_verb(word) and "computing" not in text.fields(word):
        return False
    return sense_counts(text.lemmas[word])[0] >= _MANY_SENSES and not is_jargon(text, word)


def is_vocabulary(text: ParsedText, word: int) -> bool:
    """It is no abbreviation, code or slip, and no part of a name such as "Deathly Hallows"."""
    written, form = text.written(word), text.forms[word]
    if any(letter.isdigit() or letter in "_/\\.@=()" for letter in written) or _is_code(text, word):
        return False
    if written.isalpha() and not zipf(form) and not is_ordinary_word(form):
        return False
    if written.islower():
        return len(written) > 4 or not _is_clipped(text, word)
    sentence = text.sentence_of(word)
    if not written[1:].islower():
        return written.isupper() and len(written) > 5 and is_dictionary_word(text.lemmas[word])
    neighbours = [other for other in (word - 1, word + 1) if other in sentence]
    if not _is_heading(text, sentence):
        if text.positions[word] > 1 and text.form_at(word, -1) not in (":", '"', "."):
            return False
        opens_name = text.form_at(word, 1) and text.written(word + 1).istitle()
        if opens_name and text.upos[word] in ("NOUN", "ADJ"):
            return False
        if text.tags[word] in ("NN", "NNP") and len(written) <= _LONGEST_BRAND:
            return is_term(text.lemmas[word])  # with no article, "Trek" or "Mutt" is a name
    if "computing" in text.fields(word) and text.tags[word] in ("NN", "NNP"):
        return is_jargon(text, word) or _has_equivalent(text, word)  # not so "Python"
    if text.upos[word] != "PROPN":
        return True
    if text.positions[word] > 1 or any(text.upos[other] == "PROPN" for other in neighbours):
        return False
    return is_term(text.lemmas[word]) or _has_equivalent(text, word)


def _has_equivalent(text: ParsedText, word: int) -> bool:
    return bool(suggest(text, word, loosely=False))


def _is_heading(text: ParsedText, sentence: range) -> bool:
    if len(sentence) > _LONGEST_HEADING or text.forms[sentence[-1]] == ".":
        return False
    if any(form[:1].isdigit() for form in text.forms[sentence.start + 2 : sentence.stop]):
        return False  # a product, a reference or a row of a table
    return not text.is_finite[sentence.start : sentence.stop].any()


def _is_code(text: ParsedText, word: int) -> bool:
    """It touches a sign that prose does not put beside a word, as in "{Array}" and "--verbose"."""
    before, after = text.form_at(word, -1), text.form_at(word, 1)
    if not text.forms[word][:1].isalpha():
        return True
    if (
        before.endswith("/")
        and text.touches_next(word - 1)
        and not text.form_at(word, -2).isalpha()
    ):
        return True  # the end of a path, unlike "and/or"
    if after == "-" and text.is_hyphenated(word) and text.form_at(word, 2)[:1].isdigit():
        return True  # a label, such as "alpha-1"
    if before in _BEFORE_CODE and text.touches_next(word - 1):
        is_dash = before == "--" and text.touches_next(word - 2)
        return not is_dash
    return (after[:1] in _AFTER_CODE or after[:1].isdigit()) and text.touches_next(word)


def _is_clipped(text: ParsedText, word: int) -> bool:
    """A unit, a command or a short form, such as "mmol", "grep" or "ibid"."""
    form, lemma = text.forms[word], text.lemmas[word]
    if is_dictionary_word(lemma) or is_dictionary_word(form) or is_term(lemma):
        return False
    return not suggest(text, word)


RULE = Rule(
    "hard-word",
    "A word above the reader's level, which the text has not explained.",
    find,
    reports={
        "We could not ascertain the cause.": "ascertain",
        "It was an arduous walk.": "an arduous",
        "The cell keeps its mitochondria.": "mitochondria",
    },
    passes=[
        "Turn on the System Interface for all users.",
        "You have bejn put on our list.",
        "Start it with --verbose to see more.",
        "We could not find the cause.",
        "Okonkwo went to Umuofia.",
        "You have hypertension (high blood pressure). Hypertension is common.",
    ],
)
