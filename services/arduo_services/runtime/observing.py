"""A server's metrics and its log. Neither ever holds a caller's text."""

import json
import logging
import os
import queue
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

import prometheus_client as prometheus
from google.protobuf.descriptor import MethodDescriptor

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason

log = logging.getLogger("arduo.server")

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)
_WAITING_LINES = 10_000


class Observer:
    def __init__(self) -> None:
        self.registry = prometheus.CollectorRegistry()
        own: dict[str, Any] = {"namespace": "arduo", "registry": self.registry}
        rpc, self._quiet_until = ["service", "method"], 0.0
        prometheus.ProcessCollector(registry=self.registry)
        self._calls = prometheus.Counter("calls", "Finished calls", [*rpc, "code"], **own)
        self._seconds = prometheus.Histogram(
            "call_seconds", "Their time", rpc, buckets=_SECONDS, **own
        )
        self._running = prometheus.Gauge("calls_in_progress", "Calls now running", **own)
        self.serving = prometheus.Gauge(
            "serving", "1 while health says SERVING", ["service"], **own
        )

    def refused(self, method: MethodDescriptor) -> None:
        """Counted each time, but logged once a second: a line for each would slow the rest."""
        names = method.containing_service.name, method.name
        self._calls.labels(*names, Reason.OVERLOADED.status).inc()
        if (now := time.monotonic()) >= self._quiet_until:
            self._quiet_until = now + 1
            log.info("overloaded", extra={"fields": {"service": names[0], "method": names[1]}})

    @contextmanager
    def observed(self, method: MethodDescriptor, call: Call) -> Iterator[None]:
        """Whatever goes wrong inside comes out as an `ArduoError`."""
        started, names = time.perf_counter(), (method.containing_service.name, method.name)
        reason: Reason | None = Reason.CANCELLED  # unless it ends in another way
        fault = {}
        self._running.inc()
        try:
            yield
            reason = None
        except ArduoError as error:
            reason = error.reason
            raise
        except Exception as error:
            # The exception's own text may quote a user's, so only its type and place are told.
            reason, kind = Reason.INTERNAL, type(error).__name__
            fault = {"fault": kind, "where": "".join(traceback.format_tb(error.__traceback__))}
            raise ArduoError(reason, f"{kind} in {method.full_name}") from None
        finally:
            seconds, code = time.perf_counter() - started, reason.status if reason else "OK"
            self._running.dec()
            self._calls.labels(*names, code).inc()
            self._seconds.labels(*names).observe(seconds)
            level = logging.DEBUG if names[1] == "Info" and not reason else logging.INFO
            fields = {
                "request_id": call.request_id,
                "service": names[0],
                "method": names[1],
                "code": code,
            }
            fields |= {"reason": reason.name} if reason else {}
            log.log(
                logging.ERROR if fault else level,
                "call",
                extra={"fields": fields | {"ms": round(1000 * seconds, 1)} | fault},
            )


class JsonLog(logging.Handler):
    """A JSON object a line on standard error. If nobody reads that, lines are dropped, not calls."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: queue.Queue[bytes] = queue.Queue(_WAITING_LINES)
        threading.Thread(target=self._write, name="arduo-log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        when = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {"time": when, "level": record.levelname.lower(), "event": record.getMessage()}
        with suppress(queue.Full):
            self._lines.put_nowait(
                json.dumps(entry | getattr(record, "fields", {})).encode() + b"\n"
            )

    def flush(self) -> None:
        deadline = time.monotonic() + 0.5
        while self._lines.unfinished_tasks and time.monotonic() < deadline:
            time.sleep(0.01)

    def _write(self) -> None:
        while True:
            line = self._lines.get()
            with suppress(OSError):
                os.write(2, line)
            self._lines.task_done()
