"""From a treebank and a pretrained encoder to a folder that `--parser` takes."""

import gzip
import io
import json
import logging
import random
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from arduo_api.limits import MAX_SENTENCE_WORDS
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.inference.vocabulary import TOKENIZER_FILE, VECTORS_FILE, Vocabulary
from arduo_services.lexicon.spelling import plain
from arduo_services.runtime.models import StoredModel, write_model
from arduo_services.syntax.blocks import Block
from arduo_services.syntax.native import parser as native
from arduo_services.syntax.native.word_inputs import WordInputs, packed_dictionary
from arduo_services.syntax.parser_training import export
from arduo_services.syntax.parser_training.networks import (
    RecurrentTagger,
    Tagger,
    TransformerTagger,
)
from arduo_services.syntax.parser_training.segmenter import Segmented, Segmenter, train_segmenter
from arduo_services.syntax.parser_training.tagger import examples_of, train_tagger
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
from arduo_services.training.transformer import check_bert_family

log = logging.getLogger(__name__)

_CALIBRATION_SENTENCES = 200
_COMMON_WORDS = 4000
_GOLD_COPIES = 3
"""Beside a teacher's trees, the treebank's own count so many times."""
_FINAL_EPOCHS = 3


@dataclass(frozen=True)
class Plan:
    language: str
    encoder: str
    layers: int | None
    epochs: int
    rate: float
    recurrent: bool = False
    """Train BiLSTMs on the encoder's subword vectors, rather than fine-tune the encoder."""
    segmenter_epochs: int = 26


class Corpus(NamedTuple):
    train: Sequence[Paragraph]
    dev: Sequence[Paragraph]
    taught: Sequence[Paragraph] = ()
    """A teacher's trees. The tagger learns from these too, and then briefly from `train` alone."""
    last: Sequence[Paragraph] = ()
    """More trees for that last stage."""
    segmented: Sequence[Segmented] = ()
    """More for the segmenter to learn from."""
    lemmas: Mapping[str, str] = {}
    """By `lexicon_key`, for irregular words that the treebank lacks."""
    word_classes: Mapping[str, int] = {}
    """What a dictionary says of each lower-case word, for a recurrent tagger."""


def train_parser(
    corpus: Corpus, plan: Plan, work: Path, output: Path, about: Mapping[str, Any]
) -> StoredModel:
    """`work` holds the checkpoints: run again with the same one to resume."""
    sentences = list(chain(*corpus.train))
    labels = Labels.of(sentences)
    looked_up = tables(sentences, labels, corpus.lemmas)
    torch.manual_seed(0)
    pretrained = load_pretrained(Source(plan.encoder), plan.layers)
    check_bert_family(pretrained.model.config, plan.encoder)
    vocabulary = write_vocabulary(pretrained, work, np.int8)
    files: dict[str, bytes | Path] = {name: work / name for name in (TOKENIZER_FILE, VECTORS_FILE)}

    tags, calibration = tags_of(sentences), _calibration(sentences)
    tagger: Tagger
    if plan.recurrent:
        common = looked_up["common_words"] = _common_words([*corpus.train, *corpus.taught])
        dictionary = packed_dictionary(dict(corpus.word_classes))
        tagger = RecurrentTagger(WordInputs(vocabulary, common, dictionary), labels)
        _train_tagger(tagger, labels, corpus, plan, work)
        np.save(saved := io.BytesIO(), dictionary)
        files[native.DICTIONARY_FILE] = saved.getvalue()
        files[native.EMBEDDER_FILE] = export.embedder_graph(tagger)
        files[native.TAGGER_FILE] = export.recurrent_graph(tagger, labels, tags, calibration)
    else:
        pretrained.model.set_input_embeddings(None)  # the vocabulary's stand in their place
        tagger = TransformerTagger(for_training(pretrained.model), vocabulary, labels)
        _train_tagger(tagger, labels, corpus, plan, work)
        files[native.TAGGER_FILE] = export.transformer_graph(tagger, labels, tags, calibration)
    files[native.LABELLER_FILE] = export.labeller_graph(tagger, labels)
    files[native.SEGMENTER_FILE] = export.segmenter_graph(
        _segmenter(vocabulary, corpus, plan, work)
    )
    files[native.TABLES_FILE] = gzip.compress(
        json.dumps(looked_up, sort_keys=True).encode(), mtime=0
    )

    def write(folder: Path, boundaries: native.Boundaries) -> StoredModel:
        settings = {"language": plan.language, "boundaries": boundaries._asdict()}
        return write_model(folder, "parser", settings, files, about)

    if not plan.recurrent:  # trying each setting would take a transformer many minutes
        return write(output, native.Boundaries(sure=3.0, weight=0.5, likely=-1.0))
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        draft = native.NativeParser(write(Path(scratch, "draft"), native.Boundaries(0, 0.5, 0)))
        return write(output, _best_boundaries(draft, corpus.dev))


def _train_tagger(tagger: Tagger, labels: Labels, corpus: Corpus, plan: Plan, work: Path) -> None:
    gold, dev = examples_of(corpus.train, labels), examples_of(corpus.dev, labels)
    train = gold * _GOLD_COPIES + examples_of(corpus.taught, labels) if corpus.taught else gold
    train_tagger(tagger, train, dev, Schedule(plan.epochs), plan.rate, work / "tagger.pt")
    if corpus.taught:
        train = gold + examples_of(corpus.last, labels)
        train_tagger(tagger, train, dev, Schedule(_FINAL_EPOCHS), plan.rate / 10, work / "final.pt")


def _segmenter(vocabulary: Vocabulary, corpus: Corpus, plan: Plan, work: Path) -> Segmenter:
    torch.manual_seed(0)
    segmenter = Segmenter(vocabulary)
    train = [*map(Segmented.of, corpus.train), *corpus.segmented]
    dev = list(map(Segmented.of, corpus.dev))
    train_segmenter(segmenter, train, dev, Schedule(plan.segmenter_epochs), work / "segmenter.pt")
    return segmenter


def _common_words(paragraphs: Sequence[Paragraph]) -> list[str]:
    counts = Counter(form for sentence in chain(*paragraphs) for form in sentence.forms[:])
    lowered: Counter[str] = Counter()
    for form, count in counts.items():
        lowered[plain(form).lower()] += count
    return [word for word, _ in lowered.most_common(_COMMON_WORDS)]


def _calibration(sentences: Sequence[Sentence]) -> list[list[str]]:
    sample = random.Random(0).sample(sentences, min(len(sentences), _CALIBRATION_SENTENCES))
    return [list(map(plain, sentence.forms[:MAX_SENTENCE_WORDS])) for sentence in sample]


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
