"""Batches filled to a token budget, and the threads that run them."""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import chain, islice
from typing import TypeVar

from arduo_api.errors import ArduoError, Reason, quoted

Item = TypeVar("Item")
Result = TypeVar("Result")

TOKEN_BUDGET = 512


@cache
def cores() -> int:
    """How many cores this process may keep busy."""
    if chosen := os.environ.get("ARDUO_THREADS"):
        if not chosen.isdecimal() or not int(chosen):
            raise ArduoError(Reason.BAD_REQUEST, f"ARDUO_THREADS is {quoted(chosen)}, not a count")
        return int(chosen)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def batches(lengths: Sequence[int], budget: int = TOKEN_BUDGET) -> list[list[int]]:
    """Indices in batches of one length each, longest first.

    Padding would change the last bit of some sums, and rounding to int8 can magnify a last bit.
    With none, no work is wasted and a sequence gives the same numbers in any company.
    """
    by_length = defaultdict(list)
    for index, length in enumerate(lengths):
        by_length[length].append(index)
    found = []
    for length, indices in sorted(by_length.items(), reverse=True):
        size = max(1, budget // length)
        found += [indices[start : start + size] for start in range(0, len(indices), size)]
    return found


def run_batches(
    run: Callable[[list[Item]], Sequence[Result]], items: Sequence[Item], lengths: Sequence[int]
) -> list[Result]:
    """Runs batches of the items on all cores. `run` gives a result for each item of its batch."""
    groups = batches(lengths)
    work = [[items[index] for index in group] for group in groups]
    spread = _workers().map if len(work) > 1 else map
    placed: dict[int, Result] = {}
    for group, results in zip(groups, spread(run, work), strict=True):
        placed.update(zip(group, results, strict=True))
    return [placed[index] for index in range(len(items))]


def overlapped(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, but works one item ahead, so that one's Python overlaps another's inference."""
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2 or cores() == 1:
        yield from map(work, chain(first, items))
        return
    with ThreadPoolExecutor(2, "arduo-step") as pool:
        pending: deque[Future[Result]] = deque()
        for item in chain(first, items):
            pending.append(pool.submit(work, item))
            if len(pending) == 2:
                yield pending.popleft().result()
        yield pending.popleft().result()


@cache
def _workers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), "arduo-batch")


if hasattr(os, "register_at_fork"):  # a forked child inherits the pool but none of its threads
    os.register_at_fork(after_in_child=_workers.cache_clear)
