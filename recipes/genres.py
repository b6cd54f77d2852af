"""Fits the table behind the features `like_bible`, `like_biomed` and `like_europarl`."""

from collections import Counter

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC

from arduo_services.regression.features.genres import GENRES, TABLE, spellings, word_shares
from arduo_services.regression.inputs.batch import Batch

OTHER = "other"
_FEWEST_USES = 3


class GenreClassifier:
    """A linear support vector machine over the words of the texts of some batches."""

    def __init__(self, batches: list[Batch]) -> None:
        """The texts are numbered from the first batch's on."""
        uses = Counter(word for batch in batches for word in spellings(batch).tolist())
        self._words = sorted(
            w for w, count in uses.items() if count >= _FEWEST_USES and w.isalpha()
        )
        self._bags = sparse.vstack(list(map(self._bags_of, batches)), "csr")
        rarity = np.log(self._bags.shape[0] / np.array([uses[word] for word in self._words]))
        self._scales = (1 + rarity.clip(0)) / 6
        """A rare word gets a larger weight for the same penalty, as with TF-IDF."""

    def held_out(self, texts: np.ndarray, genres: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """[texts, `GENRES`]: the features, each from a fit that lacked the text's fold."""
        found = np.zeros((len(texts), len(GENRES)))
        for fold in np.unique(folds):
            held = folds == fold
            found[held] = self._bags[texts[held]] @ self._weights(texts[~held], genres[~held])
        return found

    def write_table(self, texts: np.ndarray, genres: np.ndarray) -> None:
        words = np.frombuffer("\n".join(self._words).encode(), np.uint8)
        weights = self._weights(texts, genres).round(2).astype(np.float16)
        np.savez_compressed(TABLE, words=words, weights=weights)

    def _weights(self, texts: np.ndarray, genres: np.ndarray) -> np.ndarray:
        machine = LinearSVC(C=0.5, dual=True, random_state=0)
        machine.fit(self._bags[texts] @ sparse.diags(self._scales), genres)
        classes = [machine.classes_.tolist().index(genre) for genre in GENRES]
        return (machine.coef_[classes] * self._scales).T

    def _bags_of(self, batch: Batch) -> sparse.csr_matrix:
        places = {word: place for place, word in enumerate(self._words)}
        columns = spellings(batch).map(lambda word: places.get(word, -1), np.int64)
        kept = columns >= 0
        cells = (batch.words_by_text.owners[kept], columns[kept])
        shape = (len(batch.texts), len(self._words))
        return sparse.csr_matrix((word_shares(batch)[kept], cells), shape)
