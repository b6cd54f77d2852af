"""A document's scores, from those of its sentences and words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from arduo_api.errors import ArduoError, Reason
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import ItemError
from arduo_services.regression.predictor import Label


@dataclass
class Totals:
    word_labels: Sequence[Label]
    sentence_labels: Sequence[Label]
    sentences: int = 0
    words: int = 0
    hard_words: int = 0
    words_out_of_domain: int = 0
    error: ItemError | None = None
    """A total that left out a failed part would be wrong, so the first failure is the result."""
    _sums: NDArray[np.float64] = field(init=False)

    def __post_init__(self) -> None:
        self._sums = np.zeros(len(self.word_labels) + len(self.sentence_labels))

    def add(
        self, sentence: NDArray[np.float32], words: NDArray[np.float32], count: int, hard: int
    ) -> None:
        """One sentence's scores, its words' scores, and how many words it has, and hard ones."""
        weights = [1 if label.document == "sum" else count for label in self.sentence_labels]
        self._sums += np.concatenate([words.sum(axis=0, dtype=np.float64), sentence * weights])
        self.sentences += 1
        self.words += count
        self.hard_words += hard

    def row(self, index: int) -> pb.DocumentScore:
        labels = [*self.word_labels, *self.sentence_labels]
        if self.error or not self.words:
            error = self.error or ArduoError(Reason.NO_WORDS, "there is no letter or digit").item()
            absent = [pb.Score(label=label.name) for label in labels]
            return pb.DocumentScore(input=index, scores=absent, error=error)
        row = pb.DocumentScore(input=index, n_sentences=self.sentences, n_words=self.words)
        row.out_of_domain = 2 * self.words_out_of_domain >= self.words
        if any(label.hard_from is not None for label in self.word_labels):
            row.hard_word_share = self.hard_words / self.words
        for label, total in zip(labels, self._sums.tolist(), strict=True):
            value = total if label.document == "sum" else total / self.words
            row.scores.add(label=label.name, value=value)
        return row
