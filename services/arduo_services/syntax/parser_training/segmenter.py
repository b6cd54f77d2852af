"""Trains the network that says, for each atom, whether a token or a sentence ends there."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from arduo_api.limits import batched
from arduo_api.trees import tokens
from arduo_services.inference.vocabulary import Vocabulary
from arduo_services.syntax.native.atoms import (
    ATOM_SHAPES,
    DILATIONS,
    GAP,
    Atomiser,
    atom_vectors,
    in_a_row,
)
from arduo_services.syntax.parser_training.treebank import Paragraph, text_of
from arduo_services.training.loop import FastDropout, Schedule, fit

_WIDTH = 96
_BATCH_ATOMS = 1500
_IGNORED = -1

_Rows = NDArray[np.int64]
"""[atoms, 6]: the atom's features, then whether it ends a token, a sentence, a multiword token."""


class Segmenter(nn.Module):
    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.norm = nn.LayerNorm(vocabulary.width)
        self.project = nn.Linear(vocabulary.width, _WIDTH)
        self.shapes = nn.Embedding(ATOM_SHAPES, _WIDTH)
        self.convolutions = nn.ModuleList(
            nn.Conv1d(_WIDTH, _WIDTH, 3, padding=step, dilation=step) for step in DILATIONS
        )
        self.decide = nn.Linear(_WIDTH, 3)
        self.dropout = FastDropout(0.15)

    def forward(self, features: NDArray[np.int64]) -> Tensor:
        shapes = torch.from_numpy(features[:, 2])
        vectors = self.norm(torch.from_numpy(atom_vectors(features, self.vocabulary)))
        present = shapes > 0
        hidden = (self.project(self.dropout(vectors)) + self.shapes(shapes)).T * present
        for convolution in self.convolutions:
            hidden = hidden + convolution(self.dropout(hidden)).relu() * present
        scores: Tensor = self.decide(hidden.T)
        return scores


def train_segmenter(
    segmenter: Segmenter,
    train: Sequence[Paragraph],
    dev: Sequence[Paragraph],
    schedule: Schedule,
    checkpoint: Path,
) -> None:
    """Keeps the epoch with the fewest wrong decisions on `dev`."""
    atomise = Atomiser(segmenter.vocabulary)
    examples = [_rows(paragraph, atomise) for paragraph in train]
    held_out = _joined([_rows(paragraph, atomise) for paragraph in dev])

    def batches(chance: random.Random) -> list[_Rows]:
        noise = np.random.default_rng(chance.getrandbits(32))
        varied = [part for rows in examples for part in _cut_up(rows, chance)]
        chance.shuffle(varied)
        found = list(map(_joined, batched(varied, _BATCH_ATOMS, lambda rows: len(rows) + GAP)))
        for rows in found:
            rows[noise.random(len(rows)) < 0.05, :2] = segmenter.vocabulary.unknown
        return found

    def loss(rows: _Rows) -> Tensor:
        gold = torch.from_numpy(rows[:, 3:])
        asked = gold != _IGNORED
        scores = segmenter(rows[:, :3])[asked].float()
        total = binary_cross_entropy_with_logits(scores, gold[asked].float(), reduction="sum")
        return total / _BATCH_ATOMS

    def accuracy() -> float:
        gold = torch.from_numpy(held_out[:, 3:])
        right = (segmenter(held_out[:, :3]) > 0) == gold
        return float(right[gold != _IGNORED].float().mean())

    groups = [{"params": list(segmenter.parameters()), "lr": 3e-3}]
    for _ in fit(segmenter, groups, batches, loss, accuracy, schedule, checkpoint):
        pass


def _rows(paragraph: Paragraph, atomise: Atomiser) -> _Rows:
    base = paragraph[0].start
    atoms = atomise(text_of(paragraph))
    written = [(s.ends[t.stop - 1] - base, t.stop - t.first) for s in paragraph for t in tokens(s)]
    closes = np.isin(atoms.ends, [end for end, _ in written])
    stops = np.isin(atoms.ends, [sentence.end - base for sentence in paragraph])
    several = np.isin(atoms.ends, [end for end, words in written if words > 1])
    gold = np.stack([closes, stops, several], axis=1).astype(np.int64)
    gold[atoms.spaced, 0] = gold[~closes, 1:] = gold[-1, 1] = _IGNORED
    return np.concatenate([atoms.features, gold], axis=1)


def _cut_up(rows: _Rows, chance: random.Random) -> list[_Rows]:
    """Cuts a paragraph between some sentences: users' texts start and end anywhere."""
    cuts = [end + 1 for end in np.flatnonzero(rows[:, 4] == 1) if chance.random() < 0.15]
    parts = np.split(rows.copy(), cuts)
    for part in parts:
        part[-1, 4] = _IGNORED
    return parts


def _joined(blocks: Sequence[_Rows]) -> _Rows:
    features = in_a_row([rows[:, :3] for rows in blocks])
    return np.concatenate([features, in_a_row([rows[:, 3:] for rows in blocks], _IGNORED)], axis=1)
