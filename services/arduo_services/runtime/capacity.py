"""How full a server is: its calls, its long jobs and the bytes of their requests.

Nothing waits here. What does not fit is refused at once.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import MAX_REQUEST_BYTES

MAX_CALLS = 128
MAX_LONG_JOBS = 2
MAX_HELD_BYTES = 2 * MAX_REQUEST_BYTES


class Quota:
    """A limit, and how much of it is in use."""

    def __init__(self, name: str, limit: int) -> None:
        self.name = name
        self.limit = limit
        self.used = 0
        self.last_full = -math.inf
        """When all of it was last taken, by `time.monotonic`."""
        self._lock = threading.Lock()

    def check(self, amount: int) -> None:
        if self.used + amount > self.limit:
            raise self.exceeded()

    def exceeded(self) -> ArduoError:
        cause = f"the server is at its {self.name} of {self.limit:,}; try again"
        return ArduoError(Reason.OVERLOADED, cause)

    @contextmanager
    def taken(self, amount: int) -> Iterator[None]:
        with self._lock:
            self.check(amount)
            self.used += amount
            if self.used == self.limit:
                self.last_full = time.monotonic()
        try:
            yield
        finally:
            with self._lock:
                self.used -= amount


class Capacity:
    def __init__(self, max_calls: int) -> None:
        self.calls = Quota("max_concurrent_calls", max_calls)
        self.jobs = Quota("max_concurrent_jobs", MAX_LONG_JOBS)
        self.bytes = Quota("max_concurrent_bytes", MAX_HELD_BYTES)

    def limits(self) -> dict[str, int]:
        """As `Info` states them."""
        return {quota.name: quota.limit for quota in (self.calls, self.jobs, self.bytes)}
