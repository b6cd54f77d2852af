"""The taggers' networks. Each reads words in its own way, and all share the layers that decide."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from arduo_api.arrays import distinct
from arduo_services.inference.vocabulary import Vocabulary
from arduo_services.syntax.native.transformer_inputs import SHAPES, encode, padded
from arduo_services.syntax.native.word_inputs import ROOT, WordInputs
from arduo_services.syntax.parser_training.treebank import Labels
from arduo_services.training.loop import FastDropout

FARTHEST = 24
"""An arc's score has a bias for each distance up to this, either way, and one for the root."""
_HIDDEN_SHARE = 0.07
"""Of the words in training, so that a tagger learns to go by their context."""

Sentences = Sequence[Sequence[str]]


class Outputs(NamedTuple):
    """Each is [sentences, words, ...], with the root as word 0."""

    tags: Tensor
    arcs: Tensor
    """[sentences, dependent, head]."""
    as_dependent: Tensor
    as_head: Tensor


class Tagger(nn.Module):
    """Tags words, scores arcs, and notices a missed sentence boundary."""

    batch_words: int
    """How many words a step of training takes."""
    pads: bool
    """Whether the sentences of a batch may differ in length."""

    def __init__(
        self, width: int, labels: Labels, arc_width: int, relation_width: int, dropout: float
    ) -> None:
        super().__init__()
        self.tag_sizes = [
            len(labels.upos),
            len(labels.xpos),
            len(labels.feats),
            len(labels.edits),
            2,
        ]
        self.role_sizes = [arc_width, arc_width, relation_width, relation_width]
        self.tags = nn.Linear(width, sum(self.tag_sizes))
        self.roles = nn.Linear(width, sum(self.role_sizes))
        self.arc = nn.Linear(arc_width, arc_width)
        self.distances = nn.Linear(arc_width, 2 * FARTHEST + 2)
        self.relation = nn.Linear(2 * relation_width, len(labels.deprels))
        self.dropout, self.role_dropout = FastDropout(dropout), FastDropout(dropout)
        nn.init.zeros_(self.arc.weight)
        nn.init.zeros_(self.distances.weight)

    def read(self, sentences: Sentences) -> Tensor:
        """A vector for the root and for each word: [sentences, words, width]."""
        raise NotImplementedError

    def parameter_groups(self, rate: float) -> list[dict[str, Any]]:
        raise NotImplementedError

    def forward(self, sentences: Sentences) -> Outputs:
        words = self.dropout(self.read(sentences))
        roles = self.role_dropout(gelu(self.roles(words)))
        arc_dependent, arc_head, as_dependent, as_head = roles.split(self.role_sizes, dim=-1)

        places = torch.arange(words.shape[1])
        distance = (places - places[:, None]).clamp(-FARTHEST, FARTHEST) + FARTHEST
        distance[:, 0] = 2 * FARTHEST + 1
        arcs = (self.arc(arc_dependent) @ arc_head.transpose(1, 2)).float()
        arcs = arcs + self.distances(arc_dependent).gather(2, distance.expand_as(arcs))
        padding = places > torch.tensor([len(sentence) for sentence in sentences])[:, None]
        barred = padding[:, None] | (places == places[:, None])
        return Outputs(self.tags(words), arcs.masked_fill(barred, -1e4), as_dependent, as_head)

    def relations(self, outputs: Outputs, heads: Tensor) -> Tensor:
        """The scores of each word's relations to its given head."""
        dependent = outputs.as_dependent
        head = outputs.as_head[torch.arange(len(heads))[:, None], heads.clamp(min=0)]
        scores: Tensor = self.relation(torch.cat([dependent * head, (dependent - head).relu()], -1))
        return scores


