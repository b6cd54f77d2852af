"""Carries gRPC calls to the request guard.

Every method is registered as streaming both ways, which is the same on the wire. gRPC then reads no
request until the guard asks for it, and a call can be ended from another thread.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError, Message

from arduo_api.call import REQUEST_ID
from arduo_api.errors import ArduoError, Reason
from arduo_api.status import to_status
from arduo_services.runtime.guard import Guard, caller_left, new_call
from arduo_services.runtime.methods import Method

Send = Callable[[bytes | None], None]
"""Sends a response, or with None the call's status."""

_NO_DEADLINE = 1e8  # gRPC reports the lack of a deadline as a huge number of seconds


class GrpcAdapter(grpc.GenericRpcHandler):
    def __init__(self, methods: Iterable[Method], guard: Guard) -> None:
        self._guard = guard
        self._methods = {
            method.path: (method, rpc_handler(partial(self._serve, method))) for method in methods
        }

    def service(self, details: grpc.HandlerCallDetails) -> Any:
        """A call that is refused here costs no thread, and its request is never read."""
        if details.method not in self._methods:
            return None
        method, handler = self._methods[details.method]
        try:
            self._guard.screen(method, _header(details.invocation_metadata, "authorization"))
        except ArduoError as refusal:
            return _refusing_handler(refusal.reason, refusal.message)
        return handler

    def _serve(
        self, method: Method, requests: Iterator[bytes], context: grpc.ServicerContext, send: Send
    ) -> None:
        remaining = context.time_remaining()
        call = new_call(
            remaining if remaining < _NO_DEADLINE else None,
            _header(context.invocation_metadata(), REQUEST_ID),
        )
        if not context.add_callback(call.cancel):
            call.cancel()
        exchange = GrpcExchange(method.request_type, requests, context, send, call.request_id)
        try:
            self._guard.answer(method, exchange, call)
        except ArduoError as error:
            exchange.finish(error)
        else:
            exchange.finish(None)


class GrpcExchange:
    """The guard's `Exchange`."""

    def __init__(
        self,
        request_type: type[Message],
        requests: Iterator[bytes],
        context: grpc.ServicerContext,
        send: Send,
        request_id: str = "",
    ) -> None:
        self._request_type = request_type
        self._requests = requests
        self._context = context
        self._send = send
        self._trailers = ((REQUEST_ID, request_id),) if request_id else ()
        self._finished = threading.Lock()
        """The first to finish the call takes it, for good."""

    def read(self) -> bytes | None:
        try:
            return next(self._requests, None)
        except grpc.RpcError:
            raise caller_left() from None

    def decode(self, content: bytes) -> Message:
        try:
            return self._request_type.FromString(content)
        except DecodeError:
            kind = self._request_type.__name__
            cause = f"the request is no valid {kind}, or has a string that is not UTF-8"
            raise ArduoError(Reason.BAD_REQUEST, cause) from None

    def send(self, response: Message) -> None:
        if not self._context.is_active():
            raise caller_left()
        self._send(response.SerializeToString())

    def flush(self) -> None:
        """Nothing is held back."""

    def finish(self, error: ArduoError | None) -> None:
        if not self._finished.acquire(blocking=False):
            return
        trailers: tuple[tuple[str, str | bytes], ...] = self._trailers
        if error:
            status = to_status(error)
            self._context.set_code(status.code)
            self._context.set_details(status.details or "")
            trailers = (*status.trailing_metadata, *trailers)
        self._context.set_trailing_metadata(trailers)
        self._send(None)


def rpc_handler(serve: Callable[[Iterator[bytes], grpc.ServicerContext, Send], None]) -> Any:
    """`serve` sends its own responses and status."""
    behaviour: Any = partial(serve)
    behaviour.experimental_non_blocking = True
    return grpc.stream_stream_rpc_method_handler(behaviour)


class _AtOnce(ThreadPoolExecutor):
    """Runs on gRPC's own thread, which suits only what never waits."""

    def submit(self, run: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        done = Future[Any]()
        done.set_result(run(*arguments, **options))
        return done


@lru_cache(64)
def _refusing_handler(reason: Reason, message: str) -> Any:
    """It does as little as can be, since most calls to an overloaded server come here."""
    status = to_status(ArduoError(reason, message))

    def refuse(_: Any, context: grpc.ServicerContext) -> Any:
        context.abort_with_status(status)

    vars(refuse)["experimental_thread_pool"] = _AtOnce()
    return grpc.stream_stream_rpc_method_handler(refuse)


def _header(metadata: Iterable[Any], key: str) -> str:
    for name, value in metadata:
        if name == key:
            return str(value)
    return ""
