"""Trains a tagger on trees."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import cross_entropy

from arduo_api.limits import MAX_SENTENCE_WORDS
from arduo_services.lexicon.spelling import plain
from arduo_services.syntax.parser_training.networks import Tagger
from arduo_services.syntax.parser_training.treebank import Labels, Paragraph, edits_of
from arduo_services.training.loop import Schedule, fit

_IGNORED = -100
_UPOS, _XPOS, _FEATS, _EDIT, _OPENS, _RELATION, _HEAD = range(7)
_LOSS_WEIGHTS = (0.5, 0.5, 0.5, 0.5, 1.0, 1.0, 1.0)
_LONGEST_JOINED = 80


class Example(NamedTuple):
    words: list[str]
    gold: NDArray[np.int16]
    """[7, words]: the right class for each output, from `_UPOS` to `_HEAD`."""


def examples_of(paragraphs: Sequence[Paragraph], labels: Labels) -> list[list[Example]]:
    """By paragraph."""
    classes: list[Sequence[Any]] = [labels.upos, labels.xpos, labels.feats, labels.edits]
    numbers = [{label: n for n, label in enumerate(names)} for names in (*classes, labels.deprels)]
    spellings: dict[str, str] = {}  # so that millions of words share their strings

    def of_paragraph(paragraph: Paragraph) -> Iterator[Example]:
        for tree in paragraph:
            if len(tree.forms) > MAX_SENTENCE_WORDS:
                continue
            columns = tree.upos, tree.xpos, tree.feats, edits_of(tree), tree.deprels
            *tags, relations = (
                [number.get(label, _IGNORED) for label in column[:]]
                for number, column in zip(numbers, columns, strict=True)
            )
            opens = [_IGNORED] + [0] * (len(relations) - 1)
            words = [spellings.setdefault(form, plain(form)) for form in tree.forms[:]]
            yield Example(words, np.array([*tags, opens, relations, tree.heads[:]], np.int16))

    return [list(of_paragraph(paragraph)) for paragraph in paragraphs]


def train_tagger(
    tagger: Tagger,
    train: Sequence[Sequence[Example]],
    dev: Sequence[Sequence[Example]],
    schedule: Schedule,
    rate: float,
    checkpoint: Path,
) -> None:
    """Keeps the epoch with the best LAS on `dev`."""
    held_out = [example for paragraph in dev for example in paragraph]

    def batches(chance: random.Random) -> list[list[Example]]:
        varied = [example for paragraph in train for example in _varied(paragraph, chance)]
        chance.shuffle(varied)
        found = _batches(varied, tagger)
        chance.shuffle(found)
        return found

    def loss(batch: list[Example]) -> Tensor:
        gold, outputs = _gold(batch), tagger([example.words for example in batch])
        scores = [
            *outputs.tags.split(tagger.tag_sizes, -1),
            tagger.relations(outputs, gold[_HEAD]),
            outputs.arcs,
        ]
        losses = [
            weight * cross_entropy(own.flatten(0, 1), right.flatten(), reduction="sum")
            for weight, own, right in zip(_LOSS_WEIGHTS, scores, gold, strict=True)
        ]
        return torch.stack(losses).sum() / tagger.batch_words

    def quality() -> float:
        return attachment_score(tagger, held_out)

    groups = tagger.parameter_groups(rate)
    for _ in fit(tagger, groups, batches, loss, quality, schedule, checkpoint):
        pass


def attachment_score(tagger: Tagger, examples: Sequence[Example]) -> float:
    """The share of words whose best head and relation are right."""
    right = 0
    for batch in _batches(examples, tagger):
        gold, outputs = _gold(batch), tagger([example.words for example in batch])
        heads = outputs.arcs.argmax(-1)
        relations = tagger.relations(outputs, heads).argmax(-1)
        right += int(((heads == gold[_HEAD]) & (relations == gold[_RELATION])).sum())
    return right / sum(len(example.words) for example in examples)


def _varied(paragraph: Sequence[Example], chance: random.Random) -> list[Example]:
    """The sentences as people may type them, and as the segmenter may fail to part them."""
    varied: list[Example] = []
    for example in paragraph:
        if chance.random() < 0.06:
            example = _without_stop(example)
        if chance.random() < 0.06:
            example = _recased(example, chance)
        if varied and len(varied[-1].words) + len(example.words) <= _LONGEST_JOINED:
            clear = varied[-1].words[-1] in (".", "?", "!") and example.words[0][0].isupper()
            if chance.random() < (0.04 if clear else 0.5):
                example = _joined(varied.pop(), example)
        varied.append(example)
    return varied


def _without_stop(example: Example) -> Example:
    words, gold = example
    if len(words) > 1 and words[-1] == "." and len(words) not in gold[_HEAD]:
        return Example(words[:-1], gold[:, :-1])
    return example


def _recased(example: Example, chance: random.Random) -> Example:
    """In lower case, in capitals, or like a title. The edits to the lemmas then no longer hold."""

    def titled(word: str) -> str:
        return word[0].upper() + word[1:] if len(word) > 3 else word

    change = chance.choice([str.lower, str.lower, str.upper, titled])
    gold = example.gold.copy()
    gold[_EDIT] = _IGNORED
    return Example(list(map(change, example.words)), gold)


def _joined(first: Example, second: Example) -> Example:
    gold = second.gold.copy()
    gold[_OPENS, 0] = 1
    gold[_HEAD, gold[_HEAD] > 0] += len(first.words)
    return Example(first.words + second.words, np.hstack([first.gold, gold]))


def _batches(examples: Sequence[Example], tagger: Tagger) -> list[list[Example]]:
    """Of like length; of one length for a tagger that does not pad."""
    batches: list[list[Example]] = []
    for example in sorted(examples, key=lambda example: len(example.words)):
        length = len(example.words)
        if (
            not batches
            or (len(batches[-1]) + 1) * (length + 1) > tagger.batch_words
            or (not tagger.pads and length != len(batches[-1][0].words))
        ):
            batches.append([])
        batches[-1].append(example)
    return batches


def _gold(batch: Sequence[Example]) -> Tensor:
    """[7, sentences, words], with the root as word 0. The last sentence is the longest."""
    gold = np.full((len(_LOSS_WEIGHTS), len(batch), 1 + len(batch[-1].words)), _IGNORED, np.int64)
    for row, example in enumerate(batch):
        gold[:, row, 1 : 1 + len(example.words)] = example.gold
    return torch.from_numpy(gold)
