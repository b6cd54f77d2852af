"""Helpers for batches that are held as flat arrays: all items end to end, with no nesting."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import count
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Item = TypeVar("Item", bound=Hashable)
Other = TypeVar("Other", bound=Hashable)
Value = TypeVar("Value")
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]
Numbers = NDArray[Any]


class Distinct(NamedTuple, Generic[Item]):
    """A sequence as its distinct values, and the index among those of each of its items."""

    values: list[Item]
    codes: Indices

    def map(self, function: Callable[[Item], Any], dtype: DTypeLike = np.float64) -> Numbers:
        """A number for each item. The function is called once for each distinct value."""
        found: Numbers = np.fromiter(map(function, self.values), dtype, len(self.values))
        return found[self.codes]

    def where(self, test: Callable[[Item], Any]) -> Mask:
        return self.map(test, bool)

    def isin(self, *wanted: Item) -> Mask:
        return self.where(frozenset(wanted).__contains__)

    def changed(self, function: Callable[[Item], Other]) -> "Distinct[Other]":
        """The sequence of the function's results."""
        values, codes = distinct(list(map(function, self.values)))
        return Distinct(values, codes[self.codes])

    def at(self, places: Indices | Mask) -> "Distinct[Item]":
        """Some of the items. Values that they lack stay among `values`."""
        return Distinct(self.values, self.codes[places])

    def tolist(self) -> list[Item]:
        return list(map(self.values.__getitem__, self.codes.tolist()))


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


class Groups(NamedTuple):
    """Which group each item belongs to, such as each word's sentence. A group may be empty."""

    owners: Indices
    size: int
    """How many groups there are."""

    def sizes(self) -> Indices:
        return np.bincount(self.owners, minlength=self.size)

    def sum(self, values: Numbers) -> NDArray[np.float64]:
        """For values [items] or [items, ...]."""
        if values.ndim == 1:
            return np.bincount(self.owners, values, self.size).astype(np.float64, copy=False)
        sums = np.zeros((self.size, *values.shape[1:]))
        np.add.at(sums, self.owners, values)
        return sums

    def mean(self, values: Numbers, empty: float = np.nan) -> NDArray[np.float64]:
        return ratio(self.sum(values), self.sizes(), empty)

    def max(self, values: Numbers, least: float = 0.0) -> NDArray[np.float64]:
        found = np.full(self.size, least, np.float64)
        np.maximum.at(found, self.owners, values.astype(np.float64, copy=False))
        return found

    def at(self, places: Indices | Mask) -> "Groups":
        """The same groups, with only some of the items."""
        return Groups(self.owners[places], self.size)

    def split(self, items: list[Value]) -> list[list[Value]]:
        """Each group's items, if they lie in order of group."""
        edges = boundaries(self.sizes()).tolist()
        return [items[edges[group] : edges[group + 1]] for group in range(self.size)]


def ratio(part: Numbers, whole: Numbers, undefined: float = np.nan) -> NDArray[np.float64]:
    found = np.full(len(whole), undefined, np.float64)
    np.divide(part, whole, out=found, where=whole != 0)
    return found


class lazy(Generic[Value]):
    """As `functools.cached_property`, which in Python 3.11 makes all threads wait on one lock."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, owner: object, _: type | None = None) -> Value:
        value = vars(owner)[self._compute.__name__] = self._compute(owner)
        return value
