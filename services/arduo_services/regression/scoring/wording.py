"""What `effort` reads of each word of an English text."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from arduo_api.arrays import Indices, Mask, Numbers
from arduo_services.lexicon.filler import FILLER
from arduo_services.regression.features.constructions import construction_levels
from arduo_services.regression.features.vocabulary import CONTENT_TAGS
from arduo_services.regression.inputs.batch import Batch

_FILLER_CONTENT = 0.4
_FUNCTION_WORD_CONTENT = 0.15
_TELLING_LEVEL = 3.5
"""From here a function word, such as "notwithstanding", counts as content."""


class Wording(NamedTuple):
    """Each field has an entry for each word."""

    forms: list[str]
    """In lower case, as are the lemmas."""
    lemmas: list[str]
    levels: Numbers
    construction_levels: Numbers
    """The level of the construction that the word marks, or of the phrase that it opens, or 1."""
    content: Numbers
    """How much it says: 1 for a content word, and nothing for "and"."""
    is_filler: Mask
    sentences: Indices
    """Rising from 0."""
    may_open_sentence: Mask
    """It follows a punctuation mark, or is a conjunction."""
    follows_full_stop: Mask

    @property
    def is_content(self) -> Mask:
        found: Mask = self.content == 1
        return found


def wording(batch: Batch) -> Wording:
    """Each text of the batch is a sentence, and there is at least one word."""
    words, tokens = batch.words, batch.word_tokens
    forms = words.forms.changed(lambda form: form.lower().rstrip("."))
    lemmas = words.entries.changed(lambda word: word.lemma.lower())
    is_filler = forms.where(FILLER.__contains__) | lemmas.where(FILLER.__contains__)
    is_conjunction = words.upos.isin("CCONJ")
    is_content = words.upos.isin(*CONTENT_TAGS, "NUM") | (words.own_levels >= _TELLING_LEVEL)
    is_content &= ~lemmas.isin("be")
    is_negative = forms.where(lambda form: form in ("no", "not", "cannot") or form.endswith("n't"))
    content = np.select(
        [is_negative, is_filler, is_content, is_conjunction],
        [1, _FILLER_CONTENT, 1, 0],
        _FUNCTION_WORD_CONTENT,
    )
    says_nothing = batch.words_by_text.sum(content == 1) == 0  # "It is what it is."
    is_filler |= says_nothing[batch.words_by_text.owners]

    phrases = batch.phrase_levels[tokens]
    opens_phrase = np.diff(phrases, prepend=0) != 0
    of_tokens = np.maximum.reduceat(batch.once(construction_levels), batch.tokens.first_words)
    ends_sentence = batch.tokens.forms.isin(".", "!", "?")
    return Wording(
        forms.tolist(),
        lemmas.tolist(),
        words.own_levels,
        np.maximum(of_tokens[tokens], phrases * opens_phrase),
        content,
        is_filler,
        np.unique(batch.words_by_text.owners, return_inverse=True)[1],
        (np.diff(tokens, prepend=-1) > 1) | is_conjunction,
        ends_sentence[tokens - 1],
    )


def joined(parts: Sequence[Wording]) -> Wording:
    """The wording of a text, from those of its consecutive parts."""
    firsts = np.cumsum([0, *(part.sentences[-1] + 1 for part in parts)])
    shifted = [
        part._replace(sentences=part.sentences + first)
        for part, first in zip(parts, firsts, strict=False)
    ]
    forms, lemmas, *arrays = zip(*shifted, strict=True)
    return Wording(list(chain(*forms)), list(chain(*lemmas)), *map(np.concatenate, arrays))
