"""What a parser gives the syntax service, and the steps that all parsers share."""

from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from arduo_api.limits import MAX_SENTENCE_WORDS
from arduo_api.trees import word_spans
from arduo_api.v1.common_pb2 import Model
from arduo_api.v1.tree_pb2 import LabelSet, Sentence
from arduo_services.runtime.models import StoredModel
from arduo_services.syntax.blocks import Block


class Parser(Hashable, Protocol):
    language: str
    device: str

    def model(self) -> Model: ...

    def source(self) -> StoredModel | Path | None:
        """What it was loaded from: a model in Arduo's format, Stanza's folder, or nothing."""

    def labels(self) -> LabelSet: ...

    def files(self) -> dict[str, Path]:
        """What another machine needs, by its path in a folder that `--parser` can name."""

    def parse(self, blocks: Sequence[Block], split: bool) -> list[list[Sentence]]:
        """Each block's sentences. Without `split`, a block is one sentence."""


class Token(NamedTuple):
    """A written token, by its place in a block, and its words."""

    start: int
    end: int
    words: Sequence[str]


def within_limit(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    """Parts of at most `MAX_SENTENCE_WORDS`, cut after punctuation where some is near the limit."""
    first = words = pause = 0
    for index, token in enumerate(tokens):
        if words + len(token.words) > MAX_SENTENCE_WORDS:
            cut = pause if pause > (first + index) // 2 else index
            yield tokens[first:cut]
            first, words = cut, sum(len(kept.words) for kept in tokens[cut:index])
        words += len(token.words)
        if token.words[-1] in ",;:.!?":
            pause = index + 1
    yield tokens[first:]


def untagged(block: Block, tokens: Sequence[Token], split_at_limit: bool) -> Sentence:
    """A sentence with its text, words and offsets."""
    base, text = block.start, block.text
    start, end = tokens[0].start, tokens[-1].end
    cut = (block.cut_before and start == 0) or (block.cut_after and end == len(text))
    sentence = Sentence(
        text=text[start:end],
        start=base + start,
        end=base + end,
        split_at_limit=split_at_limit or cut,
    )
    forms: list[str] = []
    spans = []
    for start, end, words in tokens:
        if len(words) == 1:
            spans.append((base + start, base + end))
        else:
            form = text[start:end]
            spans += word_spans(form, base + start, words)
            sentence.multiword_tokens.add(
                first=len(forms) + 1, last=len(forms) + len(words), form=form
            )
        forms += words
    sentence.forms[:] = forms
    sentence.starts[:], sentence.ends[:] = zip(*spans, strict=True)
    return sentence
