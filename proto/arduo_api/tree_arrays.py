"""Many trees as flat arrays, with an entry for each syntactic word."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from arduo_api.arrays import Distinct, Groups, Indices, boundaries, distinct, integers, lazy, owners
from arduo_api.v1.tree_pb2 import Sentence


class TreeArrays:
    """The sentences must be well formed. A column is read from them when it is first needed."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences = sentences
        self.sizes = integers([len(sentence.heads) for sentence in sentences])
        self.firsts = boundaries(self.sizes)
        """Where each sentence's words start, and where the last one's end."""
        self.by_sentence = Groups(owners(self.sizes), len(sentences))

    def column(self, name: str) -> list[Any]:
        """A field of `Sentence`, for all words."""
        values: list[Any] = []
        for sentence in self.sentences:
            values += getattr(sentence, name)[:]
        return values

    @lazy
    def forms(self) -> Distinct[str]:
        return distinct(self.column("forms"))

    @lazy
    def lemmas(self) -> Distinct[str]:
        return distinct(self.column("lemmas"))

    @lazy
    def upos(self) -> Distinct[str]:
        return distinct(self.column("upos"))

    @lazy
    def xpos(self) -> Distinct[str]:
        return distinct(self.column("xpos"))

    @lazy
    def feats(self) -> Distinct[str]:
        return distinct(self.column("feats"))

    @lazy
    def deprels(self) -> Distinct[str]:
        return distinct(self.column("deprels"))

    @lazy
    def head_numbers(self) -> Indices:
        """As in CoNLL-U: counted from 1 within the sentence, with 0 for a root."""
        return integers(self.column("heads"))

    @lazy
    def heads(self) -> Indices:
        """The index of each word's head among all words. A root is its own head."""
        indices = self.head_numbers - 1 + self.firsts[self.by_sentence.owners]
        return np.where(self.head_numbers > 0, indices, np.arange(len(indices)))

    def count_upwards(self, marks: Any) -> Indices:
        """For each word, how many of it and its ancestors are marked. A root's mark does not count."""
        counts: Indices = (marks & (self.head_numbers > 0)).astype(np.int64)
        ancestors = self.heads
        for _ in range(int(self.sizes.max(initial=1)).bit_length()):  # each round doubles the reach
            counts, ancestors = counts + counts[ancestors], ancestors[ancestors]
        return counts
