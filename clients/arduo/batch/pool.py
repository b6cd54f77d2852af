"""Hands shards to workers, and finds the rows that kill them.

A worker that dies is replaced by a new actor, which Ray places on any node with room. Work goes only
to actors that have answered since the last death, so none is sent to a node that is gone.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from arduo.batch.cluster import imported_ray
from arduo.batch.job import Job
from arduo.batch.shards import Shard
from arduo.jobs.results import described
from arduo_api.errors import ArduoError, Reason

_TRIES = 2
"""Of a whole shard, and of a single row. A piece between is cut after one."""
_CUTS = 8
_HOPELESS_ROWS = 3
"""So many rows that kill their workers, before any has been answered, end the job."""
_FAILED_STARTS = 5
_PASSING = (Reason.UNAVAILABLE, Reason.OVERLOADED)
_PATIENCE_SECONDS = 60


@dataclass
class _Open:
    shard: Shard
    tables: dict[int, pa.Table] = field(default_factory=dict)
    """By the first of their rows."""
    answered: int = 0


class _Piece(NamedTuple):
    of: _Open
    rows: range
    crashes: int = 0


class Pool:
    def __init__(
        self, job: Job, new_actor: Callable[[], Any], size: int, waiting: Callable[[], object]
    ) -> None:
        """`waiting` is called every second."""
        self._ray, self._job = imported_ray(), job
        self._new_actor, self._waiting = new_actor, waiting
        self._running: dict[Any, tuple[Any, _Piece | None]] = {}
        """By the reference to its answer, each busy actor and its piece. A greeting has none."""
        self._idle: list[Any] = []
        self._again: deque[_Piece] = deque()
        self._answered = self._isolated = self._failed_starts = 0
        self._troubled_since: float | None = None
        for _ in range(size):
            self._greet(new_actor())

    def close(self) -> None:
        for actor in [*self._idle, *(actor for actor, _ in self._running.values())]:
            self._ray.kill(actor)

    def results(self, shards: Iterable[Shard]) -> Iterator[tuple[Shard, pa.Table]]:
        """Each shard once, as it is finished. It reads no further ahead than it has workers."""
        fresh = (_Piece(_Open(shard), range(len(shard.items))) for shard in shards)
        upcoming = next(fresh, None)
        while upcoming or self._again or any(piece for _, piece in self._running.values()):
            ready, _ = self._ray.wait(list(self._running), timeout=1)
            finished = [self._collect(reference) for reference in ready]
            while self._idle and self._again:
                self._assign(self._again.popleft())
            while self._idle and upcoming:
                self._assign(upcoming)
                upcoming = next(fresh, None)
            for done in filter(None, finished):
                yield done.shard, pa.concat_tables(done.tables[row] for row in sorted(done.tables))
            self._waiting()

    def _assign(self, piece: _Piece) -> None:
        actor = self._idle.pop()
        items = piece.of.shard.items[piece.rows.start : piece.rows.stop]
        self._running[actor.run.remote(items)] = actor, piece

    def _greet(self, actor: Any) -> None:
        self._running[actor.ready.remote()] = actor, None

    def _collect(self, reference: Any) -> _Open | None:
        actor, piece = self._running.pop(reference)
        try:
            result = self._ray.get(reference)
        except self._ray.exceptions.RayTaskError as crash:  # the actor lives on
            self._greet(actor)
            return self._crashed(piece, crash)
        except self._ray.exceptions.RayError as crash:
            self._replace(actor)
            return self._crashed(piece, crash)
        if isinstance(result, ArduoError):
            self._greet(actor)
            self._endure(result)
            if piece:
                self._again.append(piece)
            return None
        self._idle.append(actor)
        self._failed_starts = 0
        if not piece:
            return None
        self._answered, self._troubled_since = self._answered + 1, None
        return _filed(piece, result)

    def _replace(self, dead: Any) -> None:
        """Idle actors may have died on the same node, and a row would be blamed for that too."""
        self._ray.kill(dead)
        self._greet(self._new_actor())
        while self._idle:
            self._greet(self._idle.pop())

    def _endure(self, error: ArduoError) -> None:
        """A service that is down or busy gets some time. Any other error is the job's, not a row's."""
        self._troubled_since = self._troubled_since or time.monotonic()
        if (
            error.reason not in _PASSING
            or time.monotonic() - self._troubled_since > _PATIENCE_SECONDS
        ):
            raise error
        time.sleep(0.5)

    def _crashed(self, piece: _Piece | None, crash: Exception) -> _Open | None:
        inner = getattr(crash, "cause", None)
        cause = f"raised {type(inner).__name__}" if inner else "died"
        if not piece:
            self._failed_starts += 1
            if self._failed_starts > _FAILED_STARTS + len(self._running):
                last = str(crash).strip().splitlines()[-1]
                raise ArduoError(Reason.WORKER_DIED, f"the workers cannot start: {last}")
            return None
        of, rows, crashes = piece
        if crashes + 1 < _TRIES and len(rows) in (1, len(of.shard.items)):
            self._again.append(_Piece(of, rows, crashes + 1))
        elif len(rows) > 1:
            size = -(-len(rows) // _CUTS)
            self._again += (_Piece(of, rows[at : at + size]) for at in range(0, len(rows), size))
        else:
            self._isolated += 1
            if self._isolated >= _HOPELESS_ROWS and not self._answered:
                raise ArduoError(
                    Reason.WORKER_DIED, f"a worker {cause} on every row that was tried"
                )
            error = ArduoError(
                Reason.WORKER_DIED, f"its worker {cause} each time that it was tried"
            )
            return _filed(piece, self._job.failure(of.shard.items[rows.start], described(error)))
        return None


def _filed(piece: _Piece, table: pa.Table) -> _Open | None:
    """The piece's shard, if that is now whole."""
    piece.of.tables[piece.rows.start] = table
    piece.of.answered += len(piece.rows)
    return piece.of if piece.of.answered == len(piece.of.shard.items) else None
