"""From a treebank and a pretrained encoder to a folder that `--parser` takes."""

import gzip
import json
import logging
import random
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from arduo_api.limits import MAX_SENTENCE_WORDS
from arduo_services.inference.vocabulary import TOKENIZER_FILE, VECTORS_FILE
from arduo_services.lexicon.spelling import plain
from arduo_services.runtime.models import StoredModel, write_model
from arduo_services.syntax.blocks import Block
from arduo_services.syntax.native import parser as native
from arduo_services.syntax.parser_training import export
from arduo_services.syntax.parser_training.segmenter import Segmenter, train_segmenter
from arduo_services.syntax.parser_training.tagger import Tagger, train_tagger
from arduo_services.syntax.parser_training.treebank import (
    Labels,
    Paragraph,
    tables,
    tags_of,
    text_of,
)
from arduo_services.training.hub import for_training, load_pretrained, write_vocabulary
from arduo_services.training.loop import Schedule
from arduo_services.training.source import Source

log = logging.getLogger(__name__)

_CALIBRATION_SENTENCES = 600
_HEAD_RATE = 1.5e-3
_FINAL_EPOCHS = 3
_SEGMENTER_EPOCHS = 26


@dataclass(frozen=True)
class Plan:
    language: str
    encoder: str
    layers: int | None
    epochs: int
    rate: float


class Corpus(NamedTuple):
    train: Sequence[Paragraph]
    dev: Sequence[Paragraph]
    taught: Sequence[Paragraph] = ()
    """A teacher's trees. The tagger learns from these too, and then briefly from `train` alone."""
    lemmas: Mapping[str, str] = {}
    """By `lexicon_key`, for irregular words that the treebank lacks."""


def train_parser(
    corpus: Corpus, plan: Plan, work: Path, output: Path, about: Mapping[str, Any]
) -> StoredModel:
    """`work` holds the checkpoints: run again with the same one to resume."""
    train, dev, taught, lemmas = corpus
    sentences = [sentence for paragraph in train for sentence in paragraph]
    labels = Labels.of([*sentences, *chain(*taught)])
    torch.manual_seed(0)
    pretrained = load_pretrained(Source(plan.encoder), plan.layers)
    vocabulary = write_vocabulary(pretrained, work, np.int8)
    pretrained.model.set_input_embeddings(None)  # the vocabulary's stand in their place
    tagger = Tagger(for_training(pretrained.model), vocabulary, labels)
    rates = plan.rate, _HEAD_RATE
    train_tagger(
        tagger, labels, [*train, *taught], dev, Schedule(plan.epochs), rates, work / "tagger.pt"
    )
    if taught:
        rates = plan.rate / 4, _HEAD_RATE / 4
        train_tagger(tagger, labels, train, dev, Schedule(_FINAL_EPOCHS), rates, work / "final.pt")
    torch.manual_seed(0)
    segmenter = Segmenter(vocabulary)
    train_segmenter(segmenter, train, dev, Schedule(_SEGMENTER_EPOCHS), work / "segmenter.pt")

    sample = random.Random(0).sample(sentences, min(len(sentences), _CALIBRATION_SENTENCES))
    calibration = [list(map(plain, sentence.forms[:MAX_SENTENCE_WORDS])) for sentence in sample]
    looked_up = json.dumps(tables(sentences, labels, lemmas), sort_keys=True).encode()
    files: dict[str, bytes | Path] = {
        TOKENIZER_FILE: work / TOKENIZER_FILE,
        VECTORS_FILE: work / VECTORS_FILE,
        native.TABLES_FILE: gzip.compress(looked_up, mtime=0),
        native.SEGMENTER_FILE: export.segmenter_graph(segmenter),
        native.TAGGER_FILE: export.tagger_graph(tagger, labels, tags_of(sentences), calibration),
        native.LABELLER_FILE: export.labeller_graph(tagger, labels),
    }

    def write(folder: Path, boundaries: native.Boundaries) -> StoredModel:
        settings = {"language": plan.language, "boundaries": boundaries._asdict()}
        return write_model(folder, "parser", settings, files, about)

    with tempfile.TemporaryDirectory(dir=work) as scratch:
        draft = native.NativeParser(write(Path(scratch, "draft"), native.Boundaries(0, 0.5, 0)))
        return write(output, _best_boundaries(draft, dev))


def _best_boundaries(parser: native.NativeParser, dev: Sequence[Paragraph]) -> native.Boundaries:
    """The setting that finds the sentences of `dev` best, by F1."""
    blocks = [Block(paragraph[0].start, text_of(paragraph)) for paragraph in dev]
    gold = {(n, s.start, s.end) for n, paragraph in enumerate(dev) for s in paragraph}

    def f1(boundaries: native.Boundaries) -> float:
        parser.boundaries = boundaries
        parsed = parser.parse(blocks, split=True)
        found = {(n, s.start, s.end) for n, sentences in enumerate(parsed) for s in sentences}
        score = 2 * len(found & gold) / (len(found) + len(gold))
        log.info("%s: %.4f", boundaries, score)
        return score

    return max(map(native.Boundaries._make, product((1.0, 3.0), (0.5, 0.75), (-1.0, 0.0))), key=f1)
