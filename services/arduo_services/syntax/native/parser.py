"""Arduo's own parser: a small segmenter, then one transformer pass over each sentence."""

import gzip
import json
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.v1.common_pb2 import Model
from arduo_api.v1.tree_pb2 import LabelSet, Sentence, Tag
from arduo_services.inference.session import Session
from arduo_services.inference.vocabulary import TOKENIZER_FILE, VECTORS_FILE, Vocabulary
from arduo_services.runtime.models import StoredModel
from arduo_services.syntax.backend import Token, untagged, within_limit
from arduo_services.syntax.blocks import LIST_MARKER, Block
from arduo_services.syntax.native.lemmas import Edit, Lemmatiser
from arduo_services.syntax.native.segmenter import Expansions, Segmenter
from arduo_services.syntax.native.tagger import Networks, Tagger

SEGMENTER_FILE = "segmenter.onnx"
TAGGER_FILE = "tagger.onnx"
LABELLER_FILE = "labeller.onnx"
TABLES_FILE = "tables.json.gz"


class Boundaries(NamedTuple):
    """When a sentence ends, in log-odds.

    The segmenter cuts where it is `sure`. The tagger, which reads much more deeply, then votes
    with `weight` on each other place, and a sentence that it cuts is parsed again in parts.
    """

    sure: float
    weight: float
    likely: float


class _Draft(NamedTuple):
    block: int
    tokens: Sequence[Token]
    stops: NDArray[np.float32]
    sentence: Sentence


class NativeParser:
    device = "cpu"

    def __init__(self, stored: StoredModel) -> None:
        self._stored = stored
        self.language: str = stored.settings["language"]
        self.boundaries = Boundaries(**stored.settings["boundaries"])
        tables = json.loads(gzip.decompress(stored.file(TABLES_FILE).read_bytes()))
        self._tags, self._deprels = list(map(tuple, tables["tags"])), tables["deprels"]
        vocabulary = Vocabulary(stored.file(TOKENIZER_FILE), stored.file(VECTORS_FILE))
        expansions = Expansions(tables["multiword"], tables["multiword_endings"])
        self._segment = Segmenter(Session(stored.file(SEGMENTER_FILE)), vocabulary, expansions)
        self._tag = Tagger(
            Networks(Session(stored.file(TAGGER_FILE)), Session(stored.file(LABELLER_FILE))),
            vocabulary,
            self._tags,
            self._deprels,
            Lemmatiser([Edit(*edit) for edit in tables["edits"]], tables["lemmas"]),
        )

    def model(self) -> Model:
        return self._stored.message()

    def labels(self) -> LabelSet:
        tags = [Tag(upos=upos, xpos=xpos, feats=feats) for upos, xpos, feats in self._tags]
        return LabelSet(tags=tags, deprels=sorted([*self._deprels, "root"]))

    def parse(self, blocks: Sequence[Block], split: bool) -> list[list[Sentence]]:
        drafts: list[_Draft] = []
        for index, (tokens, stops) in enumerate(self._segment([block.text for block in blocks])):
            if not split:
                stops[:] = -np.inf
            elif marker := LIST_MARKER.match(blocks[index].text):
                stops[: sum(token.end <= marker.end() for token in tokens[:4])] = -np.inf
            drafts += _drafts(blocks, index, tokens, stops, stops > self.boundaries.sure)

        done: list[_Draft] = []
        again: list[_Draft] = []
        for draft, opens in zip(drafts, self._tag([d.sentence for d in drafts]), strict=True):
            ends = self._missed_ends(draft, opens)
            if ends.any():
                again += _drafts(blocks, draft.block, draft.tokens, draft.stops, ends)
            else:
                done.append(draft)
        self._tag([draft.sentence for draft in again])

        parsed: list[list[Sentence]] = [[] for _ in blocks]
        for draft in sorted(done + again, key=lambda draft: draft.tokens[0].start):
            parsed[draft.block].append(draft.sentence)
        return parsed

    def _missed_ends(self, draft: _Draft, opens: NDArray[np.float32]) -> NDArray[np.bool_]:
        if draft.sentence.split_at_limit:
            return np.zeros(0, bool)
        if len(opens) > len(draft.tokens):
            opens = opens[[0, *accumulate(len(token.words) for token in draft.tokens[:-1])]]
        _, weight, likely = self.boundaries
        ends: NDArray[np.bool_] = weight * opens[1:] + (1 - weight) * draft.stops[:-1] > likely
        return ends


def _drafts(
    blocks: Sequence[Block],
    index: int,
    tokens: Sequence[Token],
    stops: NDArray[np.float32],
    ends: NDArray[np.bool_],
) -> Iterator[_Draft]:
    """The sentences that end after the tokens marked in `ends`."""
    cuts = (np.flatnonzero(ends[: len(tokens) - 1]) + 1).tolist()
    for first, stop in pairwise([0, *cuts, len(tokens)]):
        parts = list(within_limit(tokens[first:stop]))
        for part in parts:
            sentence = untagged(blocks[index], part, len(parts) > 1)
            yield _Draft(index, part, stops[first : first + len(part)], sentence)
            first += len(part)
