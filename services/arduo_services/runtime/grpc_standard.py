"""gRPC's standard health and reflection services.

They need no token, so their requests must be small, and wait apart from those of other services:
neither kind of caller can hold up the other.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import grpc
from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_reflection.v1alpha import reflection
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest

from arduo_api.errors import ArduoError, Reason
from arduo_services.runtime.arrivals import Arrivals
from arduo_services.runtime.capacity import Quota
from arduo_services.runtime.grpc_adapter import GrpcExchange, Send, rpc_handler
from arduo_services.runtime.memory import reclaim_soon

MAX_STANDARD_REQUEST_BYTES = 64 << 10
MAX_STANDARD_WAITING = 128
MAX_REFLECTION_STREAMS = 16


def health_handler(servicer: health.HealthServicer, arrivals: Arrivals) -> grpc.GenericRpcHandler:
    def check(requests: Iterator[bytes], context: grpc.ServicerContext, send: Send) -> None:
        exchange = GrpcExchange(HealthCheckRequest, requests, context, send)
        try:
            request = next(_requests(exchange, arrivals), HealthCheckRequest())
            exchange.send(servicer.Check(request, context))
        except ArduoError as error:
            exchange.finish(error)
        else:
            exchange.finish(None)

    def watch(requests: Iterator[bytes], context: grpc.ServicerContext, send: Send) -> None:
        exchange = GrpcExchange(HealthCheckRequest, requests, context, send)

        def tell(response: Any) -> None:
            if response is None:
                exchange.finish(None)
            else:
                send(response.SerializeToString())

        try:
            request = next(_requests(exchange, arrivals), HealthCheckRequest())
            servicer.Watch(request, context, tell)  # it returns at once, and holds no thread
        except ArduoError as error:
            exchange.finish(error)

    handlers = {"Check": rpc_handler(check), "Watch": rpc_handler(watch)}
    return grpc.method_handlers_generic_handler(health.SERVICE_NAME, handlers)


def reflection_handler(services: Sequence[str], arrivals: Arrivals) -> grpc.GenericRpcHandler:
    known = [*services, health.SERVICE_NAME, reflection.SERVICE_NAME]
    servicer = reflection.ReflectionServicer(known)
    streams = Quota("max_reflection_streams", MAX_REFLECTION_STREAMS)

    def reflect(requests: Iterator[bytes], context: grpc.ServicerContext, send: Send) -> None:
        exchange = GrpcExchange(ServerReflectionRequest, requests, context, send)
        try:
            for request in _requests(exchange, arrivals):
                with streams.taken(1):  # sending waits for as long as the caller does not read
                    for response in servicer.ServerReflectionInfo([request], context):
                        exchange.send(response)
        except ArduoError as error:
            exchange.finish(error)
        else:
            exchange.finish(None)

    handlers = {"ServerReflectionInfo": rpc_handler(reflect)}
    return grpc.method_handlers_generic_handler(reflection.SERVICE_NAME, handlers)


def _requests(exchange: GrpcExchange, arrivals: Arrivals) -> Iterator[Any]:
    while True:
        content = arrivals.receive(exchange.read, exchange.finish)
        if content is None:
            return
        if len(content) > MAX_STANDARD_REQUEST_BYTES:
            reclaim_soon()
            cause = f"this request may have {MAX_STANDARD_REQUEST_BYTES:,} bytes at most"
            raise ArduoError(Reason.TOO_LARGE, cause)
        yield exchange.decode(content)
