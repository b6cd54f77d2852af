"""The Protocols of `interfaces`, implemented by calls to an address."""

import random
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from arduo_api.call import REQUEST_ID, Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.interfaces import CHANGES_MODELS, LONG_JOBS, method_name, streaming
from arduo_api.security import Security, is_local
from arduo_api.status import from_status

_Replies = Generator[Any, None, None]

_PAUSES = (0.1, 0.2, 0.4)
_PASSING = (Reason.UNAVAILABLE, Reason.OVERLOADED)
_MOST_CREDIT, _CREDIT_FOR_AN_ANSWER = 10.0, 0.2
"""A retry spends 1, so that retries do not feed an overload."""
_OPTIONS = [
    ("grpc.lb_policy_name", "round_robin"),
    ("grpc.service_config_disable_resolution", 1),
    # With gRPC's own retries, a stream whose server is killed can hang, past its deadline too.
    ("grpc.enable_retries", 0),
    ("grpc.enable_http_proxy", 0),  # a proxy set for the web must not see users' text
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.keepalive_time_ms", 20_000),  # a peer that hangs fails its calls
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]


class Connection:
    def __init__(self, address: str, security: Security) -> None:
        local = address.startswith("unix:")
        if not local and ("://" in address or not address.rpartition(":")[2].isdecimal()):
            raise ArduoError(Reason.BAD_REQUEST, f"the address {quoted(address)} is not HOST:PORT")
        if not (security.tls or security.insecure or is_local(address)):
            cause = f"text would go to {address} unencrypted; add --tls or --tls-ca, or --insecure"
            raise ArduoError(Reason.BAD_REQUEST, cause)
        self._address, self._credit = address, _MOST_CREDIT
        self._metadata = [("authorization", f"Bearer {security.token}")] * bool(security.token)
        if security.tls:
            trust = grpc.ssl_channel_credentials(
                security.authority, security.key, security.certificate
            )
            self._channel = grpc.secure_channel(address, trust, _OPTIONS)
        else:
            self._channel = grpc.insecure_channel(address, _OPTIONS)

    def stub(self, service: ServiceDescriptor) -> Any:
        """An object with the service's Protocol."""
        methods = {method_name(m): staticmethod(self._method(m)) for m in service.methods}
        return type(f"Remote{service.name}", (), methods)()

    def close(self) -> None:
        self._channel.close()

    def _method(self, method: MethodDescriptor) -> Callable[[Any, Call], Any]:
        service = method.containing_service
        who = f"{service.name} at {self._address}"
        invoke = getattr(self._channel, streaming(method))(
            f"/{service.full_name}/{method.name}",
            request_serializer=GetMessageClass(method.input_type).SerializeToString,
            response_deserializer=GetMessageClass(method.output_type).FromString,
        )

        def attempt(request: Any, call: Call) -> _Replies:
            raised: list[Exception] = []
            if method.client_streaming:
                request = _guarded(request, raised)
            start = invoke if method.server_streaming else invoke.future
            metadata = [*self._metadata, (REQUEST_ID, call.request_id)]
            running = start(request, timeout=call.remaining(), metadata=metadata)
            with call.stopping(running.cancel):
                call.check()
                try:
                    yield from running if method.server_streaming else [running.result()]
                except grpc.RpcError as failure:
                    raise (raised[0] if raised else from_status(failure, who)) from None
                except grpc.FutureCancelledError:
                    call.check()
            if raised:
                raise raised[0]

        def responses(request: Any, call: Call) -> Iterator[Any]:
            safe = method.name not in CHANGES_MODELS | LONG_JOBS
            again = safe and not isinstance(request, Iterator)
            return self._retried(lambda: attempt(request, call), _PAUSES * again, call)

        def response(request: Any, call: Call) -> Any:
            (only,) = responses(request, call)
            return only

        return responses if method.server_streaming else response

    def _retried(
        self, attempt: Callable[[], _Replies], pauses: Iterable[float], call: Call
    ) -> Iterator[Any]:
        """Only until the first response, so that none comes twice."""
        for pause in (*pauses, None):
            try:
                first = list(islice(replies := attempt(), 1))
                break
            except ArduoError as error:
                left = call.remaining()
                if not pause or error.reason not in _PASSING or self._credit < 1:
                    raise
                if left is not None and left < 2 * pause:
                    raise
            self._credit -= 1
            time.sleep(pause * random.uniform(0.8, 1.2))
        self._credit = min(self._credit + _CREDIT_FOR_AN_ANSWER, _MOST_CREDIT)
        with closing(replies):
            yield from first
            yield from replies


def _guarded(requests: Iterable[Any], raised: list[Exception]) -> Iterator[Any]:
    """gRPC reads requests on its own thread, and would log their exception and lose it."""
    try:
        yield from requests
    except Exception as error:
        raised.append(error)
