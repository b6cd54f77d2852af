"""The teacher of `complexity`: how CompLex's raters would score a word, out of context.

It reads what the shipped model cannot: an encoder's vectors, published norms and many frequencies.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge

from arduo_services.lexicon.affixes import uninflected
from arduo_services.lexicon.levels import is_name, word_level
from recipes.word_sources import counts, norms, wordnet_cases
from recipes.word_vectors import word_vectors

_FREQUENCIES = ["zipf", "spoken", "channels", "family_zipf", "subwords_0", "subwords_1", "length"]
_KERNEL_SHARE = 0.7
_STEP = 5000


def base_form(word: str) -> str:
    """An inflection takes the vector and the norms of its lemma."""
    lemmas = wordnet_cases()
    if word in lemmas:
        return word
    return next((stem for stem in uninflected(word) if "lower" in lemmas.get(stem, ())), word)


class Knowledge:
    """What is known of each of `words`, which are distinct and in lower case."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = pd.Index(words)
        bases = [base_form(word) for word in words]
        known, vectors = counts(words), _standard(word_vectors(bases))
        named = np.array([is_name(word, "", "") for word in words])
        levels = np.where(named, np.nan, [word_level(word, "", "") for word in words])
        rated = _norms(words, bases, np.hstack([5 * _standard(known), vectors]))
        self.table = np.column_stack([known, levels, named, rated])
        """For the trees."""
        blocks = [
            (levels[:, None], 0.7),
            (named[:, None], 0.3),
            (known, 0.7),
            (known[_FREQUENCIES], 1.0),
            (rated, 0.6),
        ]
        self.scaled = np.hstack([*(weight * _standard(b) for b, weight in blocks), 0.7 * vectors])
        """For the kernel machine, with each block weighted."""


class Teacher:
    """A kernel machine and boosted trees, fitted to each word's mean rating."""

    def __init__(self, knowledge: Knowledge, words: Sequence[str], ratings: np.ndarray) -> None:
        by_word = pd.Series(ratings).groupby(np.array(words))
        means, rows = by_word.mean().to_numpy(), knowledge.words.get_indexer(by_word.mean().index)
        # Part of a rating's error is the word's own, and part shrinks with more of its rows.
        weights = 1 / (0.35 + 0.65 / by_word.size().to_numpy())
        self._knowledge, self._mean = knowledge, means.mean()
        self._kernel = KernelRidge(alpha=0.7, kernel="rbf", gamma=0.14)
        self._kernel.fit(knowledge.scaled[rows], (means - self._mean).astype(np.float32), weights)
        self._trees = HistGradientBoostingRegressor(
            learning_rate=0.04,
            max_iter=200,
            max_leaf_nodes=12,
            max_features=0.3,
            early_stopping=False,
            random_state=0,
        ).fit(knowledge.table[rows], means, weights)

    def scores(self, words: Sequence[str]) -> np.ndarray:
        found = []
        for first in range(0, len(words), _STEP):
            rows = self._knowledge.words.get_indexer(words[first : first + _STEP])
            of_kernel = self._kernel.predict(self._knowledge.scaled[rows]) + self._mean
            of_trees = self._trees.predict(self._knowledge.table[rows])
            found.append(_KERNEL_SHARE * of_kernel + (1 - _KERNEL_SHARE) * of_trees)
        return np.concatenate(found)


def _norms(words: Sequence[str], bases: Sequence[str], inputs: np.ndarray) -> np.ndarray:
    """A guess at each norm from `inputs`, averaged with the published value where there is one."""
    own, of_base = norms().reindex(words).to_numpy(), norms().reindex(bases).to_numpy()
    columns = []
    for published, of_either in zip(own.T, np.where(np.isnan(own), of_base, own).T, strict=True):
        known = np.isfinite(published)
        line = Ridge(1).fit(inputs[known], published[known])
        guessed = inputs @ line.coef_.astype(np.float32) + line.intercept_
        columns.append(np.where(np.isnan(of_either), guessed, (of_either + guessed) / 2))
    return np.column_stack(columns)


def _standard(values: np.ndarray | pd.DataFrame) -> np.ndarray:
    """z-scores, scaled so that a row's length is about 1. A missing value becomes the mean."""
    values = np.asarray(values, np.float32)
    scores = (values - np.nanmean(values, axis=0)) / (np.nanstd(values, axis=0) + 1e-6)
    return np.nan_to_num(scores).clip(-5, 5) / np.float32(values.shape[1] ** 0.5)