class TransformerTagger(Tagger):
    """A fine-tuned encoder: accurate from a treebank alone, and slow."""

    batch_words = 640
    pads = True

    def __init__(self, encoder: Any, vocabulary: Vocabulary, labels: Labels) -> None:
        super().__init__(encoder.config.hidden_size, labels, 256, 192, dropout=0.15)
        self.vocabulary = vocabulary
        self.encoder = encoder
        self.shapes = nn.Embedding(SHAPES, vocabulary.width)
        nn.init.zeros_(self.shapes.weight)

    def read(self, sentences: Sentences) -> Tensor:
        batch = [encode(words, self.vocabulary) for words in sentences]
        ids = padded([item.ids for item in batch], -1)
        if self.training:
            special = np.isin(ids, [-1, self.vocabulary.opening, self.vocabulary.closing])
            hide = torch.rand(ids.shape).numpy() < _HIDDEN_SHARE
            ids[hide & ~special] = self.vocabulary.unknown
        shapes = torch.from_numpy(padded([item.shapes for item in batch]))
        hidden: Tensor = self.encoder(
            inputs_embeds=torch.from_numpy(self.vocabulary.vectors(ids)) + self.shapes(shapes),
            attention_mask=torch.from_numpy(ids >= 0),
        ).last_hidden_state
        rows = torch.arange(len(batch))[:, None]
        first = hidden[rows, torch.from_numpy(padded([item.firsts for item in batch]))]
        last = hidden[rows, torch.from_numpy(padded([item.lasts for item in batch]))]
        return 0.5 * (first + last)

    def parameter_groups(self, rate: float) -> list[dict[str, Any]]:
        new = [value for name, value in self.named_parameters() if not name.startswith("encoder.")]
        pretrained = list(self.encoder.parameters())
        return [{"params": pretrained, "lr": rate}, {"params": new, "lr": 1.5e-3}]


class RecurrentTagger(Tagger):
    """Stacked BiLSTMs over words: quick, but it needs millions of words of a teacher's trees."""

    batch_words = 3000
    pads = False

    def __init__(
        self, inputs: WordInputs, labels: Labels, width: int = 160, layers: int = 3
    ) -> None:
        """`width` is that of one direction."""
        super().__init__(2 * width, labels, 128, 80, dropout=0.05)
        self.inputs = inputs
        subword_width = 2 * inputs.vocabulary.width
        self.subword_norm = nn.LayerNorm(subword_width)
        self.widen = nn.Linear(subword_width, 2 * width)
        self.narrow = nn.Linear(2 * width, width)
        self.table = nn.EmbeddingBag(inputs.table_rows, width, mode="sum")
        nn.init.normal_(self.table.weight, std=0.05)
        self.word_norm = nn.LayerNorm(width)
        self.layers = nn.ModuleList(
            nn.LSTM(2 * width if layer else width, width, bidirectional=True)
            for layer in range(layers)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(2 * width) for _ in range(layers))
        self.dropouts = nn.ModuleList(FastDropout(0.08) for _ in range(layers))

    def read(self, sentences: Sentences) -> Tensor:
        by_position = zip(*([ROOT, *words] for words in sentences), strict=True)
        words, codes = distinct(list(chain.from_iterable(by_position)))
        features = self.inputs(words)
        if self.training:
            hide = torch.rand(len(words)).numpy() < _HIDDEN_SHARE
            features[hide, -1] = self.inputs.unlisted_row
        vectors = self.subword_norm(torch.from_numpy(self.inputs.vectors(features)))
        vectors = self.narrow(gelu(self.widen(vectors)))
        vectors = self.word_norm(vectors + self.table(torch.from_numpy(features[:, 2:])))
        hidden = nn.functional.embedding(torch.from_numpy(codes).view(-1, len(sentences)), vectors)
        for number, (layer, norm) in enumerate(zip(self.layers, self.norms, strict=True)):
            found, _ = layer(self.dropouts[number](hidden))
            if number:
                found = found + hidden
            hidden = norm(found)
        return hidden.transpose(0, 1)

    def parameter_groups(self, rate: float) -> list[dict[str, Any]]:
        inner = ("layers.", "widen.", "narrow.", "roles.")
        matrices, others = [], []
        for name, value in self.named_parameters():
            if value.dim() == 2 and name.startswith(inner):
                matrices.append(value)
            else:
                others.append(value)
        return [{"params": matrices, "lr": rate, "muon": True}, {"params": others, "lr": rate}]
