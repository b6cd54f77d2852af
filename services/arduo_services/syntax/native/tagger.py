"""Gives the words of sentences their tags, lemmas, heads and relations."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.errors import ArduoError, Reason
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.inference.batching import Batcher, layout
from arduo_services.inference.session import Session
from arduo_services.inference.vocabulary import Vocabulary
from arduo_services.lexicon.spelling import plain
from arduo_services.syntax.native.decoding import best_tree, is_tree
from arduo_services.syntax.native.inputs import Encoded, encode, padded
from arduo_services.syntax.native.lemmas import Lemmatiser

_Item = tuple[Sentence, list[str], Encoded]


class Networks(NamedTuple):
    tagger: Session
    labeller: Session
    """Runs once the heads are chosen."""


class Tagger:
    def __init__(
        self,
        networks: Networks,
        vocabulary: Vocabulary,
        tags: Sequence[tuple[str, ...]],
        deprels: Sequence[str],
        lemmatiser: Lemmatiser,
    ) -> None:
        self._networks, self._vocabulary, self._lemmatise = networks, vocabulary, lemmatiser
        self._tags, self._deprels = tags, deprels
        self._batched = Batcher(self._run, lambda item: len(item[2].ids))

    def __call__(self, sentences: Sequence[Sentence]) -> list[NDArray[np.float32]]:
        """Fills the sentences' columns. Gives, for each word, the log-odds that it opens another."""
        items = []
        for sentence in sentences:
            words = sentence.forms[:]
            if not sentence.text.isascii():
                words = list(map(plain, words))
            items.append((sentence, words, encode(words, self._vocabulary)))
        return self._batched(items)

    def _run(self, batch: list[_Item]) -> list[NDArray[np.float32]]:
        feed = network_inputs([encoded for *_, encoded in batch], self._vocabulary)
        tags, edits, opens, arcs, dependents, governors = self._networks.tagger.run(**feed)
        finite = np.isfinite(arcs).all(axis=(1, 2))
        heads = arcs.argmax(axis=2)
        trees = []
        for row, (_, words, _) in enumerate(batch):
            size = len(words) + 1
            tree = heads[row, 1:size].tolist()
            if finite[row] and not is_tree(tree):
                heads[row, 1:size] = tree = best_tree(arcs[row, :size, :size])
            trees.append(tree)
        chosen = governors[np.arange(len(batch))[:, None], heads]
        (relations,) = self._networks.labeller.run(dependents=dependents, heads=chosen)

        for row, ((sentence, words, _), tree) in enumerate(zip(batch, trees, strict=True)):
            if not finite[row]:
                error = ArduoError(Reason.NON_FINITE, "the parser gave NaN or infinity").item()
                text, start, end = sentence.text, sentence.start, sentence.end
                sentence.CopyFrom(Sentence(text=text, start=start, end=end, error=error))
                continue
            own = slice(1, len(words) + 1)
            found = [self._tags[tag] for tag in tags[row, own].tolist()]
            sentence.upos[:], sentence.xpos[:], sentence.feats[:] = zip(*found, strict=True)
            sentence.lemmas[:] = self._lemmatise(words, found, edits[row, own])
            sentence.heads[:] = tree
            deprels = [self._deprels[relation] for relation in relations[row, own].tolist()]
            deprels[tree.index(0)] = "root"
            sentence.deprels[:] = deprels
        return [opens[row, 1 : len(words) + 1, 0] for row, (_, words, _) in enumerate(batch)]


def network_inputs(
    batch: Sequence[Encoded], vocabulary: Vocabulary
) -> dict[str, NDArray[np.generic]]:
    ids, shapes, firsts, lasts = zip(*batch, strict=True)
    lengths = list(map(len, ids))
    starts = np.cumsum([0, *lengths[:-1]])[:, None]
    return {
        "vectors": vocabulary.vectors(np.array(list(chain(*ids)))),
        "shapes": np.array(list(chain(*shapes)), np.int64),
        "firsts": padded(firsts) + starts,
        "lasts": padded(lasts) + starts,
        **layout(lengths),
    }
