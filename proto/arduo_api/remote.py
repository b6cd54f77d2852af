"""The Protocols of `interfaces`, implemented by calls to an address."""

import random
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from types import SimpleNamespace
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from arduo_api.call import REQUEST_ID, Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.interfaces import CHANGES_MODELS, LONG_JOBS, method_name, streaming
from arduo_api.security import Security, is_local
from arduo_api.status import from_status

_Responses = Generator[Any, None, None]

KEEPALIVE_SECONDS = 310
"""A stock gRPC server drops a connection that pings more often than every five minutes."""
RETRY_WITHIN_SECONDS = 2
"""A call that fails later than this may have cost its server much, and is not sent again."""

_RETRY_PAUSES = (0.1, 0.2, 0.4)
_OPTIONS = [
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.service_config_disable_resolution", 1),
    # With gRPC's own retries, a stream whose server is killed can hang, past its deadline too.
    ("grpc.enable_retries", 0),
    ("grpc.enable_http_proxy", 0),  # a proxy set for the web must not see users' text
    ("grpc.enable_channelz", 0),  # nothing reads it, and it costs time in every call
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]


class Connection:
    def __init__(self, address: str, security: Security) -> None:
        """It refuses an address before it looks it up or connects to it."""
        _check_address(address, security)
        self._address = address
        self._retries = _RetryBudget()
        self._metadata = []
        if security.token:
            self._metadata.append(("authorization", f"Bearer {security.token}"))
        options = [*_OPTIONS, ("grpc.keepalive_time_ms", round(1000 * KEEPALIVE_SECONDS))]
        if security.tls:
            credentials = grpc.ssl_channel_credentials(
                security.authority, security.key, security.certificate
            )
            self._channel = grpc.secure_channel(address, credentials, options)
        else:
            self._channel = grpc.insecure_channel(address, options)

    def stub(self, service: ServiceDescriptor) -> Any:
        """An object with the service's Protocol."""
        callee = f"{service.name} at {self._address}"
        methods = {
            method_name(method): _RemoteMethod(
                method, self._channel, callee, self._metadata, self._retries
            )
            for method in service.methods
        }
        return SimpleNamespace(**methods)

    def close(self) -> None:
        self._channel.close()


def _check_address(address: str, security: Security) -> None:
    has_port = "://" not in address and address.rpartition(":")[2].isdecimal()
    if not (has_port or address.startswith("unix:")):
        raise ArduoError(Reason.BAD_REQUEST, f"the address {quoted(address)} is not HOST:PORT")
    if not (security.tls or security.insecure or is_local(address)):
        cause = f"text would go to {address} unencrypted; add --tls or --tls-ca, or --insecure"
        raise ArduoError(Reason.BAD_REQUEST, cause)


class _RetryBudget:
    """Answers earn retries, so that retries stop while most calls fail, and feed no overload."""

    _MOST = 10.0
    _FOR_AN_ANSWER = 0.2

    def __init__(self) -> None:
        self._left = self._MOST

    def earn(self) -> None:
        self._left = min(self._left + self._FOR_AN_ANSWER, self._MOST)

    def spend(self) -> bool:
        if self._left < 1:
            return False
        self._left -= 1
        return True


class _RemoteMethod:
    def __init__(
        self,
        method: MethodDescriptor,
        channel: grpc.Channel,
        callee: str,
        metadata: list[tuple[str, str]],
        retries: _RetryBudget,
    ) -> None:
        self._method = method
        self._callee = callee
        self._metadata = metadata
        self._retries = retries
        self._repeatable = method.name not in CHANGES_MODELS | LONG_JOBS
        invoke = getattr(channel, streaming(method))(
            f"/{method.containing_service.full_name}/{method.name}",
            request_serializer=GetMessageClass(method.input_type).SerializeToString,
            response_deserializer=GetMessageClass(method.output_type).FromString,
        )
        self._start = invoke if method.server_streaming else invoke.future

    def __call__(self, request: Any, call: Call) -> Any:
        responses = self._with_retries(request, call)
        if self._method.server_streaming:
            return responses
        (response,) = responses
        return response

    def _with_retries(self, request: Any, call: Call) -> _Responses:
        """Only until the first response, so that none comes twice."""
        repeatable = self._repeatable and not isinstance(request, Iterator)
        pauses = iter(_RETRY_PAUSES if repeatable else ())
        while True:
            started = time.monotonic()
            responses = self._attempt(request, call)
            try:
                first = list(islice(responses, 1))
                break
            except ArduoError as error:
                pause = next(pauses, None)
                if pause is None or not _worth_retrying(error, started, pause, call):
                    raise
                if not self._retries.spend():
                    raise
            time.sleep(pause * random.uniform(0.8, 1.2))
        self._retries.earn()
        with closing(responses):
            yield from first
            yield from responses

    def _attempt(self, request: Any, call: Call) -> _Responses:
        request_errors: list[Exception] = []
        if self._method.client_streaming:
            # A server gives a call little time for its first request, so that is made beforehand.
            rest = iter(request)
            request = chain(list(islice(rest, 1)), _catching(rest, request_errors))
        metadata = [*self._metadata, (REQUEST_ID, call.request_id)]
        running = self._start(request, timeout=call.remaining(), metadata=metadata)
        with call.stopping(running.cancel):
            call.check()
            try:
                if self._method.server_streaming:
                    yield from running
                else:
                    yield running.result()
            except grpc.RpcError as failure:
                if not request_errors:
                    raise from_status(failure, self._callee) from None
            except grpc.FutureCancelledError:
                call.check()
        if request_errors:
            raise request_errors[0]


def _worth_retrying(error: ArduoError, started: float, pause: float, call: Call) -> bool:
    if error.reason not in (Reason.UNAVAILABLE, Reason.OVERLOADED):
        return False
    if time.monotonic() - started > RETRY_WITHIN_SECONDS:
        return False
    remaining = call.remaining()
    return remaining is None or remaining >= 2 * pause


def _catching(requests: Iterable[Any], errors: list[Exception]) -> Iterator[Any]:
    """gRPC reads requests on its own thread, and would log their exception and lose it."""
    try:
        yield from requests
    except Exception as error:
        errors.append(error)
