"""Trains the network that tags words, scores arcs and notices a missed sentence boundary."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, gelu

from arduo_api.limits import MAX_SENTENCE_WORDS
from arduo_api.v1.tree_pb2 import Sentence
from arduo_services.inference.vocabulary import Vocabulary
from arduo_services.lexicon.spelling import plain
from arduo_services.syntax.native.inputs import SHAPES, Encoded, encode, padded
from arduo_services.syntax.parser_training.treebank import Labels, Paragraph, edits_of
from arduo_services.training.loop import FastDropout, Schedule, fit

ARC_WIDTH = 256
RELATION_WIDTH = 192
FARTHEST = 24
_BATCH_SUBWORDS = 768
_IGNORED = -100


class Example(NamedTuple):
    """Words, and for each its UPOS, XPOS, FEATS, edit, whether it opens a sentence, relation, head."""

    words: list[str]
    gold: list[list[int]]


class Tagger(nn.Module):
    def __init__(self, encoder: Any, vocabulary: Vocabulary, labels: Labels) -> None:
        super().__init__()
        width = encoder.config.hidden_size
        self.vocabulary = vocabulary
        self.sizes = [len(labels.upos), len(labels.xpos), len(labels.feats), len(labels.edits), 2]
        self.encoder = encoder
        self.shapes = nn.Embedding(SHAPES, vocabulary.width)
        self.tags = nn.Linear(width, sum(self.sizes))
        self.roles = nn.Linear(width, 2 * (ARC_WIDTH + RELATION_WIDTH))
        self.arc = nn.Linear(ARC_WIDTH, ARC_WIDTH)
        self.distances = nn.Linear(ARC_WIDTH, 2 * FARTHEST + 2)
        self.relation = nn.Linear(2 * RELATION_WIDTH, len(labels.deprels))
        self.dropout, self.role_dropout = FastDropout(0.15), FastDropout(0.2)
        for weight in (self.shapes.weight, self.arc.weight, self.distances.weight):
            nn.init.zeros_(weight)

    def forward(self, batch: Sequence[Encoded]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Tag scores, arc scores [sentence, dependent, head], and each word in the two roles."""
        ids = padded([item.ids for item in batch], -1)
        shapes, firsts, lasts = (
            torch.from_numpy(padded([item[column] for item in batch])) for column in (1, 2, 3)
        )
        hidden = self.encoder(
            inputs_embeds=torch.from_numpy(self.vocabulary.vectors(ids)) + self.shapes(shapes),
            attention_mask=torch.from_numpy(ids >= 0),
        ).last_hidden_state
        rows = torch.arange(len(batch))[:, None]
        words = self.dropout(0.5 * (hidden[rows, firsts] + hidden[rows, lasts]))
        arc_dependent, arc_head, dependent, head = self.role_dropout(gelu(self.roles(words))).split(
            [ARC_WIDTH, ARC_WIDTH, RELATION_WIDTH, RELATION_WIDTH], dim=-1
        )

        places = torch.arange(words.shape[1])
        distance = (places - places[:, None]).clamp(-FARTHEST, FARTHEST) + FARTHEST
        distance[:, 0] = 2 * FARTHEST + 1
        arcs = (self.arc(arc_dependent) @ arc_head.transpose(1, 2)).float()
        arcs = arcs + self.distances(arc_dependent).gather(2, distance.expand_as(arcs))
        barred = ((firsts == 0) & (places > 0))[:, None] | (places == places[:, None])
        return self.tags(words), arcs.masked_fill(barred, -1e4), dependent, head

    def relations(self, dependent: Tensor, head: Tensor, heads: Tensor) -> Tensor:
        chosen = head[torch.arange(len(heads))[:, None], heads.clamp(min=0)]
        pair = torch.cat([dependent * chosen, (dependent - chosen).relu()], dim=-1)
        scores: Tensor = self.relation(pair)
        return scores


