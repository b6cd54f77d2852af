"""The Protocols of `interfaces`, implemented by calls to an address."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.interfaces import method_name, streaming
from arduo_api.status import from_status

_OPTIONS = [
    ("grpc.enable_http_proxy", 0),  # a proxy set for the web must not see users' text
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
]


class Connection:
    def __init__(self, address: str) -> None:
        local = address.startswith("unix:")
        if not local and ("://" in address or not address.rpartition(":")[2].isdecimal()):
            raise ArduoError(Reason.BAD_REQUEST, f"the address {quoted(address)} is not HOST:PORT")
        self._address = address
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

        def responses(request: Any, call: Call) -> Iterator[Any]:
            raised: list[Exception] = []
            if method.client_streaming:
                request = _guarded(request, raised)
            start = invoke if method.server_streaming else invoke.future
            running = start(request, timeout=call.remaining())
            with call.stopping(running.cancel):
                try:
                    yield from running if method.server_streaming else [running.result()]
                except grpc.RpcError as failure:
                    raise (raised[0] if raised else from_status(failure, who)) from None
                except grpc.FutureCancelledError:
                    call.check()
            if raised:
                raise raised[0]

        def response(request: Any, call: Call) -> Any:
            (only,) = responses(request, call)
            return only

        return responses if method.server_streaming else response


def _guarded(requests: Iterable[Any], raised: list[Exception]) -> Iterator[Any]:
    """gRPC reads requests on its own thread, and would log their exception and lose it."""
    try:
        yield from requests
    except Exception as error:
        raised.append(error)
