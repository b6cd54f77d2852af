"""The punctuation around a word or phrase, at which readers slow down or move on."""

import numpy as np

from arduo_api.arrays import Indices, Mask, Numbers
from arduo_services.regression.features.feature import Feature
from arduo_services.regression.inputs.batch import Batch

_MOST_MARKS = 3


def _first_tokens(batch: Batch) -> Indices:
    found: Indices = batch.rows.tokens[batch.rows.firsts]
    return found


def _last_tokens(batch: Batch) -> Indices:
    rows = batch.rows
    found: Indices = rows.tokens[rows.firsts + rows.by_row.sizes() - 1]
    return found


def _is_mark(batch: Batch, tokens: Indices) -> Mask:
    """For each word row: whether that token is in the row's text, and is no word."""
    firsts, texts = batch.first_tokens, batch.rows.texts
    inside = (firsts[texts] <= tokens) & (tokens < firsts[texts + 1])
    found: Mask = inside & ~batch.tokens.is_word[np.where(inside, tokens, 0)]
    return found


def _attached_marks(batch: Batch, tokens: Indices, step: int) -> Numbers:
    """Those that stand next to each token with no space, going forwards or backwards."""
    spaced = np.append(batch.spaced, True)
    count, goes_on = np.zeros(len(tokens)), np.ones(len(tokens), bool)
    for _ in range(_MOST_MARKS):
        following = tokens + step
        later = np.maximum(tokens, following).clip(0, len(spaced) - 1)
        goes_on &= _is_mark(batch, following) & ~spaced[later]
        count += goes_on
        tokens = following
    return count


def _ends_text(batch: Batch) -> Numbers:
    last_words = batch.words_by_text.max(batch.word_tokens)
    found: Numbers = _last_tokens(batch) >= last_words[batch.rows.texts]
    return found


FEATURES = [
    Feature(
        "marks_before",
        f"The punctuation marks that are joined to its start, up to {_MOST_MARKS}",
        lambda batch: _attached_marks(batch, _first_tokens(batch), -1),
    ),
    Feature(
        "marks_after",
        "Those that are joined to its end",
        lambda batch: _attached_marks(batch, _last_tokens(batch), 1),
    ),
    Feature(
        "follows_mark",
        "The token before it in its sentence is punctuation",
        lambda batch: _is_mark(batch, _first_tokens(batch) - 1),
    ),
    Feature("is_last_word", "It is the last word of its sentence", _ends_text),
]
