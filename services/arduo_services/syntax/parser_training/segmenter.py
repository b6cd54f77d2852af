"""Trains the network that says, for each atom, whether a token or a sentence ends there."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from arduo_api.arrays import Indices
from arduo_api.limits import batched
from arduo_api.trees import tokens
from arduo_services.inference.vocabulary import Vocabulary
from arduo_services.syntax.native.atoms import ATOM_SHAPES, DILATIONS, GAP, Atomiser, atom_vectors
from arduo_services.syntax.parser_training.treebank import Paragraph, text_of
from arduo_services.training.loop import FastDropout, Schedule, fit

_WIDTH = 80
_BATCH_ATOMS = 2048
_IGNORED = -1
_ENDS_TOKEN, _ENDS_SENTENCE, _ENDS_MULTIWORD = 3, 4, 5
"""Columns of an example, which is [atoms, 6] and starts with the atoms' features."""


class Segmented(NamedTuple):
    """A paragraph, and the offsets at which its parts end."""

    text: str
    token_ends: Sequence[int]
    sentence_ends: Sequence[int]
    multiword_ends: Sequence[int]

    @classmethod
    def of(cls, paragraph: Paragraph) -> "Segmented":
        token_ends, sentence_ends, multiword_ends = [], [], []
        start = 0
        for sentence in paragraph:
            ends = [end - sentence.start + start for end in sentence.ends[:]]
            for token in tokens(sentence):
                token_ends.append(ends[token.stop - 1])
                if token.stop - token.first > 1:
                    multiword_ends.append(token_ends[-1])
            sentence_ends.append(start + len(sentence.text))
            start = sentence_ends[-1] + 1
        return cls(text_of(paragraph), token_ends, sentence_ends, multiword_ends)


class Segmenter(nn.Module):
    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.norm = nn.LayerNorm(vocabulary.width, elementwise_affine=False)
        self.project = nn.Linear(vocabulary.width, _WIDTH)
        self.shapes = nn.Embedding(ATOM_SHAPES, _WIDTH)
        self.convolutions = nn.ModuleList(nn.Linear(3 * _WIDTH, _WIDTH) for _ in DILATIONS)
        """Each reads an atom and the two at its dilation: as a matrix product, it trains fastest."""
        self.decide = nn.Linear(_WIDTH, 3)
        self.dropout = FastDropout(0.1)

    def forward(self, features: Indices) -> Tensor:
        shapes = torch.from_numpy(features[:, 2])
        vectors = self.norm(torch.from_numpy(atom_vectors(features, self.vocabulary)))
        present = (shapes > 0)[:, None]
        hidden = (self.project(vectors) + self.shapes(shapes)) * present
        for step, convolution in zip(DILATIONS, self.convolutions, strict=True):
            wide = nn.functional.pad(self.dropout(hidden), (0, 0, step, step))
            window = torch.cat([wide[: -2 * step], wide[step:-step], wide[2 * step :]], dim=1)
            hidden = hidden + convolution(window).relu() * present
        scores: Tensor = self.decide(hidden)
        return scores


def train_segmenter(
    segmenter: Segmenter,
    train: Sequence[Segmented],
    dev: Sequence[Segmented],
    schedule: Schedule,
    checkpoint: Path,
) -> None:
    """Keeps the epoch with the fewest wrong decisions on `dev`."""
    atomise = Atomiser(segmenter.vocabulary)
    examples = [_example(paragraph, atomise) for paragraph in train]
    held_out = _joined([_example(paragraph, atomise) for paragraph in dev])

    def batches(chance: random.Random) -> list[Indices]:
        noise = np.random.default_rng(chance.getrandbits(32))
        varied = [part for example in examples for part in _cut_up(example, chance)]
        chance.shuffle(varied)
        found = list(map(_joined, batched(varied, _BATCH_ATOMS, lambda part: len(part) + GAP)))
        for rows in found:
            rows[noise.random(len(rows)) < 0.04, :2] = segmenter.vocabulary.unknown
        return found

    def loss(rows: Indices) -> Tensor:
        gold = torch.from_numpy(rows[:, _ENDS_TOKEN:])
        asked = gold != _IGNORED
        scores = segmenter(rows[:, :_ENDS_TOKEN])[asked].float()
        total = binary_cross_entropy_with_logits(scores, gold[asked].float(), reduction="sum")
        return total / _BATCH_ATOMS

    def accuracy() -> float:
        gold = torch.from_numpy(held_out[:, _ENDS_TOKEN:])
        right = (segmenter(held_out[:, :_ENDS_TOKEN]) > 0) == gold
        return float(right[gold != _IGNORED].float().mean())

    groups = [{"params": list(segmenter.parameters()), "lr": 3e-3}]
    for _ in fit(segmenter, groups, batches, loss, accuracy, schedule, checkpoint):
        pass


def _example(paragraph: Segmented, atomise: Atomiser) -> Indices:
    atoms = atomise(paragraph.text)
    ends = atoms.ends.tolist()
    answers = [
        list(map(set(own).__contains__, ends))
        for own in (paragraph.token_ends, paragraph.sentence_ends, paragraph.multiword_ends)
    ]
    rows = np.hstack([atoms.features, np.transpose(answers)])
    rows[rows[:, _ENDS_TOKEN] == 0, _ENDS_SENTENCE:] = _IGNORED
    rows[atoms.closed, _ENDS_TOKEN] = _IGNORED
    rows[-1, _ENDS_SENTENCE] = _IGNORED
    return rows


def _cut_up(example: Indices, chance: random.Random) -> list[Indices]:
    """Cuts a paragraph between some sentences: users' texts start and end anywhere."""
    ends = np.flatnonzero(example[:, _ENDS_SENTENCE] == 1)
    parts = np.split(example.copy(), [end + 1 for end in ends if chance.random() < 0.15])
    for part in parts:
        part[-1, _ENDS_SENTENCE] = _IGNORED
    return parts


def _joined(examples: Sequence[Indices]) -> Indices:
    """One sequence, with `GAP` empty places after each example."""
    gap = np.tile([0, 0, 0, _IGNORED, _IGNORED, _IGNORED], (GAP, 1))
    return np.concatenate([part for example in examples for part in (example, gap)])
