"""The syntactic words of a batch, and questions about their neighbours in sentence and tree."""

import numpy as np

from arduo_api.arrays import Indices, Mask
from arduo_services.lexicon.spelling import plain
from arduo_services.regression.inputs.batch import Batch


class Nodes:
    """Every array here, whether given or returned, has an entry for each syntactic word."""

    def __init__(self, batch: Batch) -> None:
        trees = batch.trees
        self.forms = trees.forms.changed(lambda form: plain(form).lower())
        self.lemmas = trees.lemmas.changed(str.lower)
        self.upos, self.xpos, self.deprels = trees.upos, trees.xpos, trees.deprels
        self.heads = trees.heads
        self.places: Indices = np.arange(len(self.heads))
        self._sentences = trees.by_sentence
        self._firsts = trees.firsts[trees.by_sentence.owners]
        self.is_first: Mask = self.places == self._firsts
        self.is_root: Mask = self.places == self.heads

    def follows(self, chosen: Mask) -> Mask:
        """Whether the word before, in the same sentence, is a chosen one."""
        found = np.zeros(len(chosen), bool)
        found[1:] = chosen[:-1]
        return found & ~self.is_first

    def governs(self, chosen: Mask) -> Mask:
        found = np.zeros(len(chosen), bool)
        found[self.heads[chosen & ~self.is_root]] = True
        return found

    def running_count(self, chosen: Mask) -> Indices:
        """The chosen words in each word's sentence, up to and with itself."""
        counts = np.cumsum(chosen)
        found: Indices = counts - (counts - chosen)[self._firsts]
        return found

    def in_sentence_with(self, chosen: Mask) -> Mask:
        found: Mask = (self._sentences.sum(chosen) > 0)[self._sentences.owners]
        return found
