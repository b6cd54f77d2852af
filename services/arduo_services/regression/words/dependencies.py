"""Each word's place in its tree. Distances count regions, however the parser cut them."""

import numpy as np

from arduo_api.arrays import Indices, Mask, Numbers, boundaries, lazy
from arduo_services.lexicon.spelling import plain
from arduo_services.regression.words.regions import Regions

_REFERENTS = ("NOUN", "PROPN", "VERB")


class Dependencies:
    """Each array has an entry for each parsed region."""

    def __init__(self, regions: Regions) -> None:
        self._regions, self._trees = regions, regions.batch.trees
        self._nodes, self._by_region = regions.parts
        self._is_punctuation = self._trees.upos.isin("PUNCT") | self._trees.deprels.isin("punct")
        self._depths = self._trees.count_upwards(np.ones(len(self._trees.heads), bool))

    @lazy
    def heads(self) -> Indices:
        """The syntactic word that stands for it: its first part of those nearest the root."""
        nodes = self._nodes
        keys = (nodes, self._depths[nodes], self._is_punctuation[nodes], self._by_region.owners)
        found: Indices = nodes[np.lexsort(keys)[boundaries(self._by_region.sizes())[:-1]]]
        return found

    @lazy
    def is_tagged(self) -> Mask:
        return ~self._trees.upos.isin("_")[self.heads]

    @lazy
    def _is_own_word(self) -> Mask:
        """For each part: it is no punctuation, or it is all that its region has."""
        is_head = self._nodes == self.heads[self._by_region.owners]
        found: Mask = is_head | ~self._is_punctuation[self._nodes]
        return found

    def lemmas(self) -> list[str]:
        lemmas = self._trees.lemmas.changed(plain).at(self._nodes[self._is_own_word]).tolist()
        by_region = self._by_region.at(self._is_own_word).split(lemmas)
        return ["" if "_" in own else " ".join(own) for own in by_region]

    def syntactic_words(self) -> Numbers:
        return self._by_region.sum(~self._is_punctuation[self._nodes])

    def depths(self) -> Numbers:
        found: Numbers = self._depths[self.heads]
        return found

    def head_offsets(self) -> Numbers:
        governors = self._trees.heads[self.heads]
        offsets = self._regions.of_nodes[governors] - np.arange(len(governors))
        return np.where(governors == self.heads, 0, offsets)

    def integration_costs(self) -> Numbers:
        """After Gibson (2000), with nouns and verbs as the discourse referents."""
        is_referent = self._by_region.sum(self._trees.upos.isin(*_REFERENTS)[self._nodes]) > 0
        referents_before = boundaries(is_referent.astype(np.int64))
        words = ~self._is_punctuation[self._nodes]
        governors = self._regions.of_nodes[self._trees.heads[self._nodes[words]]]
        dependents, count = self._by_region.owners[words], len(is_referent)
        # "do" and "n't" have one head, and their region has one arc to it.
        arcs = np.minimum(governors, dependents) * count + np.maximum(governors, dependents)
        earlier, later = np.divmod(np.unique(arcs[governors != dependents]), count)
        between = referents_before[later] - referents_before[earlier + 1]
        found: Numbers = is_referent + np.bincount(later, between, count)
        return found
