"""What every request passes through on its way to a handler, whatever its transport.

A transport first calls `screen`, with a call's headers alone, and then `answer`. Both raise only
`ArduoError`, and both count and log what they did.
"""

import hmac
import logging
import re
import time
import traceback
from collections.abc import Generator, Iterator
from typing import Any, Protocol

from google.protobuf.message import Message

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import MAX_STREAM_BYTES
from arduo_services.runtime.arrivals import Arrivals
from arduo_services.runtime.capacity import Capacity
from arduo_services.runtime.logs import log_event
from arduo_services.runtime.memory import reclaim_soon
from arduo_services.runtime.methods import Method
from arduo_services.runtime.metrics import Metrics

_REQUEST_IDS = re.compile(r"[\w.:,-]{1,4096}", re.ASCII)
_LARGE_REQUEST_BYTES = 8 << 20
_OVERLOAD_SECONDS = 5
_SPARE_WAITING = 128
"""So many more calls than a server runs at once may be waiting for their requests."""
_SPARE_THREADS = 128
"""For `Info`, health and reflection as they answer, and calls that are ending."""


class Exchange(Protocol):
    """One call, as its transport carries it."""

    def read(self) -> bytes | None:
        """Waits for the next request. None says that there are no more."""

    def decode(self, content: bytes) -> Message: ...

    def send(self, response: Message) -> None:
        """Raises CANCELLED if the caller has left."""

    def flush(self) -> None:
        """Sends what `send` held back. It follows the last response."""

    def finish(self, error: ArduoError | None) -> None:
        """Ends the call, and a `read` with it. Any thread may call this; only the first counts."""


def new_call(timeout: float | None, request_id: str) -> Call:
    """It keeps the caller's id only if that is fit for a log."""
    return Call(timeout, request_id if _REQUEST_IDS.fullmatch(request_id) else "")


def caller_left() -> ArduoError:
    return ArduoError(Reason.CANCELLED, "the caller left")


def fault_fields(error: Exception) -> dict[str, str]:
    """For the log. The exception's own text may quote a user's, so it has only its type and place."""
    where = "".join(traceback.format_tb(error.__traceback__))
    return {"fault": type(error).__name__, "where": where}


