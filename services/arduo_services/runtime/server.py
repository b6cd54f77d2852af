"""Serves handlers over gRPC, with standard health and reflection."""

import ipaddress
import logging
import socket
import traceback
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.interfaces import method_name, streaming
from arduo_api.limits import MAX_REQUEST_BYTES
from arduo_api.status import to_status
from arduo_services.runtime.requests import MAX_CONCURRENT_CALLS

log = logging.getLogger(__name__)

_NO_DEADLINE = 1e8  # gRPC reports the lack of a deadline as a huge number of seconds


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Server:
    """Listens from construction until `stop`. Port 0 takes a free one: see `address`."""

    def __init__(self, handlers: Mapping[ServiceDescriptor, object], host: str, port: int) -> None:
        self._server = grpc.server(
            ThreadPoolExecutor(MAX_CONCURRENT_CALLS, "arduo-call"),
            maximum_concurrent_rpcs=MAX_CONCURRENT_CALLS,
            options=[
                ("grpc.so_reuseport", 0),
                ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
            ],
        )
        self._health = health.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        for service, handler in handlers.items():
            methods = {method.name: _rpc(method, handler) for method in service.methods}
            generic = grpc.method_handlers_generic_handler(service.full_name, methods)
            self._server.add_generic_rpc_handlers([generic])
            self._health.set(service.full_name, health_pb2.HealthCheckResponse.SERVING)
        names = [service.full_name for service in handlers]
        names += [health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, self._server)

        written = f"[{host}]" if ":" in host else host
        try:
            # gRPC logs why it cannot bind, but does not say; a plain socket does.
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            socket.create_server((host, port), family=family).close()
            self.address = f"{written}:{self._server.add_insecure_port(f'{written}:{port}')}"
        except (OSError, OverflowError, RuntimeError) as error:
            where = quoted(f"{written}:{port}")
            raise ArduoError(Reason.CANNOT_LISTEN, f"cannot listen on {where}: {error}") from None
        self._server.start()

    def stop(self, grace: float = 30) -> None:
        """Refuses new calls, and gives those in flight `grace` seconds."""
        self._health.enter_graceful_shutdown()
        self._server.stop(grace).wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def _rpc(method: MethodDescriptor, handler: object) -> Any:
    """The one adapter between gRPC and a handler: errors, deadline and cancellation."""

    def responses(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
        remaining = context.time_remaining()
        call = Call(remaining if remaining < _NO_DEADLINE else None)
        if not context.add_callback(call.cancel):
            call.cancel()
        try:
            result = getattr(handler, method_name(method))(request, call)
            yield from result if method.server_streaming else [result]
        except ArduoError as error:
            context.abort_with_status(to_status(error))
        except grpc.RpcError:  # the caller left while streaming its requests
            return
        except Exception as error:
            # The exception's own text may quote a user's, so only its type and place are logged.
            fault = f"{type(error).__name__} in {method.full_name}"
            log.error("%s\n%s", fault, "".join(traceback.format_tb(error.__traceback__)))
            context.abort_with_status(to_status(ArduoError(Reason.INTERNAL, fault)))

    def response(request: Any, context: grpc.ServicerContext) -> Any:
        return next(responses(request, context))

    return getattr(grpc, f"{streaming(method)}_rpc_method_handler")(
        responses if method.server_streaming else response,
        request_deserializer=GetMessageClass(method.input_type).FromString,
        response_serializer=GetMessageClass(method.output_type).SerializeToString,
    )
