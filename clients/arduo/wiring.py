"""Puts services together: in this process, behind addresses, or as a server.

This is the one module of `arduo` that imports `arduo_services`, and it does so only on use.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arduo_api import interfaces
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT
from arduo_api.v1.embedding_pb2 import EmbedItem, EmbedRequest
from arduo_api.v1.parser_pb2 import ParseRequest
from arduo_api.v1.profile_pb2 import (
    ProfileRequest,
    ProfileResponse,
    ProfileServiceInfoRequest,
    ProfileServiceInfoResponse,
)
from arduo_api.v1.regression_pb2 import ScoreInput, ScoreRequest

if TYPE_CHECKING:
    from google.protobuf.descriptor import ServiceDescriptor

    from arduo_api.remote import Connection
    from arduo_services.regression.evidence import Upstream
    from arduo_services.runtime.server import Server

PORTS = {"all": 50051, "syntax": 50052, "embedding": 50053, "regression": 50051}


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
        return self._chosen(call).info(request, call)

    def profile(self, requests: Iterable[ProfileRequest], call: Call) -> Iterator[ProfileResponse]:
        return self._chosen(call).profile(requests, call)

    def _chosen(self, call: Call) -> interfaces.ProfileService:
        try:
            list(self._remote.profile([], call))
        except ArduoError as error:
            if error.reason is Reason.NOT_SERVED:
                return self._own
            raise
        return self._remote


class Services:
    def __init__(
        self, setup: Setup, *, read_only: bool = False, encoders: Sequence[str] | None = None
    ) -> None:
        """A server passes `encoders`, the only pretrained ones that its callers may name."""
        self._setup, self._read_only, self._encoders = setup, read_only, encoders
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
        from arduo_services.regression.evidence import Upstream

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
            self._connections[address] = Connection(address)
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
        return EmbeddingHandler(
            Registry(Store(), device, self._encoders), read_only=self._read_only
        )

    def _regression(self) -> interfaces.RegressionService:
        from arduo_services.regression.service import RegressionHandler
        from arduo_services.runtime.store import Store

        return RegressionHandler(Store(), self.upstream(), read_only=self._read_only)

    def _probing(self) -> interfaces.ProbingService:
        from arduo_services.regression.probing import ProbingHandler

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


def start_server(
    process: str, host: str, port: int | None, setup: Setup, insecure: bool, encoders: Sequence[str]
) -> Server:
    """Loads the process's own models, then listens."""
    from arduo_services.runtime.server import Server, is_loopback

    if process not in PORTS:
        raise ArduoError(Reason.BAD_REQUEST, f"{quoted(process)} is not one of {', '.join(PORTS)}")
    if process in ("syntax", "embedding") and (setup.syntax or setup.embedding):
        raise ArduoError(
            Reason.BAD_REQUEST, f"the {process} service calls no other; drop the address"
        )
    if encoders and (process == "syntax" or setup.embedding):
        raise ArduoError(
            Reason.BAD_REQUEST, "--encoder is for the process that runs the embedding service"
        )
    if not (is_loopback(host) or insecure):
        raise ArduoError(
            Reason.CANNOT_LISTEN,
            f"{quoted(host)} is beyond loopback, and the server has no encryption or "
            "authentication; add --insecure to listen there anyway",
        )
    services = Services(setup, read_only=not is_loopback(host), encoders=encoders)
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
    _warm(services, process, setup)
    return Server(handlers, host, PORTS[process] if port is None else port)


def _warm(services: Services, process: str, setup: Setup) -> None:
    """A first call loads models. Other processes need not be up yet, so none is called."""
    text = "Owls hunt at dusk."
    if process != "embedding" and not setup.syntax:
        list(services.parser.parse(ParseRequest(texts=[text], language=setup.lang or ""), Call()))
    if process != "syntax" and not setup.embedding:
        list(services.embedding.embed(EmbedRequest(items=[EmbedItem(text=text)]), Call()))
    if process in ("all", "regression") and not (setup.syntax or setup.embedding or setup.parser):
        request = ScoreRequest(inputs=[ScoreInput(text=text)], levels=[LEVEL_DOCUMENT])
        list(services.regression.score(request, Call()))
