"""Lets concurrent small requests share one pass, which costs far less than a pass for each.

A lone request waits for nothing: requests gather while the cores are busy with earlier ones. Since a
text's result does not depend on its neighbours, each caller gets what it would have got alone.
"""

import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from itertools import accumulate
from typing import NamedTuple

from arduo_api.call import Call
from arduo_api.v1 import regression_pb2 as pb
from arduo_services.inference.batching import cores

Score = Callable[[pb.ScoreRequest, Call], Iterable[pb.ScoreResponse]]

_SMALL_BYTES = 4000
_SMALL_ROWS = 50
_PASS_BYTES = 24_000
_PASS_CALLS = 64
_RETURN_SECONDS = 0.001
"""For each caller that a pass answered, how long the next pass waits for its next request."""


class _Waiting(NamedTuple):
    options: bytes
    request: pb.ScoreRequest
    call: Call
    answer: Future[pb.ScoreResponse]


def is_small(request: pb.ScoreRequest) -> bool:
    """Raw text whose whole answer fits one response."""
    return (
        0 < len(request.inputs) <= _SMALL_ROWS
        and request.ByteSize() <= _SMALL_BYTES
        and sum(len(given.targets) for given in request.inputs) <= _SMALL_ROWS
        and not any(given.HasField("trees") for given in request.inputs)
    )


class Coalescer:
    def __init__(self, score: Score) -> None:
        self._score = score
        self._queue: deque[_Waiting] = deque()
        self._lock = threading.Condition()
        self._passes = self._running = self._wanted = 0

    def __call__(self, request: pb.ScoreRequest, call: Call) -> pb.ScoreResponse:
        (options := pb.ScoreRequest()).CopyFrom(request)
        del options.inputs[:]
        targeted = bytes([any(given.targets for given in request.inputs)])  # it decides the level
        own = _Waiting(options.SerializeToString() + targeted, request, call, Future())
        with self._lock:
            if alone := self._passes < cores():
                self._passes, self._running = self._passes + 1, self._running + 1
            else:
                self._queue.append(own)
                if len(self._queue) >= self._wanted:
                    self._lock.notify()
        if alone:
            try:
                self._pass([own])
            finally:
                if group := self._next(1):
                    threading.Thread(target=self._drain, args=[group], name="arduo-share").start()
        while not wait([own.answer], timeout=0.1).done:
            call.check()
        return own.answer.result()

    def _drain(self, group: list[_Waiting]) -> None:
        while group:
            self._pass(group)
            group = self._next(len(group))

    def _next(self, answered: int) -> list[_Waiting]:
        """The oldest request and those like it. With none, this pass's place is given up."""
        with self._lock:
            # Passes of one size cost least; left alone, they alternate between large and tiny.
            share = min(-(-(self._running + len(self._queue)) // cores()), _PASS_CALLS)
            self._running -= answered
            if answered > 1:
                self._wanted = share
                self._lock.wait_for(lambda: len(self._queue) >= share, answered * _RETURN_SECONDS)
            self._queue = deque(one for one in self._queue if one.call.wanted)
            group: list[_Waiting] = []
            size = 0
            for _ in range(len(self._queue)):
                one = self._queue.popleft()
                fits = size < _PASS_BYTES and len(group) < share
                if not group or (fits and one.options == group[0].options):
                    group.append(one)
                    size += one.request.ByteSize()
                else:
                    self._queue.append(one)
            self._passes -= not group
            self._running += len(group)
        return group

    def _pass(self, group: list[_Waiting]) -> None:
        (joint := pb.ScoreRequest()).CopyFrom(group[0].request)
        joint.inputs.extend(given for one in group[1:] for given in one.request.inputs)
        firsts = [0, *accumulate(len(one.request.inputs) for one in group)]
        answers = [pb.ScoreResponse(finished_inputs=len(one.request.inputs)) for one in group]
        try:
            with Call.shared([one.call for one in group]) as call:
                for response in self._score(joint, call):
                    for answer in answers if response.HasField("header") else ():
                        answer.header.CopyFrom(response.header)
                    for level in ("words", "sentences", "documents"):
                        for row in getattr(response, level):
                            owner = bisect_right(firsts, row.input) - 1
                            row.input -= firsts[owner]
                            getattr(answers[owner], level).append(row)
        except Exception as error:
            for one in group:
                one.answer.set_exception(error)
        else:
            for one, answer in zip(group, answers, strict=True):
                one.answer.set_result(answer)
