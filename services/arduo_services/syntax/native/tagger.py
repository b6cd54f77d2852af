"""Gives the words of sentences their tags, heads and relations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from arduo_api.arrays import Distinct, Indices, Mask
from arduo_services.inference.batching import in_parallel
from arduo_services.inference.session import Session
from arduo_services.inference.vocabulary import Vocabulary
from arduo_services.syntax.native.decoding import are_trees, best_tree
from arduo_services.syntax.native.transformer_inputs import encode, network_inputs
from arduo_services.syntax.native.word_inputs import ROOT, WordInputs

Feed = dict[str, NDArray[Any]]
Feeder = Callable[[Indices, Indices], Feed]
"""Makes a graph's inputs from a batch's words [sentences, longest], by code, and its lengths."""

_MOST_PADDING = 1.25
_EMBEDDED_AT_ONCE = 700


class Network(Protocol):
    """How a kind of tagger is fed. All kinds have the same outputs."""

    batch_words: int

    def feeder(self, words: list[str]) -> Feeder:
        """For sentences of these distinct words."""


class TransformerNetwork:
    batch_words = 400

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary

    def feeder(self, words: list[str]) -> Feeder:
        def feed(codes: Indices, lengths: Indices) -> Feed:
            batch = [
                encode([words[code] for code in row[:length]], self._vocabulary)
                for row, length in zip(codes.tolist(), lengths.tolist(), strict=True)
            ]
            return network_inputs(batch, self._vocabulary)

        return feed


class RecurrentNetwork:
    batch_words = 1000

    def __init__(self, embedder: Session, inputs: WordInputs) -> None:
        self._embedder, self._inputs = embedder, inputs

    def feeder(self, words: list[str]) -> Feeder:
        features = self._inputs([*words, ROOT])
        parts = np.array_split(features, 1 + len(features) // _EMBEDDED_AT_ONCE)
        vectors = np.concatenate(list(map(self._embed, parts)))

        def feed(codes: Indices, lengths: Indices) -> Feed:
            with_root = np.full((codes.shape[1] + 1, len(codes)), len(words))
            with_root[1:] = codes.T
            return {
                "vectors": vectors,
                "words": with_root,
                "lengths": (lengths + 1).astype(np.int32),
            }

        return feed

    def _embed(self, features: Indices) -> NDArray[np.float32]:
        (vectors,) = self._embedder.run(
            vectors=self._inputs.vectors(features), rows=features[:, 2:]
        )
        return vectors


@dataclass
class Analysis:
    """Each array has an entry for each word."""

    tags: Indices
    edits: NDArray[np.float32]
    """[words, edits]: the score of each way to its lemma."""
    opens: NDArray[np.float32]
    """The log-odds that it opens another sentence."""
    heads: Indices
    """As in CoNLL-U."""
    relations: Indices
    failed: Mask
    """The network gave NaN or infinity for its sentence."""


class Tagger:
    """Analyses sentences among one sequence of words, and any of them again if asked."""

    def __init__(
        self, network: Network, tagger: Session, labeller: Session, words: Distinct[str], edits: int
    ) -> None:
        self._tagger, self._labeller, self._codes = tagger, labeller, words.codes
        self._feed, self._batch_words = network.feeder(words.values), network.batch_words
        size = len(words.codes)
        self.analysis = Analysis(
            tags=np.zeros(size, np.int64),
            edits=np.zeros((size, edits), np.float32),
            opens=np.zeros(size, np.float32),
            heads=np.zeros(size, np.int64),
            relations=np.zeros(size, np.int64),
            failed=np.zeros(size, bool),
        )

    def analyse(self, starts: Indices, lengths: Indices) -> None:
        """Each sentence is `length` words from its `start`."""
        batches = list(_batches(lengths, self._batch_words))
        in_parallel(lambda batch: self._run(starts[batch], lengths[batch]), batches)

    def _run(self, starts: Indices, lengths: Indices) -> None:
        places = np.arange(lengths.max())
        present = places < lengths[:, None]
        padded = (starts[:, None] + places) * present
        feed = self._feed(self._codes[padded], lengths)
        tags, edits, opens, arcs, dependents, governors = self._tagger.run(**feed)

        finite = np.isfinite(arcs).all(axis=(1, 2))
        heads = arcs.argmax(axis=2)
        for row in np.flatnonzero(finite & ~are_trees(heads, lengths)):
            size = lengths[row] + 1
            heads[row, 1:size] = best_tree(arcs[row, :size, :size])
        chosen = governors[np.arange(len(heads))[:, None], heads]
        (relations,) = self._labeller.run(dependents=dependents, heads=chosen)

        found, words = self.analysis, padded[present]
        found.tags[words] = tags[:, 1:][present]
        found.edits[words] = edits[:, 1:][present]
        found.opens[words] = opens[:, 1:, 0][present]
        found.heads[words] = heads[:, 1:][present]
        found.relations[words] = relations[:, 1:][present]
        found.failed[words] = ~finite.repeat(lengths)


def _batches(lengths: Indices, budget: int) -> Iterator[Indices]:
    """Sentences of like length, so that little of a batch is padding."""
    order = np.argsort(lengths, kind="stable")
    first = words = 0
    for index, length in enumerate(lengths[order].tolist()):
        padded = (index - first + 1) * length
        wasteful = padded > _MOST_PADDING * (words + length) + budget // 20
        if index > first and (padded > budget or wasteful):
            yield order[first:index]
            first, words = index, 0
        words += length
    if len(order):
        yield order[first:]
