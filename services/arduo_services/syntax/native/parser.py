"""Arduo's own parser: a small segmenter, then one pass of a tagger over each sentence."""

import gzip
import json
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.arrays import Distinct, Indices, Mask, distinct
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import MAX_SENTENCE_WORDS
from arduo_api.v1.common_pb2 import Model
from arduo_api.v1.tree_pb2 import LabelSet, Sentence, Tag
from arduo_services.inference.session import Session
from arduo_services.inference.vocabulary import TOKENIZER_FILE, VECTORS_FILE, Vocabulary
from arduo_services.lexicon.spelling import plain
from arduo_services.runtime.models import MANIFEST, StoredModel
from arduo_services.syntax.backend import Token, within_limit
from arduo_services.syntax.blocks import LIST_MARKER, Block
from arduo_services.syntax.native.lemmas import Edit, Lemmatiser
from arduo_services.syntax.native.segmenter import Expansions, Segmenter, Tokens
from arduo_services.syntax.native.tagger import (
    Analysis,
    Network,
    RecurrentNetwork,
    Tagger,
    TransformerNetwork,
)
from arduo_services.syntax.native.word_inputs import WordInputs

SEGMENTER_FILE = "segmenter.onnx"
TAGGER_FILE = "tagger.onnx"
LABELLER_FILE = "labeller.onnx"
TABLES_FILE = "tables.json.gz"
EMBEDDER_FILE = "embedder.onnx"
DICTIONARY_FILE = "dictionary.npy"
"""Only a recurrent tagger has these last two."""


class Boundaries(NamedTuple):
    """When a sentence ends, in log-odds.

    The segmenter cuts where it is `sure`. The tagger, which reads much more deeply, then votes
    with `weight` on each other place, and a sentence that it cuts is parsed again in parts.
    """

    sure: float
    weight: float
    likely: float


class NativeParser:
    device = "cpu"

    def __init__(self, stored: StoredModel) -> None:
        self._stored = stored
        self.language: str = stored.settings["language"]
        self.boundaries = Boundaries(**stored.settings["boundaries"])
        tables = json.loads(gzip.decompress(stored.file(TABLES_FILE).read_bytes()))
        self._tags = list(map(tuple, tables["tags"]))
        self._tag_columns = np.array(self._tags, object).T
        self._deprels = np.array([*tables["deprels"], "root"], object)
        self._edits = [Edit(*edit) for edit in tables["edits"]]
        vocabulary = Vocabulary(stored.file(TOKENIZER_FILE), stored.file(VECTORS_FILE))
        expansions = Expansions(tables["multiword"], tables["multiword_endings"])
        self._segment = Segmenter(Session(stored.file(SEGMENTER_FILE)), vocabulary, expansions)
        recurrent = EMBEDDER_FILE in stored.manifest["files"]  # and so with 7-bit weights
        tagger = Session(stored.file(TAGGER_FILE), fast_kernel=recurrent)
        self._sessions = tagger, Session(stored.file(LABELLER_FILE))
        self._network: Network = TransformerNetwork(vocabulary)
        is_listed: Callable[[str], bool] = bool
        if recurrent:
            dictionary = np.load(stored.file(DICTIONARY_FILE))
            inputs = WordInputs(vocabulary, tables["common_words"], dictionary)
            self._network = RecurrentNetwork(Session(stored.file(EMBEDDER_FILE)), inputs)
            is_listed = inputs.is_listed
        self._lemmatise = Lemmatiser(self._tags, self._edits, tables["lemmas"], is_listed)

    def model(self) -> Model:
        return self._stored.message()

    def files(self) -> dict[str, Path]:
        if self._stored.bundled:
            return {}
        listed = {name: self._stored.file(name) for name in self._stored.manifest["files"]}
        return {MANIFEST: self._stored.folder / MANIFEST, **listed}

    def source(self) -> StoredModel:
        return self._stored

    def labels(self) -> LabelSet:
        tags = [Tag(upos=upos, xpos=xpos, feats=feats) for upos, xpos, feats in self._tags]
        return LabelSet(tags=tags, deprels=sorted(self._deprels))

    def parse(self, blocks: Sequence[Block], split: bool) -> list[list[Sentence]]:
        tokens = self._segment([block.text for block in blocks])
        stops = _allowed_stops(tokens, blocks, split)
        ends = stops > self.boundaries.sure
        ends |= np.append(tokens.blocks[1:] != tokens.blocks[:-1], True)
        overlong = _cut_at_limit(tokens, ends)

        forms, codes = distinct(tokens.words)
        words = Distinct(list(map(plain, forms)), codes)
        tagger = Tagger(self._network, *self._sessions, words, len(self._edits))
        drafts = tokens.first_words[_first_tokens(ends)]
        tagger.analyse(drafts[:-1], np.diff(drafts))

        _, weight, likely = self.boundaries
        opens = tagger.analysis.opens[tokens.first_words[1:-1]]
        missed = np.append(weight * opens + (1 - weight) * stops[:-1] > likely, False)
        missed &= ~ends & ~overlong
        firsts = _first_tokens(ends | missed)
        if missed.any():
            parts = tokens.first_words[firsts]
            changed = missed[firsts[1:] - 1] | missed[firsts[:-1] - 1]
            tagger.analyse(parts[:-1][changed], np.diff(parts)[changed])
        columns = self._columns(words, tagger.analysis)
        return _sentences(blocks, tokens, firsts, overlong, columns, tagger.analysis.failed)

    def _columns(self, words: Distinct[str], analysis: Analysis) -> dict[str, list[Any]]:
        """Those of `Sentence` that the tagger decides, for all words."""
        upos, xpos, feats = self._tag_columns[:, analysis.tags].tolist()
        relations = np.where(analysis.heads == 0, len(self._deprels) - 1, analysis.relations)
        return {
            "lemmas": self._lemmatise(words, analysis.tags, analysis.edits),
            "upos": upos,
            "xpos": xpos,
            "feats": feats,
            "heads": analysis.heads.tolist(),
            "deprels": self._deprels[relations].tolist(),
        }