class Guard:
    def __init__(self, token: str | None, allow_training: bool, max_calls: int) -> None:
        self._authorization = f"Bearer {token}".encode() if token else None
        self._allow_training = allow_training
        self.capacity = Capacity(max_calls)
        self.arrivals = Arrivals(max_calls + _SPARE_WAITING, self.capacity.bytes)
        self.max_threads = max_calls + self.arrivals.max_waiting + _SPARE_THREADS
        """A transport needs one for each call that it has passed to `answer`."""
        self.metrics = Metrics()
        self._last_logged: dict[Reason, float] = {}

    def screen(self, method: Method, authorization: str) -> None:
        """Refuses what can be refused before a request is read. It never waits."""
        try:
            self._authenticate(authorization)
            if method.is_training and not self._allow_training:
                cause = "is off on a server beyond loopback, unless it has --allow-training"
                raise ArduoError(Reason.MODEL_PROTECTED, f"{method.name} {cause}")
            if not method.is_info:  # which is always answered, since health goes by it
                self.capacity.calls.check(1 + self._calls_ahead())
                self.capacity.bytes.check(1)
            if method.is_long_job:
                self.capacity.jobs.check(1)
        except ArduoError as refusal:
            self._record_refusal(method, refusal.reason)
            raise

    def answer(self, method: Method, exchange: Exchange, call: Call) -> None:
        """Reads the requests, runs the handler and sends its responses."""
        started = time.perf_counter()
        reason, fault = None, None
        self.metrics.running.inc()
        try:
            self._answer(method, exchange, call)
        except ArduoError as error:
            reason = error.reason
            raise
        except Exception as error:
            reason, fault = Reason.INTERNAL, fault_fields(error)
            cause = f"{type(error).__name__} in {method.service}.{method.name}"
            raise ArduoError(reason, cause) from None
        finally:
            self.metrics.running.dec()
            self._record_call(method, call, time.perf_counter() - started, reason, fault)

    def _calls_ahead(self) -> int:
        """Those that will take a slot before a new call can.

        Left uncounted, a flood would follow each freed slot in, to be refused only after it was read,
        at several times the cost. They count only on a server that has just been full, which callers
        that send nothing cannot bring about.
        """
        if time.monotonic() - self.capacity.calls.last_full > _OVERLOAD_SECONDS:
            return 0
        return self.arrivals.calls_on_their_way()

    def _authenticate(self, authorization: str) -> None:
        if self._authorization is None:
            return
        if not authorization:
            cause = (
                "the server needs a token; give it in ARDUO_TOKEN or with --token-file, "
                "or send 'authorization: Bearer TOKEN'"
            )
            raise ArduoError(Reason.UNAUTHENTICATED, cause)
        if not hmac.compare_digest(authorization.encode(errors="replace"), self._authorization):
            raise ArduoError(Reason.UNAUTHENTICATED, "the token is wrong")

    def _answer(self, method: Method, exchange: Exchange, call: Call) -> None:
        requests = self._requests(exchange, call)
        try:
            # A call gets its slot only once it has sent something.
            first = next(requests, None)
            if method.streams_requests:
                self._run(method, _chained(first, requests), exchange, call)
            elif first is not None:
                self._run(method, first, exchange, call)
            else:
                raise ArduoError(Reason.BAD_REQUEST, f"{method.name} was sent no request")
        finally:
            requests.close()

    def _requests(self, exchange: Exchange, call: Call) -> Generator[Message, None, None]:
        """Each one's bytes are counted until the next is asked for, or this is closed."""
        total, first = 0, True
        while True:
            content = self.arrivals.receive(exchange.read, exchange.finish, first=first)
            call.check()
            if content is None:
                return
            total, first = total + len(content), False
            if total > MAX_STREAM_BYTES:
                cause = f"the stream passes {MAX_STREAM_BYTES >> 30} GiB"
                raise ArduoError(Reason.TOO_LARGE, cause)
            size = len(content)
            try:
                with self.capacity.bytes.taken(size):
                    request = exchange.decode(content)
                    del content  # or a large request would be in memory twice
                    yield request
                    del request
            finally:
                if size >= _LARGE_REQUEST_BYTES:
                    reclaim_soon()

    def _run(self, method: Method, request: Any, exchange: Exchange, call: Call) -> None:
        if method.is_info:
            info = method.run(request, call)
            info = type(info).FromString(info.SerializeToString())  # the handler may keep its own
            info.service.limits.update(self.capacity.limits())
            exchange.send(info)
            return
        jobs = 1 if method.is_long_job else 0
        with self.capacity.calls.taken(1), self.capacity.jobs.taken(jobs):
            if method.streams_responses:
                for response in method.run(request, call):
                    exchange.send(response)
            else:
                exchange.send(method.run(request, call))
            exchange.flush()

    def _record_refusal(self, method: Method, reason: Reason) -> None:
        """Counted each time, but logged once a second: a line for each would slow the rest."""
        self.metrics.count(method, reason.status)
        now = time.monotonic()
        if reason not in self._last_logged or now - self._last_logged[reason] >= 1:
            self._last_logged[reason] = now
            fields: dict[str, object] = {"service": method.service, "method": method.name}
            log_event(logging.INFO, reason.name.lower(), fields)

    def _record_call(
        self,
        method: Method,
        call: Call,
        seconds: float,
        reason: Reason | None,
        fault: dict[str, str] | None,
    ) -> None:
        code = reason.status if reason else "OK"
        self.metrics.count(method, code)
        self.metrics.time(method, seconds)
        fields: dict[str, object] = {
            "request_id": call.request_id,
            "service": method.service,
            "method": method.name,
            "code": code,
            "ms": round(1000 * seconds, 1),
        }
        level = logging.INFO
        if reason:
            fields["reason"] = reason.name
        elif method.is_info:
            level = logging.DEBUG
        if fault:
            fields.update(fault)
            level = logging.ERROR
        log_event(level, "call", fields)


def _chained(first: Message | None, rest: Iterator[Message]) -> Iterator[Message]:
    if first is not None:
        yield first
        yield from rest
