"""A caller's deadline and cancellation, which pass through to the services behind."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from arduo_api.errors import ArduoError, Reason


class Call:
    def __init__(self, timeout: float | None = None) -> None:
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._cancelled = False
        self._stoppers: set[Callable[[], object]] = set()
        self._lock = threading.Lock()

    def remaining(self) -> float | None:
        """Seconds to the deadline, if there is one."""
        return None if self._deadline is None else self._deadline - time.monotonic()

    def check(self) -> None:
        """Raises when nobody waits for the result any longer. Call it between steps of work."""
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
            self.check()
            yield
        finally:
            with self._lock:
                self._stoppers.discard(stop)
            stop()
