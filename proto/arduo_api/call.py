"""A caller's deadline, cancellation and request id, which pass through to the services behind."""

import os
import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from arduo_api.errors import ArduoError, Reason

REQUEST_ID = "x-request-id"
"""Its key in a call's metadata."""

# Not `secrets`: its system call would hand the interpreter to another thread, in every call.
_ids = random.Random()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_ids.seed)


class Call:
    def __init__(self, timeout: float | None = None, request_id: str = "") -> None:
        self.request_id = request_id or f"{_ids.getrandbits(64):016x}"
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._cancelled = False
        self._stoppers: set[Callable[[], object]] = set()
        self._lock = threading.Lock()

    @classmethod
    @contextmanager
    def shared(cls, calls: Sequence["Call"]) -> Iterator["Call"]:
        """One that lasts for as long as any of these does, and carries all their ids."""
        if len(calls) == 1:
            yield calls[0]
            return
        times = [call.remaining() for call in calls]
        timeout = None if None in times else max(left or 0 for left in times)
        joint = cls(timeout, ",".join(call.request_id[:64] for call in calls))

        def one_left() -> None:
            if all(call._cancelled for call in calls):
                joint.cancel()

        with ExitStack() as stack:
            for call in calls:
                stack.enter_context(call.stopping(one_left))
            yield joint

    def remaining(self) -> float | None:
        """Seconds to the deadline, if there is one."""
        return None if self._deadline is None else self._deadline - time.monotonic()

    @property
    def wanted(self) -> bool:
        """Somebody still waits for the result."""
        return not self._cancelled and ((left := self.remaining()) is None or left > 0)

    def check(self) -> None:
        """Raises unless it is `wanted`. Call it between steps of work."""
        if (remaining := self.remaining()) is not None and remaining <= 0:
            raise ArduoError(Reason.DEADLINE_EXCEEDED, "the deadline passed")
        if self._cancelled:
            raise ArduoError(Reason.CANCELLED, "the call was cancelled")

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            stoppers = list(self._stoppers)
        for stop in stoppers:
            stop()

    @contextmanager
    def stopping(self, stop: Callable[[], object]) -> Iterator[None]:
        """Calls `stop` when this call is cancelled, and when the block ends."""
        with self._lock:
            self._stoppers.add(stop)
        try:
            if self._cancelled:  # before `stop` was there to be called
                stop()
            yield
        finally:
            with self._lock:
                self._stoppers.discard(stop)
            stop()
