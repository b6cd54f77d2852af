"""An idiom or phrasal verb above the reader's level."""

import re
from collections.abc import Iterator

from arduo_services.lexicon.phrases import PhraseMatch
from arduo_services.regression.advice.grammar import lacks_object
from arduo_services.regression.advice.parsed_text import ParsedText
from arduo_services.regression.advice.rule import Finding, Rule
from arduo_services.regression.advice.suggestions import fitted
from arduo_services.regression.scoring.hardness import WORD_CEFR

_MOST_WEIGHT = 2.5
_OFTEN_LITERAL = frozenset(
    "all but, bargain for, bear fruit, come down with, cough up, double as, down the line, "
    "flesh and blood, head over heels, high and dry, hit the road, lay _ to rest, lose one's head, "
    "old hat, out of the woods, pain in the neck, pay dividends, sit on the fence, soft spot, "
    "square one, turn the corner, under one's nose, up front".split(", ")
)
"""As often as not these are just their words: "all trees bear fruit"."""
_LITERAL_UNLESS_AFTER_BE = frozenset(
    "on the fence, over the top, over the moon, on the horizon, on the table, on the ball, "
    "in the bag, on the rocks, up in the air, under the table, in hot water, on the line, "
    "in the red, in the dark, at sea, on the house, over the hill, on ice, "
    "in the works".split(", ")
)
_RARE_SENSE = 4.5
_PHYSICAL_VERBS = frozenset(
    """
    bang bear beat blow boil break bring brush burn burst carry cast catch chase close come creep
    cut descend dig dip dive drag drain draw drive drop fall fire flush fly get go hang head hold
    hollow jump knock land launch lay lean lie live look mark mount move pass pick pin pluck plunge
    pour press prop pull push put reach ride rise roll run sail screen seal seize serve set sew
    shake shoot simmer sink sit slip splash spring stack stand step stick stir strike strip sweep
    take tamp tear throw tie turn wade walk wall wash
    """.split()
)
"""A rare phrasal verb with one of these is more often just its words: "the cat sprang up"."""
_PLACES = ("at", "in", "into", "on", "over", "upon")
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
    if phrase.text == "in situ" and text.form_at(first, -1) in ("carcinoma", "melanoma"):
        return True  # the name of a disease
    is_cry = text.form_at(first, -1) in ("", '"') and text.form_at(match.words[-1], 1) == "!"
    if is_cry and text.upos[first] == "VERB":
        return True  # "Take hold!"
    if text.form_at(match.words[-1], 1) == "of" and text.upos[first] == "VERB":
        return True  # "take hold of"
    if text.form_at(first, 1) == "-":
        return True  # "out-of-bounds"
    if text.written(match.words[-1]).istitle():
        return True  # "Black Sheep"
    if phrase.kind in ("idiom", "fixed"):
        follows_be = text.form_at(first, -1) and text.lemmas[first - 1] == "be"
        return phrase.text in _LITERAL_UNLESS_AFTER_BE and not follows_be
    is_rare_sense = phrase.level >= _RARE_SENSE and text.lemmas[first] in _PHYSICAL_VERBS
    if is_rare_sense and (len(match.words) == 2 or text.forms[match.words[-1]] in _PLACES):
        return True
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
    if is_verb and phrase.meaning.startswith("make ") and lacks_object(text, first):
        return []  # "the sea lights up" is not "the sea makes bright"
    tag = text.tags[first] if is_verb else ""
    return [found.text for found in fitted(text, first, last, [phrase.meaning], tag, phrase.level)]


RULE = Rule(
    "idiom",
    "An idiom or phrasal verb above the reader's level.",
    find,
    reports={
        "We bought it on the spur of the moment.": "on the spur of the moment",
        "The plan ushered in reforms.": "ushered in",
        "They shelled out ten dollars.": "shelled out",
    },
    passes=[
        "She got up and went out.",
        "He ran up to the door.",
        "They used an iron rod to tamp explosives down into a hole.",
        "Flesh and blood will grow over the bones again.",
        "He had sewn her up with black stitches.",
        "Evolution begins to burst out-of-bounds.",
        "Your kettle is boiling over.",
        'He called out to his dog: "Take hold!"',
        "They tumbled down again, head over heels.",
        "There are treatments for ductal carcinoma in situ.",
    ],
)
