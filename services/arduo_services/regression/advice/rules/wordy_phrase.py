"""Several words where fewer would do.

A row of wordy.tsv has a phrase; what may replace it, or nothing if it can be left out; and a kind:

- `fixed`: the words as they stand.
- `verb`: its first word is a verb, and is inflected, as is that of the replacement.
- `opening`: as `fixed`, but only where a clause starts.
- `closing`: as `fixed`, but not where a noun, "of" or "that" follows.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arduo_api.arrays import Mask
from arduo_services.lexicon.inflection import cased_like
from arduo_services.regression.advice.parsed_text import ParsedText, places
from arduo_services.regression.advice.rule import Finding, Rule
from arduo_services.regression.advice.suggestions import fitted, with_article

TABLE = Path(__file__).with_name("wordy.tsv")

_BEFORE_A_CLAUSE = ("", ",", ";", ":", '"', "(", "and", "but")
_EASY_LEVEL = 3.0
"""A replacement up to this level is plain enough, however easy the phrase's own words are."""


class _Phrase(NamedTuple):
    words: list[str]
    replacements: list[str]
    kind: str


def find(text: ParsedText) -> Iterator[Finding]:
    phrases, done = _phrases(), -1
    for first in _candidates(text):
        second = text.form_at(first, 1)
        found = phrases.get((text.forms[first], second), [])
        if text.lemmas[first] != text.forms[first]:
            inflected = phrases.get((text.lemmas[first], second), [])
            found = found + [phrase for phrase in inflected if phrase.kind == "verb"]
        phrase = next((phrase for phrase in found if _stands_at(text, first, phrase)), None)
        if phrase and first > done:
            done = first + len(phrase.words) - 1
            yield _finding(text, first, done, phrase)


def _candidates(text: ParsedText) -> list[int]:
    """Where the first two words of a phrase stand."""
    numbers, pairs = _openings()
    forms, lemmas = (
        words.map(lambda word: numbers.get(word, 0), np.int64)
        for words in (text.nodes.forms, text.nodes.lemmas)
    )
    return places(pairs[forms[:-1], forms[1:]] | pairs[lemmas[:-1], forms[1:]])


def _stands_at(text: ParsedText, first: int, phrase: _Phrase) -> bool:
    last = first + len(phrase.words) - 1
    if last not in text.sentence_of(first) or text.forms[first + 1 : last + 1] != phrase.words[1:]:
        return False
    is_contracted = text.forms[first].startswith("'")
    if is_contracted or text.is_hyphenated(first) or text.is_hyphenated(last):
        return False
    if text.is_known[first : last + 1].all() or text.written(last).istitle():
        return False
    if not phrase.replacements and not text.form_at(last, 2):
        return False
    if phrase.kind == "verb":
        is_passive = bool(text.children(first, "aux:pass"))
        return text.upos[first] in ("VERB", "AUX") and not is_passive
    if phrase.kind == "opening":
        return text.form_at(first, -1) in _BEFORE_A_CLAUSE
    if phrase.kind == "closing":
        modifies_a_noun = text.relations[last] in ("compound", "amod", "nmod:poss")
        return not modifies_a_noun and text.form_at(last, 1) not in ("of", "that", "when", "to")
    return True


def _finding(text: ParsedText, first: int, last: int, phrase: _Phrase) -> Finding:
    quoted = text.quoted(first, last)
    weight = 0.4 + 0.1 * len(phrase.words)
    if not phrase.replacements:
        # The finding takes in the next word, so that its suggestion has the right capital.
        kept = last + 2 if text.forms[last + 1] == "," else last + 1
        rest = text.written(kept)
        if not text.is_literal(kept):
            rest = cased_like(rest, text.written(first))
        message = f"{quoted} adds nothing. Leave it out."
        return Finding(first, kept, f"wordy {quoted}", message, weight, [rest])
    tag = text.tags[first] if phrase.kind == "verb" else ""
    level = max(text.levels[first : last + 1].max(), _EASY_LEVEL)
    found = fitted(text, first, last, phrase.replacements, tag, level)
    first, suggestions = with_article(text, first, [suggestion.text for suggestion in found])
    message = f"{quoted} is wordy. Say it more simply."
    return Finding(first, last, f"wordy {quoted}", message, weight, suggestions)


@cache
def _phrases() -> dict[tuple[str, str], list[_Phrase]]:
    """By their first two words, the longest first."""
    rows = [line.split("\t") for line in TABLE.read_text(encoding="utf-8").splitlines()[1:]]
    found: dict[tuple[str, str], list[_Phrase]] = {}
    for written, replacements, kind in sorted(rows, key=lambda row: -len(row[0])):
        words = written.split()
        phrase = _Phrase(words, replacements.split("|") if replacements else [], kind)
        found.setdefault((words[0], words[1]), []).append(phrase)
    return found


@cache
def _openings() -> tuple[dict[str, int], Mask]:
    """A number from 1 for each first or second word, and which two numbers open a phrase."""
    words = sorted({word for pair in _phrases() for word in pair})
    numbers = {word: number for number, word in enumerate(words, 1)}
    pairs = np.zeros((len(words) + 1, len(words) + 1), bool)
    for first, second in _phrases():
        pairs[numbers[first], numbers[second]] = True
    return numbers, pairs


RULE = Rule(
    "wordy-phrase",
    "Several words where fewer would do.",
    find,
    reports={
        "We stayed in due to the fact that it rained.": "due to the fact that",
        "She has the ability to win.": "has the ability to",
        "It should be noted that the shop is shut.": "It should be noted that the",
    },
    passes=["We stayed in because it rained.", "Put the cards in order."],
)
