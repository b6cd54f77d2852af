"""Serves handlers over gRPC, with standard health and reflection."""

import re
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, Self

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2_grpc
from grpc_health.v1.health_pb2 import HealthCheckResponse
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server

from arduo_api.call import REQUEST_ID, Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.interfaces import method_name, streaming
from arduo_api.limits import MAX_REQUEST_BYTES
from arduo_api.security import Security, is_loopback
from arduo_api.status import to_status
from arduo_services.runtime.admission import MAX_CALLS, Admission, within_limit
from arduo_services.runtime.observing import Observer, log

LIVENESS = "liveness"
"""A name for health checks that is SERVING for as long as the process answers."""

_NO_DEADLINE = 1e8  # gRPC reports the lack of a deadline as a huge number of seconds
_SPARE_THREADS = 32
"""For refusals, health and reflection. Past them, gRPC itself refuses."""
_WATCH_SECONDS = 1
_IDS = re.compile(r"[\w.:,-]{1,4096}", re.ASCII)
_OPTIONS = [
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", MAX_REQUEST_BYTES),
    ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
    (
        "grpc.max_connection_age_ms",
        300_000,
    ),  # a client then looks for new replicas; its calls go on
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
        for service, handler in handlers.items():
            methods = {method.name: self._rpc(method, handler) for method in service.methods}
            generic = grpc.method_handlers_generic_handler(service.full_name, methods)
            self._server.add_generic_rpc_handlers([generic])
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

    def _rpc(self, method: MethodDescriptor, handler: object) -> Any:
        """The one adapter between gRPC and a handler."""
        name = method_name(method)

        def handled(request: Any, call: Call) -> Iterator[Any]:
            size = 0 if method.client_streaming else request.ByteSize()
            with self._admission.admitted(method, size):
                try:
                    result = getattr(handler, name)(
                        within_limit(request) if method.client_streaming else request, call
                    )
                    if method.name == "Info":
                        result = type(result).FromString(result.SerializeToString())
                        result.service.limits.update(self._admission.limits)
                    yield from result if method.server_streaming else [result]
                except grpc.RpcError:
                    raise ArduoError(Reason.CANCELLED, "the caller left mid-stream") from None

        def responses(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            said = {key: str(value) for key, value in context.invocation_metadata()}
            remaining, known = context.time_remaining(), _IDS.fullmatch(said.get(REQUEST_ID, ""))
            call = Call(remaining if remaining < _NO_DEADLINE else None, known[0] if known else "")
            context.set_trailing_metadata(((REQUEST_ID, call.request_id),))
            if not context.add_callback(call.cancel):
                call.cancel()
            try:
                with self._observer.observed(method, call):
                    self._admission.authenticate(said.get("authorization", ""))
                    yield from handled(request, call)
            except ArduoError as error:
                status = to_status(error)
                context.set_trailing_metadata(
                    (*status.trailing_metadata, (REQUEST_ID, call.request_id))
                )
                context.abort(status.code, status.details or "")

        def response(request: Any, context: grpc.ServicerContext) -> Any:
            (only,) = responses(request, context)
            return only

        return getattr(grpc, f"{streaming(method)}_rpc_method_handler")(
            responses if method.server_streaming else response,
            request_deserializer=GetMessageClass(method.input_type).FromString,
            response_serializer=GetMessageClass(method.output_type).SerializeToString,
        )
