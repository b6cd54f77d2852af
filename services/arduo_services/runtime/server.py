"""Listens for gRPC and HTTP calls, health checks and Prometheus."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Self

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from prometheus_client import start_http_server

from arduo_api.limits import MAX_REQUEST_BYTES
from arduo_api.security import is_loopback
from arduo_services.runtime.arrivals import Arrivals
from arduo_services.runtime.grpc_adapter import GrpcAdapter
from arduo_services.runtime.grpc_standard import (
    MAX_STANDARD_REQUEST_BYTES,
    MAX_STANDARD_WAITING,
    health_handler,
    reflection_handler,
)
from arduo_services.runtime.guard import Guard
from arduo_services.runtime.health import Check, Health
from arduo_services.runtime.listening import Listening
from arduo_services.runtime.methods import methods_of

_OPTIONS = [
    ("grpc.so_reuseport", 0),
    ("grpc.enable_channelz", 0),  # nothing reads it, and it costs time in every call
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    # A client then looks for new replicas; its calls go on.
    ("grpc.max_connection_age_ms", 300_000),
]


class Server:
    """Listens from construction until `stop`. Health says NOT_SERVING until `watch`."""

    def __init__(self, handlers: Mapping[ServiceDescriptor, object], listening: Listening) -> None:
        self._listening = listening
        allow_training = listening.allow_training or is_loopback(listening.host)
        self._guard = Guard(listening.security.token, allow_training, listening.max_calls)
        services = [service.full_name for service in handlers]
        self._health = Health(services, self._guard.metrics)

        tokenless = Arrivals(MAX_STANDARD_WAITING, self._guard.capacity.bytes, small=True)
        health = health_handler(self._health.servicer, tokenless)
        reflection = reflection_handler(services, tokenless)
        methods = methods_of(handlers)
        adapter = GrpcAdapter(methods, self._guard)
        self._server = self._grpc_server([adapter, health, reflection], MAX_REQUEST_BYTES)

        self.health_address: str | None = None
        self.metrics_address: str | None = None
        self.http_address: str | None = None
        self.http_url: str | None = None
        self._http = None
        with ExitStack() as stack:
            self.address = self._listen(self._server, listening.port, self._credentials())
            stack.callback(self._server.stop, 0)
            if listening.health_port is not None:  # Kubernetes' probes speak no TLS
                plain = self._grpc_server([health], MAX_STANDARD_REQUEST_BYTES)
                self.health_address = self._listen(plain, listening.health_port, None)
                stack.callback(plain.stop, 0)
            if listening.metrics_port is not None:
                with listening.binding(listening.metrics_port):
                    page, _ = start_http_server(
                        listening.metrics_port, listening.host, self._guard.metrics.registry
                    )
                self.metrics_address = listening.address(page.server_port)
                stack.callback(page.server_close)
                stack.callback(page.shutdown)
            if listening.http_port is not None:
                from arduo_services.runtime.http_server import HttpServer  # slow to import

                self._http = HttpServer(methods, self._guard, listening, self._health.is_serving)
                self.http_address, self.http_url = self._http.address, self._http.url
            self._listeners = stack.pop_all()

    def watch(self, checks: Mapping[ServiceDescriptor, Check]) -> None:
        """Each service is SERVING from now on, except while its check, if it has one, fails."""
        self._health.watch({service.full_name: check for service, check in checks.items()})

    def stop(self, grace: float = 30) -> None:
        """Refuses new calls, and gives those in flight `grace` seconds."""
        self._health.stop()
        stopped = self._server.stop(grace)
        if self._http:
            self._http.stop(grace)
        stopped.wait()
        self._listeners.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _grpc_server(
        self, handlers: Sequence[grpc.GenericRpcHandler], max_request_bytes: int
    ) -> grpc.Server:
        threads = self._guard.max_threads + MAX_STANDARD_WAITING
        return grpc.server(
            ThreadPoolExecutor(threads, "arduo-call"),  # which starts a thread only when it must
            list(handlers),
            maximum_concurrent_rpcs=threads,
            options=[*_OPTIONS, ("grpc.max_receive_message_length", max_request_bytes)],
        )

    def _credentials(self) -> grpc.ServerCredentials | None:
        security, clients = self._listening.security, self._listening.client_authority
        if not (security.key and security.certificate):
            return None
        return grpc.ssl_server_credentials(
            [(security.key, security.certificate)], clients, bool(clients)
        )

    def _listen(
        self, server: grpc.Server, port: int, credentials: grpc.ServerCredentials | None
    ) -> str:
        # gRPC logs why it cannot bind, but does not say; a plain socket does.
        self._listening.bound_socket(port).close()
        address = self._listening.address(port)
        with self._listening.binding(port):
            if not credentials:
                port = server.add_insecure_port(address)
            else:
                try:
                    port = server.add_secure_port(address, credentials)
                except RuntimeError:
                    raise OSError(
                        "the certificates or the key are not valid, or do not match"
                    ) from None
        server.start()
        return self._listening.address(port)
