"""Puts services together: in this process, behind addresses, or as a server.

This is the one module of `arduo` that imports `arduo_services`, and it does so only on use.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arduo_api import interfaces
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.security import Security, is_local, secret
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT
from arduo_api.v1.embedding_pb2 import EmbeddingServiceInfoRequest, EmbedItem, EmbedRequest
from arduo_api.v1.parser_pb2 import ParseRequest, ParserServiceInfoRequest
from arduo_api.v1.profile_pb2 import (
    ProfileRequest,
    ProfileResponse,
    ProfileServiceInfoRequest,
    ProfileServiceInfoResponse,
)
from arduo_api.v1.regression_pb2 import ScoreInput, ScoreRequest

if TYPE_CHECKING:
    import logging

    from google.protobuf.descriptor import ServiceDescriptor

    from arduo_api.remote import Connection
    from arduo_services.regression.features.source import Upstream
    from arduo_services.runtime.server import Server

PORTS = {"all": 50051, "syntax": 50052, "embedding": 50053, "regression": 50051}

_SAMPLE = "Owls hunt at dusk."
_CHECK_SECONDS = 3


@dataclass(frozen=True)
class Setup:
    """Where the services run. The command line's options of the same names."""

    server: str | None = None
    syntax: str | None = None
    embedding: str | None = None
    parser: str | None = None
    lang: str | None = None
    download: bool = False
    device: str | None = None
    tls: bool = False
    tls_ca: str | None = None
    tls_cert: str | None = None
    tls_key: str | None = None
    token_file: str | None = None
    insecure: bool = False

    def security(self) -> Security:
        token = secret(self.token_file)
        return Security(
            secret(self.tls_cert),
            secret(self.tls_key),
            secret(self.tls_ca),
            bool(self.tls or self.tls_ca),
            os.environ.get("ARDUO_TOKEN") or None
            if token is None
            else token.decode("latin-1").strip(),
            self.insecure,
        )

    def __post_init__(self) -> None:
        if self.server and (self.syntax or self.embedding):
            cause = "--server calls its own syntax and embedding services; drop --syntax and --embedding"
            raise ArduoError(Reason.BAD_REQUEST, cause)
        if (self.server or self.syntax) and (self.parser or self.download):
            cause = "a server's parser is chosen when it starts: give --parser to `arduo serve`"
            raise ArduoError(Reason.BAD_REQUEST, cause)
        if (self.server or self.embedding) and self.device:
            cause = "a server's device is chosen when it starts: give --device to `arduo serve`"
            raise ArduoError(Reason.BAD_REQUEST, cause)


@dataclass(frozen=True)
class ServeOptions:
    """The command line's options of the same names."""

    process: str = "all"
    host: str = "127.0.0.1"
    port: int | None = None
    encoder: Sequence[str] = ()
    tls_client_ca: str | None = None
    allow_training: bool = False
    max_calls: int | None = None
    health_port: int | None = None
    metrics_port: int | None = None


class _Lazy:
    """Stands for a service, and builds it at its first call."""

    def __init__(self, build: Callable[[], Any]) -> None:
        self._build = build
        self._built = None
        self._lock = threading.Lock()

    def __getattr__(self, name: str) -> Any:
        with self._lock:
            self._built = self._built or self._build()
        return getattr(self._built, name)


class _ProfileIfServed:
    """A replacement parser need not serve `ProfileService`; its trees are then profiled here."""

    def __init__(self, remote: interfaces.ProfileService, own: interfaces.ProfileService) -> None:
        self._remote, self._own = remote, own

    def info(self, request: ProfileServiceInfoRequest, call: Call) -> ProfileServiceInfoResponse:
        try:
            return self._remote.info(request, call)
        except ArduoError as error:
            if error.reason is not Reason.NOT_SERVED:
                raise
        return self._own.info(request, call)

    def profile(self, requests: Iterable[ProfileRequest], call: Call) -> Iterator[ProfileResponse]:
        try:
            if isinstance(requests, Iterator):  # it can be read only once, so ask first
                list(self._remote.profile([], call))
            yield from self._remote.profile(requests, call)
        except ArduoError as error:
            if error.reason is not Reason.NOT_SERVED:
                raise
            yield from self._own.profile(requests, call)


