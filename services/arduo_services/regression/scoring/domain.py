"""Whether a row lies outside what its predictors learnt from."""

from collections.abc import Sequence

import numpy as np

from arduo_api.arrays import Indices, Mask
from arduo_api.v1 import regression_pb2 as pb
from arduo_services.lexicon.english import FOREIGN_FROM, foreignness
from arduo_services.lexicon.levels import unlisted_level
from arduo_services.regression.inputs.batch import Batch
from arduo_services.regression.scoring.predictor import Predictor


def text_domains(batch: Batch, predictors: Sequence[Predictor]) -> Indices:
    """A `Domain` for each text."""
    of_length = _of_length(batch.tokens_by_text.sizes(), predictors)
    was_cut = [any(sentence.split_at_limit for sentence in text) for text in batch.texts]
    of_length[np.array(was_cut, bool)] = pb.DOMAIN_TOO_LONG
    return np.where(batch.once(looks_foreign), pb.DOMAIN_NOT_ENGLISH, of_length)


def word_domains(batch: Batch, predictors: Sequence[Predictor]) -> Indices:
    """A `Domain` for each word row."""
    rows = batch.rows
    domains = _of_length(rows.by_row.sizes(), predictors)
    if rows.words.listed_language:
        unknown = (rows.words.zipf == 0) & ~rows.words.is_name & ~rows.words.upos.isin("NUM")
        if batch.language == "en":  # a word that is made of known parts has a level all the same
            unknown &= rows.words.own_levels >= unlisted_level("")
        domains[(rows.by_row.sum(unknown) > 0) & (domains == 0)] = pb.DOMAIN_UNKNOWN_WORD
    return np.where(batch.once(looks_foreign)[rows.texts], pb.DOMAIN_NOT_ENGLISH, domains)


def looks_foreign(batch: Batch) -> Mask:
    if batch.language != "en":
        return np.zeros(len(batch.texts), bool)
    return batch.words_by_text.sum(batch.words.forms.map(foreignness)) >= FOREIGN_FROM


def _of_length(tokens: Indices, predictors: Sequence[Predictor]) -> Indices:
    fewest = max((predictor.lengths[0] for predictor in predictors), default=0) / 2
    most = min((predictor.lengths[1] for predictor in predictors), default=np.inf) * 1.5
    domains = np.zeros(len(tokens), np.int64)
    domains[tokens < fewest] = pb.DOMAIN_TOO_SHORT
    domains[tokens > most] = pb.DOMAIN_TOO_LONG
    return domains
