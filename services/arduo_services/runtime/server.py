"""Serves handlers over gRPC, with standard health and reflection."""

import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Self

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2_grpc
from grpc_health.v1.health_pb2 import HealthCheckResponse
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.limits import MAX_REQUEST_BYTES
from arduo_api.security import Security, is_loopback
from arduo_services.runtime.adapter import Adapter
from arduo_services.runtime.admission import MAX_CALLS, Admission
from arduo_services.runtime.observing import Observer, log

LIVENESS = "liveness"
"""A name for health checks that is SERVING for as long as the process answers."""

_SPARE_THREADS = 32
"""For `Info`, health and reflection. Past them, gRPC itself refuses."""
_WATCH_SECONDS = 1
_OPTIONS = [
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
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
        self._listening, self._observer = listening, Observer()
        training = listening.allow_training or is_loopback(listening.host)
        self._admission = Admission(listening.security.token, training, listening.max_calls)
        self._health, self._stopping = health.HealthServicer(), threading.Event()
        self._names = [service.full_name for service in handlers]
        self._states: dict[str, str | None] = {}
        self._health.set(LIVENESS, HealthCheckResponse.SERVING)
        self._set(dict.fromkeys(self._names, "warming up"))

        threads = listening.max_calls + _SPARE_THREADS
        self._server = self._grpc_server(threads)
        self._server.add_generic_rpc_handlers([Adapter(handlers, self._admission, self._observer)])
        known = [*self._names, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(known, self._server)

        self.health_address = self.metrics_address = None
        with ExitStack() as stack:
            self.address = self._listen(self._server, listening.port, self._credentials())
            stack.callback(self._server.stop, 0)
            if listening.health_port is not None:  # Kubernetes' probes speak no TLS
                plain = self._grpc_server(4)
                self.health_address = self._listen(plain, listening.health_port, None)
                stack.callback(plain.stop, 0)
            if listening.metrics_port is not None:
                with self._binding(listening.metrics_port) as host:
                    page, _ = start_http_server(
                        listening.metrics_port, listening.host, self._observer.registry
                    )
                self.metrics_address = f"{host}:{page.server_port}"
                stack.callback(page.server_close)
                stack.callback(page.shutdown)
            self._listeners = stack.pop_all()

    def watch(self, checks: Mapping[ServiceDescriptor, Callable[[], object]]) -> None:
        """Each service is SERVING from now on, but for while its check, if it has one, raises."""

        def look() -> None:
            causes: dict[object, str | None] = {}
            for check in set(checks.values()):
                try:
                    causes[check] = None
                    check()
                except ArduoError as error:
                    causes[check] = str(error)
            own = {service.full_name: causes[check] for service, check in checks.items()}
            self._set({name: own.get(name) for name in self._names})

        def keep_looking() -> None:
            while not self._stopping.wait(_WATCH_SECONDS):
                look()

        look()
        if checks:
            threading.Thread(target=keep_looking, name="arduo-health", daemon=True).start()

    def stop(self, grace: float = 30) -> None:
        """Refuses new calls, and gives those in flight `grace` seconds."""
        self._stopping.set()
        self._health.enter_graceful_shutdown()
        self._server.stop(grace).wait()
        self._listeners.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _set(self, causes: Mapping[str, str | None]) -> None:
        """The empty name stands for the whole process."""
        whole = next(filter(None, causes.values()), None)
        for name, cause in {**causes, "": whole}.items():
            self._health.set(
                name, HealthCheckResponse.NOT_SERVING if cause else HealthCheckResponse.SERVING
            )
            if name:
                self._observer.serving.labels(name.rpartition(".")[2]).set(not cause)
        if bool(whole) != bool(self._states.get("", whole)):
            log.info("health", extra={"fields": {"serving": not whole, "cause": whole}})
        self._states[""] = whole

    def _grpc_server(self, threads: int) -> grpc.Server:
        pool = ThreadPoolExecutor(threads, "arduo-call")
        server = grpc.server(pool, maximum_concurrent_rpcs=threads, options=_OPTIONS)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, server)
        return server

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