class Services:
    def __init__(self, setup: Setup, *, encoders: Sequence[str] | None = None) -> None:
        """A server passes `encoders`, the only pretrained ones that its callers may name."""
        self._setup, self._encoders = setup, encoders
        self._connections: dict[str, Connection] = {}
        syntax, embedding = setup.server or setup.syntax, setup.server or setup.embedding
        self.parser: interfaces.ParserService = self._at(syntax, interfaces.PARSER, self._parser)
        self.profile: interfaces.ProfileService = self._at(
            setup.server, interfaces.PROFILE, self._profile
        )
        if setup.syntax:
            remote = self._connection(setup.syntax).stub(interfaces.PROFILE)
            self.profile = _ProfileIfServed(remote, self.profile)
        self.embedding: interfaces.EmbeddingService = self._at(
            embedding, interfaces.EMBEDDING, self._embedding
        )
        self.regression: interfaces.RegressionService = self._at(
            setup.server, interfaces.REGRESSION, self._regression
        )
        self.probing: interfaces.ProbingService = self._at(
            setup.server, interfaces.PROBING, self._probing
        )

    def upstream(self) -> Upstream:
        """What the regression process calls."""
        from arduo_services.regression.features.source import Upstream

        return Upstream(self.parser, self.profile, self.embedding)

    def close(self) -> None:
        for connection in self._connections.values():
            connection.close()

    def _at(
        self, address: str | None, service: ServiceDescriptor, embedded: Callable[[], Any]
    ) -> Any:
        return self._connection(address).stub(service) if address else _Lazy(embedded)

    def _connection(self, address: str) -> Connection:
        from arduo_api.remote import Connection

        if address not in self._connections:
            self._connections[address] = Connection(address, self._setup.security())
        return self._connections[address]

    def _parser(self) -> interfaces.ParserService:
        from arduo_services.syntax.loading import load_parser
        from arduo_services.syntax.parser_service import ParserHandler

        setup = self._setup
        return ParserHandler(load_parser(setup.parser or "bundled", setup.lang, setup.download))

    def _profile(self) -> interfaces.ProfileService:
        from arduo_services.syntax.profile_service import ProfileHandler

        return ProfileHandler()

    def _embedding(self) -> interfaces.EmbeddingService:
        from arduo_services.embedding.registry import Registry
        from arduo_services.embedding.service import EmbeddingHandler
        from arduo_services.runtime.store import Store

        device = self._setup.device or os.environ.get("ARDUO_DEVICE") or "auto"
        return EmbeddingHandler(Registry(Store(), device, self._encoders))

    def _regression(self) -> interfaces.RegressionService:
        from arduo_services.regression.service import RegressionHandler
        from arduo_services.runtime.store import Store

        return RegressionHandler(Store(), self.upstream())

    def _probing(self) -> interfaces.ProbingService:
        from arduo_services.regression.studies.probing_service import ProbingHandler

        return ProbingHandler(self.upstream())


def stored_files(setup: Setup, fingerprints: Iterable[str]) -> dict[str, Path]:
    """What another machine needs to run these models as `setup` does, by its path under a store."""
    from arduo_services.runtime.store import Store

    found = {} if setup.server else Store().portable(fingerprints)
    if setup.parser and (folder := Path(setup.parser).expanduser()).is_dir():
        inside = (path for path in folder.rglob("*") if path.is_file())
        found |= {
            f"parser/{folder.resolve().name}/{path.relative_to(folder)}": path for path in inside
        }
    return found


def store_root() -> Path:
    from arduo_services.runtime.store import home

    return home().resolve()


def json_log() -> logging.Handler:
    from arduo_services.runtime.observing import JsonLog

    return JsonLog()


def start_server(options: ServeOptions, setup: Setup) -> Server:
    """Listens, and returns once the process's own models are warm."""
    from arduo_services.runtime.admission import MAX_CALLS
    from arduo_services.runtime.server import Listening, Server

    process = options.process
    _check_serving(options, setup)
    listening = Listening(
        options.host,
        PORTS[process] if options.port is None else options.port,
        setup.security(),
        secret(options.tls_client_ca),
        options.allow_training,
        MAX_CALLS if options.max_calls is None else options.max_calls,
        options.health_port,
        options.metrics_port,
    )
    services = Services(setup, encoders=options.encoder)
    handlers: dict[ServiceDescriptor, object] = {}
    if process in ("all", "syntax"):
        handlers |= {interfaces.PARSER: services.parser, interfaces.PROFILE: services.profile}
    if process in ("all", "embedding"):
        handlers[interfaces.EMBEDDING] = services.embedding
    if process in ("all", "regression"):
        handlers |= {
            interfaces.REGRESSION: services.regression,
            interfaces.PROBING: services.probing,
        }
    server = Server(handlers, listening)
    try:
        if process != "embedding" and not setup.syntax:
            list(
                services.parser.parse(
                    ParseRequest(texts=[_SAMPLE], language=setup.lang or ""), Call()
                )
            )
        if process != "syntax" and not setup.embedding:
            list(services.embedding.embed(EmbedRequest(items=[EmbedItem(text=_SAMPLE)]), Call()))
        check = _Readiness(services)
        server.watch(
            dict.fromkeys(handlers.keys() & {interfaces.REGRESSION, interfaces.PROBING}, check)
        )
    except BaseException:
        server.stop(0)
        raise
    return server


def _check_serving(options: ServeOptions, setup: Setup) -> None:
    behind, cause = list(filter(None, [setup.syntax, setup.embedding])), None
    exposed = [address for address in behind if not is_local(address)]
    if options.process not in PORTS:
        cause = f"{quoted(options.process)} is not one of {', '.join(PORTS)}"
    elif options.process in ("syntax", "embedding") and behind:
        cause = f"the {options.process} service calls no other; drop the address"
    elif options.encoder and (options.process == "syntax" or setup.embedding):
        cause = "--encoder is for the process that runs the embedding service"
    elif exposed and not (setup.tls or setup.tls_ca or setup.insecure):
        cause = f"callers' text would go to {exposed[0]} unencrypted; add --tls-ca or --tls, or --insecure"
    if cause:
        raise ArduoError(Reason.BAD_REQUEST, cause)


class _Readiness:
    """Raises while a service that regression needs is down. When they are first up, it warms it."""

    def __init__(self, services: Services) -> None:
        self._services, self._warm = services, False

    def __call__(self) -> None:
        services = self._services
        try:
            services.parser.info(ParserServiceInfoRequest(), Call(_CHECK_SECONDS))
            services.embedding.info(EmbeddingServiceInfoRequest(), Call(_CHECK_SECONDS))
        except ArduoError as error:
            if error.reason is not Reason.OVERLOADED:  # which shows that it is there
                raise
        if not self._warm:
            self._warm = True
            # Another language or encoder is refused call by call, and other models may still serve.
            with suppress(ArduoError):
                request = ScoreRequest(inputs=[ScoreInput(text=_SAMPLE)], levels=[LEVEL_DOCUMENT])
                list(services.regression.score(request, Call(60)))
