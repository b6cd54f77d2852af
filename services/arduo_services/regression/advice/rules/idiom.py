"""An idiom or phrasal verb above the reader's level."""

import re
from collections.abc import Iterator

from arduo_services.lexicon.phrases import PhraseMatch
from arduo_services.regression.advice.parsed_text import ParsedText
from arduo_services.regression.advice.rule import Finding, Rule
from arduo_services.regression.advice.suggestions import fitted
from arduo_services.regression.scoring.hardness import WORD_CEFR

_MOST_WEIGHT = 2.5
_OFTEN_LITERAL = frozenset(
    "cough up, chew up, dust off, smooth out, toss out, swallow up, square one, under one's nose, "
    "look upon, lay aside, act upon, lop off, weigh down, creep in, push on, pull together, "
    "all but, by way of, strike out".split(", ")
)
_LITERAL_UNLESS_AFTER_BE = frozenset(
    "on the fence, over the top, over the moon, on the horizon, on the table, on the ball, "
    "in the bag, on the rocks, up in the air, under the table, in hot water, on the line, "
    "in the red, in the dark, at sea, on the house, over the hill, on ice".split(", ")
)
_MOVEMENTS = frozenset(
    "break burst come dip dive drop fall fly get go jump land launch lean look plunge run sail sink "
    "sit slip stand step walk".split()
)
_DIRECTIONS = ("across", "around", "at", "in", "into", "on", "over", "through", "under")
_NO_DROP_IN = re.compile(r"_|one's|oneself|\|not |,")
"""In "phrase|meaning": a slot, a negative that would need "do", or a choice of meanings."""


def find(text: ParsedText) -> Iterator[Finding]:
    for match in hard_phrases(text):
        first, last, phrase = match.words[0], match.words[-1], match.phrase
        kind = "phrase" if phrase.kind in ("idiom", "fixed") else "phrasal verb"
        message = (
            f"The {kind} {text.quoted(first, last)} is {WORD_CEFR.letter(phrase.level)}, above a "
            f'reader at {text.reader.letter}. It usually means "{phrase.meaning}".'
        )
        weight = min(phrase.level - text.reader.level, _MOST_WEIGHT)
        reason = f"hard {kind} {text.quoted(first, last)}"
        yield Finding(first, last, reason, message, weight, _suggestions(text, match))


def hard_phrases(text: ParsedText) -> Iterator[PhraseMatch]:
    for match in text.batch.phrases:
        is_hard = match.phrase.level >= text.reader.hard_from and not text.is_known[match.words[0]]
        if is_hard and not _may_be_literal(text, match):
            yield match


def _may_be_literal(text: ParsedText, match: PhraseMatch) -> bool:
    first, phrase = match.words[0], match.phrase
    if phrase.text in _OFTEN_LITERAL:
        return True
    if text.form_at(match.words[-1], 1) == "of" and text.upos[first] == "VERB":
        return True  # "take hold of"
    is_movement = text.lemmas[first] in _MOVEMENTS and text.forms[match.words[-1]] in _DIRECTIONS
    if is_movement and phrase.kind in ("preposition", "verb"):
        return True
    if phrase.kind in ("idiom", "fixed"):
        follows_be = text.form_at(first, -1) and text.lemmas[first - 1] == "be"
        return phrase.text in _LITERAL_UNLESS_AFTER_BE and not follows_be
    # A noun such as "opt-out", or a particle that opens a quotation.
    return text.is_hyphenated(first) or "PUNCT" in text.upos[first : match.words[-1]]


def _suggestions(text: ParsedText, match: PhraseMatch) -> list[str]:
    """Its meaning, where that can stand in its place: for a verb or an adverbial in one piece."""
    first, last, phrase = match.words[0], match.words[-1], match.phrase
    is_verb = text.upos[first] == "VERB" and phrase.kind != "fixed"
    is_whole = last - first + 1 == len(match.words)
    if not is_whole or _NO_DROP_IN.search(f"{phrase.text}|{phrase.meaning}"):
        return []
    if not (is_verb or text.upos[first] == "ADP"):
        return []
    tag = text.tags[first] if is_verb else ""
    return [found.text for found in fitted(text, first, last, [phrase.meaning], tag, phrase.level)]


RULE = Rule(
    "idiom",
    "An idiom or phrasal verb above the reader's level.",
    find,
    reports={
        "We bought it on the spur of the moment.": "on the spur of the moment",
        "They shelled out ten dollars.": "shelled out",
    },
    passes=["She got up and went out.", "He ran up to the door."],
)
