"""Batches filled to a token budget, and the threads that run them."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, groupby, islice
from operator import attrgetter
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from arduo_api.arrays import boundaries, integers
from arduo_api.call import Call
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


def in_parallel(run: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Like `map`, on all cores. `run` must not call this in turn."""
    return list(_workers().map(run, items) if len(items) > 1 else map(run, items))


def layout(lengths: Sequence[int]) -> dict[str, NDArray[np.int64]]:
    """The graph inputs that describe sequences laid end to end, with no padding.

    Attention runs on each group of sequences of one length. Padding would change the last bit of
    some sums, and rounding to int8 can magnify a last bit; with none, a sequence gives the same
    numbers in any company.
    """
    groups, start = [], 0
    for length, equal in groupby(lengths):
        stop = start + length * len(list(equal))
        groups.append((start, stop, length))
        start = stop
    sizes = integers(lengths)
    positions = np.arange(start) - boundaries(sizes)[:-1].repeat(sizes)
    return {"positions": positions, "groups": np.array(groups, np.int64)}


@dataclass
class _Job(Generic[Result]):
    waiting: int
    results: dict[int, Result] = field(default_factory=dict)
    done: Future[None] = field(default_factory=Future)


class _Entry(NamedTuple, Generic[Item, Result]):
    length: int
    item: Item
    job: _Job[Result]
    place: int


class Batcher(Generic[Item, Result]):
    """Runs items in batches, on all cores. Items of concurrent callers share batches.

    `run` gets items in order of length, and gives a result for each. Nothing waits for a batch to
    fill: items gather only while the cores are busy. With `threads`, it runs that many batches at
    once on threads of its own, which suits work that waits for a GPU.
    """

    def __init__(
        self,
        run: Callable[[list[Item]], Sequence[Result]],
        length: Callable[[Item], int],
        budget: int = TOKEN_BUDGET,
        threads: int | None = None,
    ) -> None:
        self._run, self._length, self._budget = run, length, budget
        self._threads = threads or cores()
        self._own_pool = ThreadPoolExecutor(threads, "arduo-gpu") if threads else None
        self._queues: deque[deque[_Entry[Item, Result]]] = deque()
        """One for each call. They take turns, so that a short call does not wait for a long one."""
        self._queued_tokens = 0
        self._own_runs = threading.Semaphore(self._threads)
        self._lock = threading.Lock()

    def __call__(self, items: Sequence[Item], call: Call | None = None) -> list[Result]:
        if not items:
            return []
        job: _Job[Result] = _Job(len(items))
        entries = [_Entry(self._length(item), item, job, index) for index, item in enumerate(items)]
        entries.sort(key=attrgetter("length"))
        tokens = sum(map(attrgetter("length"), entries))
        # Handing so little to another thread would take longer than it saves.
        if tokens <= self._budget // 4 and not self._queues and self._own_runs.acquire(False):
            try:
                self._answer(entries)
            finally:
                self._own_runs.release()
        else:
            self._queue(entries[::-1], tokens, job, call)
        job.done.result()
        return [job.results[index] for index in range(len(items))]

    def _queue(
        self, entries: list[_Entry[Item, Result]], tokens: int, job: _Job[Result], call: Call | None
    ) -> None:
        with self._lock:
            self._queues.append(deque(entries))
            self._queued_tokens += tokens
        for _ in range(min(self._threads, len(entries))):
            self._submit()
        try:
            while not wait([job.done], timeout=0.1).done:
                if call:
                    call.check()
        finally:
            with self._lock:
                job.done.cancel()  # so that what is left of an abandoned job is dropped

    def _submit(self) -> None:
        (self._own_pool or _workers()).submit(self._work)

    def _take(self) -> list[_Entry[Item, Result]]:
        with self._lock:
            share = max(self._queued_tokens // self._threads, self._budget // 4)
            room = min(self._budget, share)
            batch: list[_Entry[Item, Result]] = []
            while self._queues and (not batch or self._queues[0][0].length <= room):
                length, _, job, _ = entry = self._queues[0].popleft()
                if not self._queues[0]:
                    self._queues.popleft()
                self._queued_tokens -= length
                if not job.done.done():
                    batch.append(entry)
                    room -= length
            self._queues.rotate(-1)
        return sorted(batch, key=attrgetter("length"))

    def _work(self) -> None:
        while batch := self._take():
            self._answer(batch)
            with suppress(RuntimeError):  # Python is exiting, so this thread must finish the queue
                if self._queues:
                    self._submit()  # other models get their turn on the cores first
                return

    def _answer(self, batch: list[_Entry[Item, Result]]) -> None:
        try:
            results = self._run([entry.item for entry in batch])
            with self._lock:
                for (_, _, job, index), result in zip(batch, results, strict=True):
                    job.results[index] = result
                    job.waiting -= 1
                    if not job.waiting and not job.done.done():
                        job.done.set_result(None)
        except Exception as error:
            with self._lock:
                for entry in batch:
                    if not entry.job.done.done():
                        entry.job.done.set_exception(error)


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
