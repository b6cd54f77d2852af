"""The teacher of `complexity`: how CompLex's raters would score a word, out of context.

It reads what the shipped model cannot: an encoder's vectors, published norms, a language model's
ratings and many frequencies.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from arduo_services.lexicon.affixes import uninflected
from arduo_services.lexicon.levels import is_name, word_level
from arduo_services.regression.features.genres import GENRES
from recipes.word_sources import counts, difficulties, norms, wordnet_cases
from recipes.word_vectors import word_vectors

_FREQUENCIES = ["zipf", "spoken", "channels", "family_zipf", "subwords_0", "subwords_1", "length"]
_KERNEL_SHARE = 0.75
_SAME_GENRE = 0.25
"""How much more a rating counts for its own genre."""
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
        table = np.column_stack([known, levels, named, rated])
        blocks = [
            (levels[:, None], 0.7),
            (named[:, None], 0.3),
            (known, 0.7),
            (known[_FREQUENCIES], 1.0),
            (rated, 0.6),
        ]
        scaled = np.hstack([*(weight * _standard(b) for b, weight in blocks), 0.7 * vectors])
        labelled, guessed = _difficulties(words, bases, scaled, table)
        self.table = np.column_stack([table, labelled, guessed, labelled - guessed])
        """For the trees."""
        self.scaled = np.hstack([scaled, 0.5 * _standard(labelled), 0.3 * _standard(guessed)])
        """For the kernel machine, with each block weighted."""


class Teacher:
    """A kernel machine, fitted to each word's mean rating in each genre, and boosted trees."""

    def __init__(self, knowledge: Knowledge, rated: pd.DataFrame) -> None:
        """`rated` has a `word`, a `genre` and a `rating` in each row."""
        self._knowledge, self._mean = knowledge, rated["rating"].mean()

        by_genre = _means(rated, ["word", "genre"])
        self._known = knowledge.scaled[knowledge.words.get_indexer(by_genre["word"])]
        genres = by_genre["genre"].to_numpy()
        kernel = self._kernel(self._known) * (1 + _SAME_GENRE * (genres[:, None] == genres))
        machine = KernelRidge(alpha=0.9, kernel="precomputed")
        machine.fit(kernel, by_genre["rating"] - self._mean, by_genre["weight"])
        is_same = genres[:, None] == np.array(list(GENRES))
        self._weights = machine.dual_coef_[:, None] * (1 + _SAME_GENRE * is_same)

        by_word = _means(rated, ["word"])
        self._trees = _trees(learning_rate=0.04, max_leaf_nodes=10, max_features=0.3)
        table = knowledge.table[knowledge.words.get_indexer(by_word["word"])]
        self._trees.fit(table, by_word["rating"], by_word["weight"])

    def scores(self, words: Sequence[str]) -> np.ndarray:
        """[words, `GENRES`]."""
        found = []
        for first in range(0, len(words), _STEP):
            rows = self._knowledge.words.get_indexer(words[first : first + _STEP])
            of_kernel = self._kernel(self._knowledge.scaled[rows]) @ self._weights + self._mean
            of_trees = self._trees.predict(self._knowledge.table[rows])[:, None]
            found.append(_KERNEL_SHARE * of_kernel + (1 - _KERNEL_SHARE) * of_trees)
        return np.concatenate(found)

    def _kernel(self, scaled: np.ndarray) -> np.ndarray:
        return rbf_kernel(scaled, self._known, gamma=0.14)


def _means(rated: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    found = rated.groupby(by, as_index=False).agg(
        rating=("rating", "mean"), rows=("rating", "size")
    )
    # Part of a rating's error is the word's own, and part shrinks with more of its rows.
    return found.assign(weight=1 / (0.35 + 0.65 / found["rows"]))


def _trees(**settings: float) -> HistGradientBoostingRegressor:
    return HistGradientBoostingRegressor(
        max_iter=200, early_stopping=False, random_state=0, **settings
    )


def _difficulties(
    words: Sequence[str], bases: Sequence[str], scaled: np.ndarray, table: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Two columns: the model-labelled difficulty, and a guess at it, which also fills its gaps."""
    own, of_base = (difficulties().reindex(each).to_numpy() for each in (words, bases))
    known = np.isfinite(own)
    inputs = np.column_stack([table, Ridge(1).fit(scaled[known], own[known]).predict(scaled)])
    guessed = _trees(learning_rate=0.08).fit(inputs[known], own[known]).predict(inputs)
    labelled = np.where(known, own, of_base)
    return np.where(np.isnan(labelled), guessed, labelled)[:, None], guessed[:, None]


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
