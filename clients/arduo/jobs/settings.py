"""The options that say how text is read, in the contract's terms."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

from arduo.options import TextOptions
from arduo.readers.items import Inputs, Item
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.limits import batched
from arduo_api.tensors import PRECISIONS
from arduo_api.v1 import common_pb2 as common
from arduo_api.v1 import tree_pb2 as tree
from arduo_api.v1.embedding_pb2 import PRECISION_UNSPECIFIED, Precision

Value = TypeVar("Value")

LEVELS = {
    "sentence": common.LEVEL_SENTENCE,
    "word": common.LEVEL_WORD,
    "document": common.LEVEL_DOCUMENT,
}
REQUEST_CHARACTERS = 1_000_000
_REQUEST_ITEMS = 10_000

_LINE_BREAKS = {
    "auto": tree.SPLITTING_AUTOMATIC,
    "end": tree.SPLITTING_LINE_BREAK_ENDS,
    "space": tree.SPLITTING_LINE_BREAK_IS_SPACE,
}


def requests_of(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Groups that fit a request. Neighbours pay once for a text, passage or word that they share."""
    last = Item("")
    words: set[int] = set()

    def cost(item: Item) -> int:
        nonlocal last
        before, last = last, item
        least = REQUEST_CHARACTERS // _REQUEST_ITEMS
        if item.passage is None:
            is_shared = item.target is not None and item.text == before.text
            return least if is_shared else least + item.size
        if item.passage is not before.passage:
            words.clear()
            least += len(item.passage.text)
        if item.target is None:
            return least + item.size
        start = item.passage_start + item.target.span.start
        if start in words:  # another reader's row
            return 1
        words.add(start)
        return least

    return batched(items, REQUEST_CHARACTERS, cost)


def choice(name: str, value: str, choices: Mapping[str, Value]) -> Value:
    if value not in choices:
        raise ArduoError(
            Reason.BAD_REQUEST, f"{name} is {quoted(value)}, not one of {', '.join(choices)}"
        )
    return choices[value]


def precision(name: str | None) -> Precision.ValueType:
    return choice("precision", name, PRECISIONS) if name else PRECISION_UNSPECIFIED


def count(name: str, value: int) -> int:
    """A number that the contract can carry."""
    if not 0 <= value < 2**32:
        raise ArduoError(Reason.BAD_REQUEST, f"{name} cannot be {value}")
    return value


def splitting(options: TextOptions, inputs: Inputs) -> tree.Splitting.ValueType:
    chosen = choice("line_breaks", options.line_breaks, _LINE_BREAKS)
    return tree.SPLITTING_NONE if options.no_split or inputs.one_sentence_each else chosen
