"""Lets concurrent small requests share one pass, which costs far less than a pass for each.

A lone request waits for nothing: requests gather while a pass is busy with earlier ones. Since a
text's result does not depend on its neighbours, each caller gets what it would have got alone.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from arduo_api.call import Call
from arduo_api.v1 import regression_pb2 as pb

Score = Callable[[pb.ScoreRequest, Call], Iterable[pb.ScoreResponse]]

_SMALL_BYTES = 4000
_SMALL_ROWS = 50
_PASS_BYTES = 24_000
_PASS_CALLS = 64
_RETURN_SECONDS = 0.001
"""For each caller that a pass answered, how long the next pass waits for its next request."""
_CHECK_SECONDS = 0.1


@dataclass
class _Caller:
    request: pb.ScoreRequest
    call: Call
    options: bytes
    """Requests may share a pass if these are equal."""
    answer: pb.ScoreResponse
    error: Exception | None = None
    answered: threading.Event = field(default_factory=threading.Event)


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
        self._queue: deque[_Caller] = deque()
        self._lock = threading.Condition()
        self._busy = False
        """A pass is under way. Two at once would be smaller, and wait for each other's Python."""
        self._awaited = 0
        """How many callers a pass is waiting to find in the queue."""

    def __call__(self, request: pb.ScoreRequest, call: Call) -> pb.ScoreResponse:
        answer = pb.ScoreResponse(finished_inputs=len(request.inputs))
        caller = _Caller(request, call, _options(request), answer)
        with self._lock:
            starts_a_pass = not self._busy
            self._busy = True
            if not starts_a_pass:
                self._queue.append(caller)
                if len(self._queue) >= self._awaited:
                    self._lock.notify()
        if starts_a_pass:
            try:
                self._run_pass([caller])
            finally:
                if group := self._next_group(1):
                    threading.Thread(target=self._drain, args=[group], name="arduo-pass").start()
        while not caller.answered.wait(_CHECK_SECONDS):
            call.check()
        if caller.error:
            raise caller.error
        return answer

    def _drain(self, group: list[_Caller]) -> None:
        while group:
            self._run_pass(group)
            group = self._next_group(len(group))

    def _next_group(self, answered: int) -> list[_Caller]:
        """The oldest request and those like it. With none, the next request starts a pass."""
        with self._lock:
            # Passes of one size cost least; left alone, they alternate between large and tiny.
            share = min(answered + len(self._queue), _PASS_CALLS)
            if answered > 1:
                self._awaited = share
                self._lock.wait_for(lambda: len(self._queue) >= share, answered * _RETURN_SECONDS)
            waiting = [caller for caller in self._queue if caller.call.wanted]
            self._queue.clear()
            group: list[_Caller] = []
            size = 0
            for caller in waiting:
                has_room = size < _PASS_BYTES and len(group) < share
                if not group or (has_room and caller.options == group[0].options):
                    group.append(caller)
                    size += caller.request.ByteSize()
                else:
                    self._queue.append(caller)
            self._busy = bool(group)
        return group

    def _run_pass(self, group: list[_Caller]) -> None:
        joint = pb.ScoreRequest()
        joint.CopyFrom(group[0].request)
        joint.inputs.extend(given for caller in group[1:] for given in caller.request.inputs)
        # For each of the joint inputs: whose it is, and its index in that caller's request.
        origins = [(one.answer, n) for one in group for n in range(len(one.request.inputs))]
        try:
            with Call.shared([caller.call for caller in group]) as call:
                for response in self._score(joint, call):
                    if response.HasField("header"):
                        for caller in group:
                            caller.answer.header.CopyFrom(response.header)
                    for level in ("words", "sentences", "findings", "documents"):
                        for row in getattr(response, level):
                            answer, row.input = origins[row.input]
                            getattr(answer, level).append(row)
        except Exception as error:
            for caller in group:
                caller.error = error
        for caller in group:
            caller.answered.set()


def _options(request: pb.ScoreRequest) -> bytes:
    """All but its inputs, and whether any of those has targets, which decides the level."""
    options = pb.ScoreRequest()
    options.CopyFrom(request)
    del options.inputs[:]
    targeted = any(given.targets for given in request.inputs)
    return options.SerializeToString() + bytes([targeted])
