"""Each word's place in its tree, however the parser cut the word.

A *region* is a run of tokens that counts as one word. Its syntactic words are its *parts*.
"""

from collections.abc import Callable

import numpy as np
import regex

from arduo_api.arrays import Groups, Indices, Mask, Numbers, boundaries, lazy, owners
from arduo_services.lexicon.spelling import UNSPACED, plain
from arduo_services.regression.features.feature import TAGS, Feature
from arduo_services.regression.inputs.batch import Batch

_UNSPACED_LETTER = regex.compile(f"[{UNSPACED}]")
_REFERENTS = ("NOUN", "PROPN", "VERB")


class Dependencies:
    """The regions are in order. Each array has an entry for each, and distances count them."""

    def __init__(self, batch: Batch, first_tokens: Indices, last_tokens: Indices) -> None:
        tokens, trees = batch.tokens, batch.trees
        self._trees = trees
        first = tokens.first_words[first_tokens]
        sentence_stops = trees.firsts[tokens.by_sentence.owners[first_tokens] + 1]
        sizes = np.minimum(tokens.last_words[last_tokens] + 1, sentence_stops) - first
        regions = owners(sizes)
        self._nodes = first[regions] + np.arange(len(regions)) - boundaries(sizes)[regions]
        """The parts of all regions. One that runs on into the next sentence has none there."""
        self._by_region = Groups(regions, len(first))
        self._of_nodes = (first.searchsorted(np.arange(len(trees.heads)), "right") - 1).clip(0)
        """For each syntactic word, the region that it is in, or that it follows."""
        self._is_punctuation = trees.upos.isin("PUNCT") | trees.deprels.isin("punct")
        self._depths = trees.count_upwards(np.ones(len(trees.heads), bool))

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
        offsets = self._of_nodes[governors] - np.arange(len(governors))
        return np.where(governors == self.heads, 0, offsets)

    def integration_costs(self) -> Numbers:
        """After Gibson (2000), with nouns and verbs as the discourse referents."""
        is_referent = self._by_region.sum(self._trees.upos.isin(*_REFERENTS)[self._nodes]) > 0
        referents_before = boundaries(is_referent.astype(np.int64))
        words = ~self._is_punctuation[self._nodes]
        governors = self._of_nodes[self._trees.heads[self._nodes[words]]]
        dependents, count = self._by_region.owners[words], len(is_referent)
        # "do" and "n't" have one head, and their region has one arc to it.
        arcs = np.minimum(governors, dependents) * count + np.maximum(governors, dependents)
        earlier, later = np.divmod(np.unique(arcs[governors != dependents]), count)
        between = referents_before[later] - referents_before[earlier + 1]
        found: Numbers = is_referent + np.bincount(later, between, count)
        return found

    def head_distances(self) -> Numbers:
        return abs(self.head_offsets())


def _between_spaces(batch: Batch) -> tuple[Dependencies, Indices]:
    """With regions as a table of words has them, and the region of each word row.

    A row that has several gets the one that is nearest the root.
    """
    tokens, rows = batch.tokens, batch.rows
    opens = batch.spaced | tokens.forms.where(_UNSPACED_LETTER.match)
    opens[boundaries(tokens.by_sentence.sizes())[:-1]] = True
    firsts = np.flatnonzero(opens)
    found = Dependencies(batch, firsts, np.append(firsts[1:], len(opens)) - 1)
    regions = (opens.cumsum() - 1)[rows.tokens]
    order = np.lexsort((found.depths()[regions], rows.by_row.owners))
    return found, regions[order[rows.firsts]]


def _of_rows(name: str, values: Callable[[Dependencies], Numbers]) -> Feature:
    def compute(batch: Batch) -> Numbers:
        found, regions = batch.once(_between_spaces)
        own: Numbers = values(found)[regions]
        return own

    meaning = (
        "As the column of that name in the table of words, with words counted from space to space"
    )
    return Feature(name, meaning, compute, (TAGS,))


FEATURES = [
    _of_rows("head_distance", Dependencies.head_distances),
    _of_rows("depth", Dependencies.depths),
    _of_rows("integration_cost", Dependencies.integration_costs),
]
