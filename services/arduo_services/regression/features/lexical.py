"""The 23 features of a target in "Combining Transformer Embeddings with Linguistic Features"."""

from collections.abc import Callable

import numpy as np

from arduo_api.arrays import Indices, Numbers, boundaries
from arduo_services.lexicon.diversity import mtld
from arduo_services.lexicon.senses import COUNTS
from arduo_services.regression.features.feature import ENGLISH, FREQUENCY, TAGS, Feature
from arduo_services.regression.features.word_rows import of_rarest, of_text, wordnet_counts
from arduo_services.regression.inputs.batch import Batch, Words

_UPOS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()


def _count(tag: str) -> Feature:
    value = of_text(lambda batch: batch.nodes_by_text.sum(batch.trees.upos.isin(tag)))
    return Feature(f"lex_count_{tag}", f"Its sentence's words tagged `{tag}`", value, (TAGS,))


def _mtld(batch: Batch) -> Numbers:
    forms = batch.words.forms.changed(str.lower).codes.tolist()
    return np.array([mtld(own) for own in batch.words_by_text.split(forms)])


def _first_word(batch: Batch) -> Indices:
    """Where each row starts among all words of the batch."""
    return batch.word_tokens.searchsorted(batch.rows.tokens[batch.rows.firsts])


def _position(batch: Batch) -> Numbers:
    return _first_word(batch) - boundaries(batch.word_counts)[batch.rows.texts]


def _neighbour(value: Callable[[Words], Numbers], after: bool) -> Callable[[Batch], Numbers]:
    """NaN where the row starts or ends its sentence."""

    def compute(batch: Batch) -> Numbers:
        step = batch.rows.by_row.sizes() if after else -1
        place = _position(batch) + step
        inside = (place >= 0) & (place < batch.word_counts[batch.rows.texts])
        return np.append(value(batch.words), np.nan)[
            np.where(inside, _first_word(batch) + step, -1)
        ]

    return compute


def _neighbours(side: str) -> list[Feature]:
    after = side == "after"
    return [
        Feature(
            f"lex_zipf_{side}",
            f"The Zipf of the word {side} it",
            _neighbour(lambda words: words.zipf, after),
            (FREQUENCY,),
        ),
        Feature(
            f"lex_characters_{side}",
            f"The length of the word {side} it",
            _neighbour(lambda words: words.lengths, after),
        ),
    ]


def _wordnet(count: str) -> Feature:
    return Feature(
        f"lex_{count}",
        f"Its {count} in WordNet",
        lambda batch: batch.once(wordnet_counts)[:, COUNTS.index(count)],
        (ENGLISH,),
    )


FEATURES = [
    *map(_count, ("PROPN", "AUX", "VERB", "ADP", "NOUN", "SYM", "NUM")),
    Feature(
        "lex_count_NN",
        "Its sentence's words with the XPOS `NN`",
        of_text(lambda batch: batch.nodes_by_text.sum(batch.trees.xpos.isin("NN"))),
        (ENGLISH, TAGS),
    ),
    Feature("lex_words", "Its sentence's words", of_text(lambda batch: batch.word_counts)),
    Feature("lex_mtld", "Its sentence's lexical diversity, as `read_mtld`", of_text(_mtld)),
    Feature(
        "lex_frequency",
        "Its uses in a billion words",
        of_rarest(lambda w: 10**w.zipf),
        (FREQUENCY,),
    ),
    Feature("lex_zipf", "Its Zipf frequency", of_rarest(lambda w: w.zipf), (FREQUENCY,)),
    Feature(
        "lex_characters",
        "The length of all its words",
        lambda batch: batch.rows.by_row.sum(batch.rows.words.lengths),
    ),
    Feature(
        "lex_syllables",
        "The syllables of all its words",
        lambda batch: batch.rows.by_row.sum(batch.rows.words.forms.map(batch.lexicon.syllables)),
        (ENGLISH,),
    ),
    Feature("lex_position", "The words before it in its sentence", _position),
    Feature(
        "lex_upos",
        "Its UPOS, by its place in alphabetical order",
        of_rarest(lambda w: w.upos.map(lambda tag: _UPOS.index(tag) if tag in _UPOS else np.nan)),
        (TAGS,),
    ),
    *_neighbours("before"),
    *_neighbours("after"),
    *map(_wordnet, COUNTS[1:]),
]
