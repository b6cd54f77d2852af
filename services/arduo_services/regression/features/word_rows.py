"""How a word row takes its values from its words and from its text."""

from collections.abc import Callable
from zlib import crc32

import numpy as np

from arduo_api.arrays import Indices, Numbers
from arduo_services.lexicon.senses import sense_counts
from arduo_services.regression.inputs.batch import Batch, Word, Words


def by_frequency(batch: Batch) -> Indices:
    """[word rows, 2]: each row's rarest word and its commonest, among `batch.rows.words`."""
    rows = batch.rows
    if len(rows.tokens) == len(rows.firsts):
        return np.column_stack([rows.firsts, rows.firsts])
    order: Indices = np.lexsort((rows.words.zipf, rows.by_row.owners))
    return np.column_stack([order[rows.firsts], order[rows.firsts + rows.by_row.sizes() - 1]])


def of_rarest(value: Callable[[Words], Numbers]) -> Callable[[Batch], Numbers]:
    """A phrase counts as its rarest word."""
    return lambda batch: value(batch.rows.words)[batch.once(by_frequency)[:, 0]]


def of_text(value: Callable[[Batch], Numbers]) -> Callable[[Batch], Numbers]:
    """Each word row has its text's value."""
    return lambda batch: value(batch)[batch.rows.texts]


def wordnet_counts(batch: Batch) -> Numbers:
    """[word rows, `senses.COUNTS`]: the rarest word's, by its lemma or its form."""

    def counts(word: Word) -> bytes:
        return max(sense_counts(word.lemma.lower()), sense_counts(word.form.lower()))

    words, codes = batch.rows.words.entries
    table = np.frombuffer(b"".join(map(counts, words)), np.uint8).reshape(-1, len(sense_counts("")))
    found: Numbers = table[codes[batch.once(by_frequency)[:, 0]]].astype(np.float64)
    return found


def word_keys(batch: Batch) -> Indices:
    """[word rows, 2]: a number for the rarest word and for the commonest, for a model's own table."""
    keys: Indices = batch.rows.words.forms.map(word_key, np.int64)[batch.once(by_frequency)]
    return keys


def word_key(form: str) -> int:
    return crc32(form.lower().encode())
