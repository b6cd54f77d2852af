"""The limits that the services state in `Info`, and the sizes in which messages travel."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from arduo_api.errors import ArduoError, Reason

Item = TypeVar("Item")

MAX_REQUEST_BYTES = 128 << 20
MAX_STREAM_BYTES = 64 << 30
MAX_REQUEST_ITEMS = 100_000
MAX_TEXT_CHARACTERS = 30_000_000
MAX_TARGET_CHARACTERS = 1_000
MAX_SENTENCE_WORDS = 250
"""A parser splits a longer sentence."""
MAX_TREE_WORDS = 10_000
MAX_TREE_BYTES = 2 << 20
"""A given tree is refused beyond either."""

CACHED_WORDS = 30_000
"""In each cache of what is known of a word. They cover nearly all of running text."""

PIECE_BYTES = 1 << 20
"""Streamed messages are filled to this, which leaves room under gRPC's default of 4 MiB."""


def batched(
    items: Iterable[Item], budget: int, cost: Callable[[Item], int]
) -> Iterator[list[Item]]:
    """Consecutive groups whose cost is within `budget`. A dearer item is a group of its own."""
    group: list[Item] = []
    spent = 0
    for item in items:
        price = cost(item)
        if group and spent + price > budget:
            yield group
            group, spent = [], 0
        group.append(item)
        spent += price
    if group:
        yield group


def check_text(text: str, limit: int = MAX_TEXT_CHARACTERS) -> None:
    """Raises the item's error for a text that is empty or too long."""
    if not text or text.isspace():
        raise ArduoError(Reason.EMPTY_TEXT, "the text is empty")
    if len(text) > limit:
        raise ArduoError(
            Reason.TOO_LARGE,
            f"the text has more than the limit of {limit:,} characters",
        )
