"""Chooses, for each service, a remote stub or a handler in this process."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from arduo.options import Setup
from arduo.wiring import embedded
from arduo.wiring.credentials import security_of
from arduo.wiring.profile_fallback import ProfileFallback
from arduo_api import interfaces

if TYPE_CHECKING:
    from google.protobuf.descriptor import ServiceDescriptor

    from arduo_api.remote import Connection
    from arduo_services.regression.features.upstream import Upstream


class Services:
    def __init__(
        self,
        setup: Setup,
        *,
        encoders: Sequence[str] | None = None,
        language_models: Sequence[str] | None = None,
        parsers: Mapping[str, str] | None = None,
    ) -> None:
        """A server passes the only pretrained models that its callers may name, and `parsers`,
        which has one for each further language.
        """
        self.setup = setup
        self._connections: dict[str, Connection] = {}
        self.parser: interfaces.ParserService = self._service(
            interfaces.PARSER, setup.server or setup.syntax, lambda: embedded.parser(setup, parsers)
        )
        self.profile: interfaces.ProfileService = self._service(
            interfaces.PROFILE, setup.server, embedded.profile
        )
        if setup.syntax:
            remote = self._connection(setup.syntax).stub(interfaces.PROFILE)
            self.profile = ProfileFallback(remote, self.profile)
        self.embedding: interfaces.EmbeddingService = self._service(
            interfaces.EMBEDDING,
            setup.server or setup.embedding,
            lambda: embedded.embedding(setup, encoders, language_models),
        )
        self.regression: interfaces.RegressionService = self._service(
            interfaces.REGRESSION, setup.server, lambda: embedded.regression(self.upstream())
        )
        self.probing: interfaces.ProbingService = self._service(
            interfaces.PROBING, setup.server, lambda: embedded.probing(self.upstream())
        )

    def upstream(self) -> Upstream:
        """What the regression process calls."""
        from arduo_services.regression.features.upstream import Upstream

        return Upstream(self.parser, self.profile, self.embedding)

    def close(self) -> None:
        for connection in self._connections.values():
            connection.close()

    def _service(
        self, service: ServiceDescriptor, address: str | None, build: Callable[[], Any]
    ) -> Any:
        if address:
            return self._connection(address).stub(service)
        return embedded.Lazy(build)

    def _connection(self, address: str) -> Connection:
        from arduo_api.remote import Connection

        if address not in self._connections:
            self._connections[address] = Connection(address, security_of(self.setup))
        return self._connections[address]