def _first_tokens(ends: Mask) -> Indices:
    """Of the sentences that end at the marked tokens, and then the number of tokens."""
    return np.append(0, np.flatnonzero(ends) + 1)


def _allowed_stops(tokens: Tokens, blocks: Sequence[Block], split: bool) -> NDArray[np.float32]:
    """The segmenter's odds, but that no sentence ends within a list's marker or right after it."""
    if not split:
        return np.full_like(tokens.stops, -np.inf)
    markers = (LIST_MARKER.match(block.text) for block in blocks)
    marker_ends = tokens.block_starts[:-1] + [marker.end() if marker else 0 for marker in markers]
    return np.where(tokens.ends <= marker_ends[tokens.blocks], -np.inf, tokens.stops)


def _cut_at_limit(tokens: Tokens, ends: Mask) -> Mask:
    """Adds to `ends` within each sentence that is too long, and gives the tokens of those."""
    overlong = np.zeros(len(ends), bool)
    firsts = _first_tokens(ends)
    for sentence in np.flatnonzero(np.diff(tokens.first_words[firsts]) > MAX_SENTENCE_WORDS):
        first, stop = firsts[sentence : sentence + 2].tolist()
        overlong[first:stop] = True
        bounds = pairwise(tokens.first_words[first : stop + 1].tolist())
        for part in within_limit([Token(0, 0, tokens.words[a:b]) for a, b in bounds]):
            first += len(part)
            ends[first - 1] = True
    return overlong


def _sentences(
    blocks: Sequence[Block],
    tokens: Tokens,
    firsts: Indices,
    overlong: Mask,
    columns: dict[str, list[Any]],
    failed: Mask,
) -> list[list[Sentence]]:
    """The messages, by block. `firsts` are the sentences' first tokens."""
    sizes = np.diff(tokens.first_words)
    # From offsets in the joined blocks to offsets in each block's document.
    shifts = ([block.start for block in blocks] - tokens.block_starts[:-1])[tokens.blocks]
    columns = columns | {
        "forms": tokens.words,
        "starts": (tokens.word_starts + shifts.repeat(sizes)).tolist(),
        "ends": (tokens.word_ends + shifts.repeat(sizes)).tolist(),
    }
    opening, first_words = firsts[:-1], tokens.first_words[firsts]
    parsed: list[list[Sentence]] = [[] for _ in blocks]
    sentences = []
    for block, start, end, shift, cut, (first, stop) in zip(
        tokens.blocks[opening].tolist(),
        tokens.starts[opening].tolist(),
        tokens.ends[firsts[1:] - 1].tolist(),
        shifts[opening].tolist(),
        overlong[opening].tolist(),
        pairwise(first_words.tolist()),
        strict=True,
    ):
        own: dict[str, Any] = {name: values[first:stop] for name, values in columns.items()}
        sentence = Sentence(
            text=tokens.text[start:end],
            start=start + shift,
            end=end + shift,
            split_at_limit=cut,
            **own,
        )
        sentences.append(sentence)
        parsed[block].append(sentence)

    multiword = np.flatnonzero(sizes > 1)
    holders = firsts.searchsorted(multiword, "right") - 1
    for token, holder in zip(multiword.tolist(), holders.tolist(), strict=True):
        before = int(tokens.first_words[token] - first_words[holder])
        form = tokens.text[tokens.starts[token] : tokens.ends[token]]
        sentences[holder].multiword_tokens.add(
            first=before + 1, last=before + int(sizes[token]), form=form
        )
    for source, found in zip(blocks, parsed, strict=True):
        if source.cut_before:
            found[0].split_at_limit = True
        if source.cut_after:
            found[-1].split_at_limit = True
    for index in np.flatnonzero(failed[first_words[:-1]]):
        _fail(sentences[index])
    return parsed


def _fail(sentence: Sentence) -> None:
    error = ArduoError(Reason.NON_FINITE, "the parser gave NaN or infinity").item()
    text, start, end = sentence.text, sentence.start, sentence.end
    sentence.CopyFrom(Sentence(text=text, start=start, end=end, error=error))
