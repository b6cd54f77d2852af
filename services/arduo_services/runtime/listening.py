"""Where a server listens, and for whom."""

import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.security import Security, is_loopback
from arduo_services.runtime.capacity import MAX_CALLS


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
    http_port: int | None = None
    allowed_hosts: Sequence[str] = ()
    allowed_origins: Sequence[str] = ()
    tls_files: tuple[str, str] | None = None
    """Of the certificate and its key, since Python's `ssl` takes those only as files."""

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
        elif self.http_port is None and (self.allowed_hosts or self.allowed_origins):
            cause = "--allow-host and --allow-origin need --http-port"
        elif self.http_port is not None and security.certificate and not self.tls_files:
            cause = "HTTP needs the certificate and the key as files"
        if cause:
            raise ArduoError(Reason.CANNOT_LISTEN, cause)

    def address(self, port: int) -> str:
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"

    def bound_socket(self, port: int) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        with self.binding(port):
            return socket.create_server((self.host, port), family=family)

    @contextmanager
    def binding(self, port: int) -> Iterator[None]:
        """Names the address in the error, if the block cannot listen there."""
        try:
            yield
        except (OSError, OverflowError, RuntimeError) as error:
            cause = f"cannot listen on {quoted(self.address(port))}: {error}"
            raise ArduoError(Reason.CANNOT_LISTEN, cause) from None
