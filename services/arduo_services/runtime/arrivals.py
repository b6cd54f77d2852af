"""Requests on their way in. None may take too long, and together they may not fill the memory.

gRPC buffers a request once it is asked for it, and tells its size only when it has all of it. So:

- Two requests are read at a time, since two of the largest fit. The rest wait with their callers.
  A stream's later requests take no turn, since its caller often pauses between them.
- A read that neither ends nor makes the process grow is idle: its caller is silent, or its link is
  slow. It lets others start, so that it holds nobody up.
- The bytes in transit are measured as the growth of the process. Past the limit, reads are refused.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import MAX_REQUEST_BYTES
from arduo_services.runtime.capacity import Quota
from arduo_services.runtime.memory import reclaim_soon, resident_bytes

FIRST_REQUEST_SECONDS = 30
NEXT_REQUEST_SECONDS = 600
"""In a stream, whose caller may be working on what it sends next."""

_READS_AT_ONCE = 2
_TICK_SECONDS = 0.01
_IDLE_SECONDS = 0.05
_IDLE_BYTES = 2 << 20
"""A read is idle if the process grows by less than this in that time."""
_SMALL_GROWTH_BYTES = 32 << 20


@dataclass(eq=False)
class _Arrival:
    interrupt: Callable[[ArduoError], None]
    first: bool
    seconds: float
    started: float = field(default_factory=time.monotonic)
    turn: threading.Event | None = None
    """Set when it may be read, if it had to wait for that."""
    ticks: int = 0
    """Those that found it being read. An ordinary request is whole before a second."""
    memory_before: int = 0
    """The process's, when it was last measured before the read began."""
    refusal: tuple[Reason, str] | None = None


class Arrivals:
    def __init__(self, max_waiting: int, held_bytes: Quota, small: bool = False) -> None:
        """With `small`, no request may be large, so reads are refused long before the limit."""
        self.max_waiting = max_waiting
        self._small = small
        self._held_bytes = held_bytes
        # These lists have the oldest first.
        self._queued: list[_Arrival] = []
        self._reading: list[_Arrival] = []
        self._idle: set[_Arrival] = set()
        self._watched = False
        self._memory = 0
        """The process's, as last measured. To measure it for each request would cost too much."""
        self._lock = threading.Lock()

    def receive(
        self,
        read: Callable[[], bytes | None],
        interrupt: Callable[[ArduoError], None],
        *,
        first: bool = True,
    ) -> bytes | None:
        """What `read` gives. To refuse the request, `interrupt` ends the call, and so the read."""
        seconds = FIRST_REQUEST_SECONDS if first else NEXT_REQUEST_SECONDS
        arrival = _Arrival(interrupt, first, seconds)
        with self._lock:
            self._add(arrival)
        try:
            if arrival.turn:
                arrival.turn.wait()
            content = None if arrival.refusal else read()
        except ArduoError:
            if not arrival.refusal:  # a refusal breaks the read, and is the true cause
                raise
        finally:
            with self._lock:
                self._remove(arrival)
        if arrival.refusal:
            raise ArduoError(*arrival.refusal)
        return content

    def calls_on_their_way(self) -> int:
        """Those whose first request is not here yet, leaving out the silent and the slow.

        It takes no lock, since its caller must never wait, and a count that is one off does no harm.
        """
        return max(0, len(self._queued) + self._busy_reads())

    def _add(self, arrival: _Arrival) -> None:
        if len(self._queued) + len(self._reading) >= self.max_waiting:
            self._make_room()
        if not self._watched:
            self._watched, self._memory = True, resident_bytes()
            threading.Thread(target=self._watch, name="arduo-arrivals", daemon=True).start()
        if not arrival.first or self._may_read():
            self._start_read(arrival)
        else:
            arrival.turn = threading.Event()
            self._queued.append(arrival)

    def _remove(self, arrival: _Arrival) -> None:
        self._idle.discard(arrival)
        for arrivals in (self._reading, self._queued):
            if arrival in arrivals:
                arrivals.remove(arrival)
        self._start_reads()

    def _may_read(self) -> bool:
        """An idle read lets two others start, so that a crowd of silent calls is soon passed."""
        return self._busy_reads() < _READS_AT_ONCE + 2 * len(self._idle)

    def _busy_reads(self) -> int:
        return sum(arrival.first for arrival in self._reading) - len(self._idle)

    def _start_reads(self) -> None:
        while self._queued and self._may_read():
            self._start_read(self._queued.pop(0))

    def _start_read(self, arrival: _Arrival) -> None:
        arrival.memory_before = self._memory
        self._reading.append(arrival)
        if arrival.turn:
            arrival.turn.set()

    def _refuse(self, arrival: _Arrival, refusal: ArduoError) -> None:
        arrival.refusal = refusal.reason, refusal.message
        arrival.interrupt(refusal)
        if arrival.turn:
            arrival.turn.set()
        self._remove(arrival)

    def _make_room(self) -> None:
        """The longest silence gives way, so that calls that never send cannot lock others out."""
        waiting = [*self._reading, *self._queued]
        first_due = min(waiting, key=lambda arrival: arrival.started + arrival.seconds)
        cause = f"{self.max_waiting:,} calls are waiting for their requests; try again"
        self._refuse(first_due, ArduoError(Reason.OVERLOADED, cause))

    def _watch(self) -> None:
        """Runs until a second has passed with no read seen."""
        last_busy = time.monotonic()
        period = _Period([], 0)
        while True:
            time.sleep(_TICK_SECONDS)
            memory = resident_bytes()
            with self._lock:
                self._memory = memory
                if self._reading:
                    last_busy = time.monotonic()
                elif time.monotonic() - last_busy > 1:
                    self._watched = False
                    return
                for arrival in self._reading:
                    arrival.ticks += 1
                if all(arrival.ticks < 2 for arrival in self._reading):
                    continue
                self._time_out()
                self._limit_memory(memory)
                if time.monotonic() - period.started >= _IDLE_SECONDS:
                    if memory - period.memory < _IDLE_BYTES:
                        self._idle.update(set(period.reading) & set(self._reading))
                        self._start_reads()
                    period = _Period([one for one in self._reading if one.first], memory)

    def _time_out(self) -> None:
        now = time.monotonic()
        for arrival in list(self._reading):
            if now - arrival.started > arrival.seconds:
                cause = f"no whole request came within {arrival.seconds:g} seconds"
                self._refuse(arrival, ArduoError(Reason.DEADLINE_EXCEEDED, cause))

    def _limit_memory(self, memory: int) -> None:
        slow = [arrival for arrival in self._reading if arrival.ticks >= 2]
        growth = {arrival: memory - arrival.memory_before for arrival in slow}
        refused = {one for one in slow if self._small and growth[one] > _SMALL_GROWTH_BYTES}

        room = self._held_bytes.limit - self._held_bytes.used
        in_transit = min(max(growth.values(), default=0), len(slow) * MAX_REQUEST_BYTES)
        if in_transit > room:
            # The oldest may finish if it is sure to fit, or large requests could all fail together.
            refused.update(slow[1:] if room >= MAX_REQUEST_BYTES else slow)
        for arrival in refused:
            self._refuse(arrival, self._held_bytes.exceeded())
        if refused:
            reclaim_soon()


@dataclass
class _Period:
    """The reads of first requests, and the process's memory at its start."""

    reading: list[_Arrival]
    memory: int
    started: float = field(default_factory=time.monotonic)
