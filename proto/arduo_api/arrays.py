"""Helpers for batches that are held as flat arrays: all items end to end, with no nesting."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import count
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item", bound=Hashable)
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]


class Distinct(NamedTuple, Generic[Item]):
    """A sequence as its distinct values, and the index among those of each of its items."""

    values: list[Item]
    codes: Indices


def distinct(items: Sequence[Item]) -> Distinct[Item]:
    """The values are in order of first appearance."""
    code_of = dict(zip(dict.fromkeys(items), count(), strict=False))
    return Distinct(list(code_of), integers(map(code_of.__getitem__, items)))


def integers(values: Iterable[int]) -> Indices:
    return np.fromiter(values, np.int64)


def boundaries(sizes: Indices) -> Indices:
    """Where each group starts when groups of these sizes lie end to end, and where the last ends."""
    found = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=found[1:])
    return found


def owners(sizes: Indices) -> Indices:
    """The group of each item, when groups of these sizes lie end to end."""
    return np.arange(len(sizes)).repeat(sizes)
