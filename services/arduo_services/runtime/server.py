"""Listens for gRPC calls, health checks and Prometheus."""

import socket
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Self

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from prometheus_client import start_http_server

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.limits import MAX_REQUEST_BYTES
from arduo_api.security import Security, is_loopback
from arduo_services.runtime.arrivals import Arrivals
from arduo_services.runtime.capacity import MAX_CALLS
from arduo_services.runtime.grpc_adapter import GrpcAdapter
from arduo_services.runtime.grpc_standard import (
    MAX_STANDARD_REQUEST_BYTES,
    MAX_STANDARD_WAITING,
    health_handler,
    reflection_handler,
)
from arduo_services.runtime.guard import Guard
from arduo_services.runtime.health import Check, Health
from arduo_services.runtime.methods import methods_of

_SPARE_THREADS = 128
"""For `Info`, health and reflection as they answer, and calls that are ending."""
_OPTIONS = [
    ("grpc.so_reuseport", 0),
    ("grpc.enable_channelz", 0),  # nothing reads it, and it costs time in every call
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    # A client then looks for new replicas; its calls go on.
    ("grpc.max_connection_age_ms", 300_000),
]


@dataclass(frozen=True)
class Listening:
    host: str = "127.0.0.1"
    port: int = 0
    """0 takes a free one, here and below."""
    security: Security = field(default_factory=Security)
    client_authority: bytes | None = None
    allow_training: bool = False
    max_calls: int = MAX_CALLS
    health_port: int | None = None
    metrics_port: int | None = None

    def __post_init__(self) -> None:
        security, cause = self.security, None
        known = security.token or self.client_authority
        if self.client_authority and not security.certificate:
            cause = "--tls-client-ca needs --tls-cert and --tls-key"
        elif not (is_loopback(self.host) or security.insecure or (security.certificate and known)):
            cause = (
                f"{quoted(self.host)} is beyond loopback, which needs --tls-cert and --tls-key, with "
                "--token-file or --tls-client-ca; add --insecure to listen there without"
            )
        elif self.max_calls < 1:
            cause = f"--max-calls cannot be {self.max_calls}"
        if cause:
            raise ArduoError(Reason.CANNOT_LISTEN, cause)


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
        adapter = GrpcAdapter(methods_of(handlers), self._guard)
        self._server = self._grpc_server([adapter, health, reflection], MAX_REQUEST_BYTES)

        self.health_address: str | None = None
        self.metrics_address: str | None = None
        with ExitStack() as stack:
            self.address = self._listen(self._server, listening.port, self._credentials())
            stack.callback(self._server.stop, 0)
            if listening.health_port is not None:  # Kubernetes' probes speak no TLS
                plain = self._grpc_server([health], MAX_STANDARD_REQUEST_BYTES)
                self.health_address = self._listen(plain, listening.health_port, None)
                stack.callback(plain.stop, 0)
            if listening.metrics_port is not None:
                with self._binding(listening.metrics_port) as host:
                    page, _ = start_http_server(
                        listening.metrics_port, listening.host, self._guard.metrics.registry
                    )
                self.metrics_address = f"{host}:{page.server_port}"
                stack.callback(page.server_close)
                stack.callback(page.shutdown)
            self._listeners = stack.pop_all()

    def watch(self, checks: Mapping[ServiceDescriptor, Check]) -> None:
        """Each service is SERVING from now on, except while its check, if it has one, fails."""
        self._health.watch({service.full_name: check for service, check in checks.items()})

    def stop(self, grace: float = 30) -> None:
        """Refuses new calls, and gives those in flight `grace` seconds."""
        self._health.stop()
        self._server.stop(grace).wait()
        self._listeners.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _grpc_server(
        self, handlers: Sequence[grpc.GenericRpcHandler], max_request_bytes: int
    ) -> grpc.Server:
        waiting = self._guard.arrivals.max_waiting + MAX_STANDARD_WAITING
        threads = self._listening.max_calls + waiting + _SPARE_THREADS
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
        with self._binding(port) as host:
            # gRPC logs why it cannot bind, but does not say; a plain socket does.
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            socket.create_server((self._listening.host, port), family=family).close()
            if not credentials:
                port = server.add_insecure_port(f"{host}:{port}")
            else:
                try:
                    port = server.add_secure_port(f"{host}:{port}", credentials)
                except RuntimeError:
                    raise OSError(
                        "the certificates or the key are not valid, or do not match"
                    ) from None
        server.start()
        return f"{host}:{port}"

    @contextmanager
    def _binding(self, port: int) -> Iterator[str]:
        """Gives the host as an address writes it."""
        host = f"[{self._listening.host}]" if ":" in self._listening.host else self._listening.host
        try:
            yield host
        except (OSError, OverflowError, RuntimeError) as error:
            cause = f"cannot listen on {quoted(f'{host}:{port}')}: {error}"
            raise ArduoError(Reason.CANNOT_LISTEN, cause) from None