def train_tagger(
    tagger: Tagger,
    labels: Labels,
    train: Sequence[Paragraph],
    dev: Sequence[Paragraph],
    schedule: Schedule,
    rates: tuple[float, float],
    checkpoint: Path,
) -> None:
    """Keeps the epoch with the best LAS on `dev`. `rates` are the encoder's and the heads'."""
    examples = [_examples(paragraph, labels) for paragraph in train]
    held_out = [example for paragraph in dev for example in _examples(paragraph, labels)]
    dev_batches = _batches(held_out, tagger.vocabulary, None)

    def batches(chance: random.Random) -> list[tuple[list[Encoded], Tensor]]:
        varied = [example for paragraph in examples for example in _varied(paragraph, chance)]
        return _batches(varied, tagger.vocabulary, chance)

    def loss(batch: tuple[list[Encoded], Tensor]) -> Tensor:
        encoded, gold = batch
        tags, arcs, dependent, head = tagger(encoded)
        outputs = [*tags.split(tagger.sizes, -1), tagger.relations(dependent, head, gold[-1]), arcs]
        weights = [0.5, 0.5, 0.5, 0.5, 1.0, 1.0, 1.0]
        losses = [
            weight * cross_entropy(scores.flatten(0, 1), right.flatten(), reduction="sum")
            for weight, scores, right in zip(weights, outputs, gold, strict=True)
        ]
        return torch.stack(losses).sum() / _BATCH_SUBWORDS

    def attachment_score() -> float:
        right = 0
        for encoded, gold in dev_batches:
            _, arcs, dependent, head = tagger(encoded)
            heads = arcs.argmax(-1)
            relations = tagger.relations(dependent, head, heads).argmax(-1)
            right += int(((heads == gold[-1]) & (relations == gold[-2])).sum())
        return right / sum(len(example.words) for example in held_out)

    heads = [value for name, value in tagger.named_parameters() if not name.startswith("encoder.")]
    groups = [
        {"params": list(tagger.encoder.parameters()), "lr": rates[0]},
        {"params": heads, "lr": rates[1]},
    ]
    for _ in fit(tagger, groups, batches, loss, attachment_score, schedule, checkpoint):
        pass


def _examples(sentences: Sequence[Sentence], labels: Labels) -> list[Example]:
    classes: list[Sequence[Any]] = [labels.upos, labels.xpos, labels.feats, labels.edits]
    numbers = [{label: n for n, label in enumerate(names)} for names in (*classes, labels.deprels)]
    examples = []
    for sentence in sentences:
        if len(sentence.forms) > MAX_SENTENCE_WORDS:
            continue
        columns = sentence.upos, sentence.xpos, sentence.feats, edits_of(sentence), sentence.deprels
        *tags, relations = (
            [number.get(label, _IGNORED) for label in column]
            for number, column in zip(numbers, columns, strict=True)
        )
        opens = [_IGNORED] + [0] * (len(relations) - 1)
        gold = [*tags, opens, relations, sentence.heads[:]]
        examples.append(Example([plain(form) for form in sentence.forms], gold))
    return examples


def _varied(paragraph: Sequence[Example], chance: random.Random) -> list[Example]:
    """Joins some sentences, mostly those that the segmenter may fail to part, and drops some stops."""
    varied: list[Example] = []
    for words, gold in paragraph:
        stopped = len(words) > 1 and words[-1] == "." and len(words) not in gold[-1]
        if stopped and chance.random() < 0.04:
            words, gold = words[:-1], [column[:-1] for column in gold]
        if varied and (shift := len(varied[-1].words)) + len(words) <= 80:
            clear = varied[-1].words[-1] in (".", "?", "!") and words[0][0].isupper()
            if chance.random() < (0.06 if clear else 0.5):
                before = varied.pop()
                heads = [head and head + shift for head in gold[-1]]
                gold = [*gold[:4], [1, *gold[4][1:]], gold[5], heads]
                words = before.words + words
                gold = [left + right for left, right in zip(before.gold, gold, strict=True)]
        varied.append(Example(words, gold))
    return varied


def _batches(
    examples: Sequence[Example], vocabulary: Vocabulary, chance: random.Random | None
) -> list[tuple[list[Encoded], Tensor]]:
    """Batches of like length. With `chance`, shuffled, and with some subwords hidden."""
    items = [(encode(example.words, vocabulary), example.gold) for example in examples]
    if chance:
        chance.shuffle(items)
        for encoded, _ in items:
            for place in range(1, len(encoded.ids) - 1):
                if chance.random() < 0.07:
                    encoded.ids[place] = vocabulary.unknown
    groups: list[list[tuple[Encoded, list[list[int]]]]] = [[]]
    for item in sorted(items, key=lambda item: len(item[0].ids)):
        if groups[-1] and (len(groups[-1]) + 1) * len(item[0].ids) > _BATCH_SUBWORDS:
            groups.append([])
        groups[-1].append(item)
    if chance:
        chance.shuffle(groups)
    batches = []
    for group in groups:
        columns = zip(*(gold for _, gold in group), strict=True)
        answers = [padded([[_IGNORED, *row] for row in rows], _IGNORED) for rows in columns]
        batches.append(([e for e, _ in group], torch.stack(list(map(torch.from_numpy, answers)))))
    return batches
