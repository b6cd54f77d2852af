"""The passage around a sentence: what a language model reads, and what lags stay within."""

import threading
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from arduo_api.errors import ArduoError, Reason
from arduo_api.offsets import Offsets
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import OffsetUnit
from arduo_api.v1.tree_pb2 import Sentence


class Passage:
    """A text that is read from its start. All its sentences share this object."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.measured: dict[Hashable, Any] = {}
        """What each language model found in it. It is read once, however many steps it spans."""
        self.lock = threading.Lock()


class Context(NamedTuple):
    """Where a sentence is in its passage."""

    passage: Passage
    shift: int = 0
    """What to add to the sentence's own offsets."""


class Passages:
    """Those of one request, which its inputs or examples may name."""

    def __init__(self, texts: Sequence[str], unit: OffsetUnit.ValueType) -> None:
        self._passages = [Passage(text) for text in texts]
        self._offsets = [Offsets(passage.text, unit) for passage in self._passages]
        self._unit = unit

    def context_of(self, given: pb.ScoreInput | pb.Example) -> Context:
        """For a raw text. One that names no passage is a passage by itself."""
        text = given.text
        if not (text and given.HasField("context")):
            return Context(Passage(text))
        number, start = given.context.passage, given.context.start
        if number >= len(self._passages):
            raise ArduoError(Reason.BAD_REQUEST, f"the request has no passage {number}")
        length = Offsets(text, self._unit).length
        shift, end = self._offsets[number].inward((start, start + length))
        if self._passages[number].text[shift:end] != text:
            cause = f"passage {number} does not have its text at {start}"
            raise ArduoError(Reason.BAD_SPAN, cause)
        return Context(self._passages[number], shift)


def joined(sentences: Sequence[Sentence]) -> list[Context]:
    """The context of each sentence, in a passage that is made of them all."""
    parts, shifts = [], []
    length, last_end = 0, None
    for sentence in sentences:
        gap = "" if last_end in (None, sentence.start) else " "
        parts += [gap, sentence.text]
        shifts.append(length + len(gap) - sentence.start)
        length += len(gap) + len(sentence.text)
        last_end = sentence.end
    passage = Passage("".join(parts))
    return [Context(passage, shift) for shift in shifts]
