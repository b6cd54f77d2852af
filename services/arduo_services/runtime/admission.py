"""Which calls a server takes: the caller's token, what is switched off, and how full it is."""

import hmac
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from google.protobuf.descriptor import MethodDescriptor

from arduo_api.errors import ArduoError, Reason
from arduo_api.interfaces import CHANGES_MODELS, LONG_JOBS
from arduo_api.limits import MAX_REQUEST_BYTES, MAX_STREAM_BYTES

MAX_CALLS = 128
MAX_LONG_JOBS = 2
MAX_HELD_BYTES = 2 * MAX_REQUEST_BYTES


class Admission:
    def __init__(self, token: str | None, training: bool, max_calls: int) -> None:
        self._expected = token and f"Bearer {token}".encode()
        self._training = training
        self.limits = {
            "max_concurrent_calls": max_calls,
            "max_concurrent_jobs": MAX_LONG_JOBS,
            "max_concurrent_bytes": MAX_HELD_BYTES,
        }
        self._held = dict.fromkeys(self.limits, 0)
        self._lock = threading.Lock()

    def authenticate(self, authorization: str) -> None:
        if self._expected and not hmac.compare_digest(authorization.encode(), self._expected):
            cause = "the server needs a token; give it in ARDUO_TOKEN or with --token-file"
            raise ArduoError(
                Reason.UNAUTHENTICATED, "the token is wrong" if authorization else cause
            )

    def overload(self, method: MethodDescriptor, size: int = 0) -> ArduoError | None:
        for name, more in self._wanted(method, size).items():
            if self._held[name] + more > (limit := self.limits[name]):
                cause = f"{method.containing_service.name} is at its {name} of {limit:,}; try again"
                return ArduoError(Reason.OVERLOADED, cause)
        return None

    def _wanted(self, method: MethodDescriptor, size: int) -> dict[str, int]:
        amounts = method.name != "Info", method.name in LONG_JOBS, size
        return dict(zip(self.limits, amounts, strict=True))

    @contextmanager
    def admitted(self, method: MethodDescriptor, size: int) -> Iterator[None]:
        """Refuses at once; nothing waits here. `Info` is always answered, since health goes by it."""
        if not self._training and method.name in CHANGES_MODELS | LONG_JOBS - {"Correlate"}:
            cause = (
                f"{method.name} is off on a server beyond loopback, unless it has --allow-training"
            )
            raise ArduoError(Reason.MODEL_PROTECTED, cause)
        wanted = self._wanted(method, size)
        with self._lock:
            if overload := self.overload(method, size):
                raise overload
            self._held = {name: held + wanted[name] for name, held in self._held.items()}
        try:
            yield
        finally:
            with self._lock:
                self._held = {name: held - wanted[name] for name, held in self._held.items()}


def within_limit(requests: Iterable[Any]) -> Iterator[Any]:
    size = 0
    for request in requests:
        if (size := size + request.ByteSize()) > MAX_STREAM_BYTES:
            raise ArduoError(Reason.TOO_LARGE, f"the stream passes {MAX_STREAM_BYTES >> 30} GiB")
        yield request
