"""Totals over a text's written words. Effort adds up word by word, and the profile has only rates."""

from collections.abc import Callable

import numpy as np

from arduo_api.arrays import Numbers
from arduo_services.regression.features.feature import FREQUENCY, TAGS, Feature
from arduo_services.regression.inputs.batch import Batch, Words


def _over_words(value: Callable[[Words], Numbers]) -> Callable[[Batch], Numbers]:
    return lambda batch: batch.words_by_text.sum(value(batch.words))


def _over_tokens(value: Callable[[str], int]) -> Callable[[Batch], Numbers]:
    return lambda batch: batch.tokens_by_text.sum(batch.tokens.forms.map(value))


def _characters(batch: Batch) -> Numbers:
    return batch.tokens_by_text.sum(batch.tokens.forms.map(len) + batch.spaced)


def _digits(form: str) -> int:
    return 0 if form.isalpha() else sum(map(str.isdigit, form))


def _capitals(form: str) -> int:
    return 0 if form.islower() else sum(map(str.isupper, form))


def _shortfall(bound: float) -> Callable[[Batch], Numbers]:
    """How far the words that are no name or number fall short of a frequency, in all."""
    return _over_words(lambda w: (bound - w.zipf).clip(0) * ~w.upos.isin("PROPN", "NUM"))


FEATURES = [
    Feature("sum_characters", "Characters, with one space between words", _characters),
    Feature("sum_long_words", "Words of over 8 characters", _over_words(lambda w: w.lengths > 8)),
    Feature("sum_digits", "Digits", _over_tokens(_digits)),
    Feature(
        "sum_numbers",
        "Words that start with a digit",
        _over_words(lambda w: w.forms.where(lambda form: form[:1].isdigit())),
    ),
    Feature("sum_capitals", "Capital letters", _over_tokens(_capitals)),
    Feature("sum_commas", "Commas", _over_tokens(lambda form: form.count(","))),
    Feature(
        "sum_marks",
        "Tokens that are no words",
        lambda batch: batch.tokens_by_text.sum(~batch.tokens.is_word),
    ),
    Feature(
        "sum_names", "Words tagged `PROPN`", _over_words(lambda w: w.upos.isin("PROPN")), (TAGS,)
    ),
    Feature(
        "sum_verbs", "Words tagged `VERB`", _over_words(lambda w: w.upos.isin("VERB")), (TAGS,)
    ),
    Feature(
        "sum_surprise",
        "The sum over words of 8 less their Zipf",
        _over_words(lambda w: 8 - w.zipf),
        (FREQUENCY,),
    ),
    Feature(
        "sum_uncommon",
        "How far words fall below Zipf 4.5 in all, names and numbers aside",
        _shortfall(4.5),
        (FREQUENCY,),
    ),
    Feature("sum_rare", "The same, below Zipf 3.5", _shortfall(3.5), (FREQUENCY,)),
    Feature(
        "log_written_words",
        "The logarithm of the number of words",
        lambda batch: np.log(batch.word_counts.clip(1)),
    ),
]
