"""A word above the reader's level."""

from collections.abc import Iterator

from arduo_services.lexicon.plainer import is_term
from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule
from arduo_services.regression.advice.suggestions import suggest, with_article
from arduo_services.regression.scoring.hardness import WORD_CEFR

_MOST_WEIGHT = 2.5


def find(text: ParsedText) -> Iterator[Finding]:
    reader = text.reader
    for word in places(text.levels >= reader.hard_from):
        if not is_vocabulary(text, word):
            continue
        level = float(text.levels[word])
        letter = WORD_CEFR.letter(level)
        found = [] if text.is_hyphenated(word) else suggest(text, word)
        found = [suggestion for suggestion in found if suggestion.level < level]
        found.sort(key=lambda suggestion: suggestion.level >= reader.hard_from)
        first, suggestions = with_article(text, word, [suggestion.text for suggestion in found])
        kind, advice = "word", "Use a plainer one."
        if not suggestions and is_term(text.lemmas[word]):
            kind, advice = "technical term", "Explain it where it first appears."
        elif not suggestions:
            advice = "Explain it, or say it another way."
        article = "an" if letter.startswith("A") else "a"
        message = (
            f"{text.quoted(word)} is {article} {letter} {kind}, above a reader at {reader.letter}."
        )
        weight = min(level - reader.level, _MOST_WEIGHT)
        term = text.lemmas[word]
        yield Finding(first, word, "hard word", f"{message} {advice}", weight, suggestions, term)


def is_vocabulary(text: ParsedText, word: int) -> bool:
    """It is no abbreviation or code, and no part of a name such as "Deathly Hallows"."""
    written = text.written(word)
    if any(letter.isdigit() or letter in "_/\\.@=" for letter in written):
        return False
    if written.islower():
        return True
    sentence = text.sentence_of(word)
    if not written[1:].islower():
        return written.isupper() and len(written) > 5
    neighbours = [other for other in (word - 1, word + 1) if other in sentence]
    is_heading = not text.is_finite[sentence.start : sentence.stop].any()
    if text.positions[word] > 1 and text.upos[word - 1] != "PUNCT" and not is_heading:
        return False
    if text.upos[word] != "PROPN":
        return True
    if text.positions[word] > 1 or any(text.upos[other] == "PROPN" for other in neighbours):
        return False
    return is_term(text.lemmas[word]) or bool(suggest(text, word))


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
        "We could not find the cause.",
        "Okonkwo went to Umuofia.",
        "You have hypertension (high blood pressure). Hypertension is common.",
    ],
)
