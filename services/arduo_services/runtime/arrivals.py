"""Requests on their way in. None may take too long, and together they may not fill the memory.

gRPC tells a request's size only once all of it is buffered. Until then, the bytes in transit are
measured as the growth of the process's memory, up to the most that those requests can hold.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

import psutil

from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import MAX_REQUEST_BYTES
from arduo_services.runtime.capacity import Quota

FIRST_REQUEST_SECONDS = 30
NEXT_REQUEST_SECONDS = 600
"""In a stream, whose caller may be working on what it sends next."""

_TICK_SECONDS = 0.01


@dataclass(eq=False)
class _Arrival:
    interrupt: Callable[[ArduoError], None]
    seconds: float
    started: float
    trusted: bool
    seen: bool = False
    """It was waiting at an earlier tick. An ordinary request is whole before a second one."""
    memory_before: int | None = None
    refusal: ArduoError | None = None


class Arrivals:
    def __init__(self, max_waiting: int, held_bytes: Quota) -> None:
        self.max_waiting = max_waiting
        self._held_bytes = held_bytes
        self._waiting: dict[_Arrival, None] = {}
        """A set, oldest first."""
        self._watched = False
        self._lock = threading.Lock()

    def receive(
        self,
        read: Callable[[], bytes | None],
        interrupt: Callable[[ArduoError], None],
        *,
        first: bool = True,
        trusted: bool = True,
    ) -> bytes | None:
        """What `read` gives. To refuse the request, `interrupt` ends the call, and so the read.

        A caller whose token has not been checked is not `trusted`, and is the first to be refused.
        """
        seconds = FIRST_REQUEST_SECONDS if first else NEXT_REQUEST_SECONDS
        arrival = _Arrival(interrupt, seconds, time.monotonic(), trusted)
        with self._lock:
            self._waiting[arrival] = None
            if len(self._waiting) > self.max_waiting:
                self._make_room()
            if not self._watched:
                self._watched = True
                threading.Thread(target=self._watch, name="arduo-arrivals", daemon=True).start()
        try:
            content = read()
        finally:
            with self._lock:
                self._waiting.pop(arrival, None)
        if arrival.refusal:
            raise arrival.refusal
        return content

    def _make_room(self) -> None:
        """The longest silence gives way, so that calls that never send cannot lock others out."""
        untrusted = [one for one in self._waiting if one.seen and not one.trusted]
        arrival = min(untrusted or self._waiting, key=lambda one: one.started + one.seconds)
        cause = f"{self.max_waiting:,} calls are waiting for their requests; try again"
        self._refuse(arrival, ArduoError(Reason.OVERLOADED, cause))

    def _watch(self) -> None:
        """Runs until a second has passed with nothing seen waiting."""
        process = psutil.Process()
        last_busy = time.monotonic()
        while True:
            time.sleep(_TICK_SECONDS)
            with self._lock:
                if self._waiting:
                    last_busy = time.monotonic()
                elif time.monotonic() - last_busy > 1:
                    self._watched = False
                    return
                any_slow = any(arrival.seen for arrival in self._waiting)
            memory = process.memory_info().rss if any_slow else None
            with self._lock:
                self._time_out()
                if memory is not None:
                    self._limit_memory(memory)
                for arrival in self._waiting:
                    arrival.seen = True

    def _time_out(self) -> None:
        now = time.monotonic()
        for arrival in list(self._waiting):
            if now - arrival.started > arrival.seconds:
                cause = f"no whole request came within {arrival.seconds:g} seconds"
                self._refuse(arrival, ArduoError(Reason.DEADLINE_EXCEEDED, cause))

    def _limit_memory(self, memory: int) -> None:
        slow = [arrival for arrival in self._waiting if arrival.seen]
        growth = 0
        for arrival in slow:
            arrival.memory_before = arrival.memory_before or memory
            growth = max(growth, memory - arrival.memory_before)
        in_transit = min(growth, len(slow) * MAX_REQUEST_BYTES)
        if self._held_bytes.used + in_transit > self._held_bytes.limit:
            # The oldest may finish, or large requests that come together would all fail.
            spared = next((arrival for arrival in slow if arrival.trusted), None)
            for arrival in slow:
                if arrival is not spared:
                    self._refuse(arrival, self._held_bytes.exceeded())

    def _refuse(self, arrival: _Arrival, refusal: ArduoError) -> None:
        del self._waiting[arrival]
        arrival.refusal = refusal
        arrival.interrupt(refusal)
