"""The 23 features of a target in "Combining Transformer Embeddings with Linguistic Features"."""

from collections import Counter
from collections.abc import Sequence
from math import nan

import numpy as np
from numpy.typing import NDArray

from arduo_services.lexicon.diversity import mtld
from arduo_services.lexicon.frequency import languages, zipf
from arduo_services.lexicon.senses import COUNTS, sense_counts
from arduo_services.lexicon.syllables import syllables
from arduo_services.regression.inputs.reading import Mention, Reading

_COUNTED = ("PROPN", "AUX", "VERB", "ADP", "NOUN", "SYM", "NUM")
_UPOS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()

LEXICAL_FEATURES = {
    **{f"lex_count_{tag}": "tags" for tag in _COUNTED},
    "lex_count_NN": "English tags",
    "lex_words": "",
    "lex_mtld": "",
    "lex_frequency": "frequency",
    "lex_zipf": "frequency",
    "lex_characters": "",
    "lex_syllables": "English",
    "lex_position": "",
    "lex_upos": "tags",
    "lex_zipf_before": "frequency",
    "lex_characters_before": "",
    "lex_zipf_after": "frequency",
    "lex_characters_after": "",
    **{f"lex_{count}": "English" for count in COUNTS[1:]},
}
"""Each with what it needs."""


def lexical_features(mentions: Sequence[Mention], language: str) -> NDArray[np.float32]:
    """[mentions, `LEXICAL_FEATURES`]. A phrase counts as its rarest word, but for its length."""
    english = language == "en"

    def frequency(form: str) -> float:
        return zipf(form, language) if language in languages() else nan

    def neighbour(reading: Reading, index: int) -> tuple[float, float]:
        words = reading.words()
        if not 0 <= index < len(words):
            return nan, nan
        return frequency(words[index].form), len(words[index].form)

    contexts = {reading: _context(reading) for reading in {m.reading for m in mentions}}
    rows = []
    for reading, position, words, _ in mentions:
        rarest = min(words, key=lambda word: frequency(word.form))
        place = int(np.searchsorted(reading.worded, position))
        own = frequency(rarest.form)
        senses = max(sense_counts(rarest.lemma.lower()), sense_counts(rarest.form.lower()))
        rows.append(
            [
                *contexts[reading],
                10**own,
                own,
                sum(len(word.form) for word in words),
                sum(syllables(word.form) for word in words) if english else nan,
                place,
                _UPOS.index(rarest.upos) if rarest.upos in _UPOS else nan,
                *neighbour(reading, place - 1),
                *neighbour(reading, place + len(words)),
                *(senses[1:] if english else [nan] * 3),
            ]
        )
    return np.array(rows, np.float32)


def _context(reading: Reading) -> list[float]:
    tags = Counter(tag for sentence in reading.sentences for tag in sentence.upos)
    nouns = sum(sentence.xpos[:].count("NN") for sentence in reading.sentences)
    forms = [word.form.lower() for word in reading.words()]
    return [*(tags[tag] for tag in _COUNTED), nouns, len(forms), mtld(forms)]
