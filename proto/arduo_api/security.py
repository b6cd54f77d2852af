"""How a process proves who it is, and whom it trusts: the same for a server and for a client."""

import ipaddress
from dataclasses import dataclass, field
from pathlib import Path

from arduo_api.errors import ArduoError, Reason


@dataclass(frozen=True)
class Security:
    """Each of the files' contents is PEM."""

    certificate: bytes | None = None
    key: bytes | None = field(default=None, repr=False)
    authority: bytes | None = None
    """Of the servers that it calls. With `tls` and none, the usual public ones are trusted."""
    tls: bool = False
    """Its own calls are encrypted."""
    token: str | None = field(default=None, repr=False)
    insecure: bool = False
    """The user accepts plain text beyond loopback."""

    def __post_init__(self) -> None:
        if bool(self.certificate) != bool(self.key):
            raise ArduoError(Reason.BAD_REQUEST, "--tls-cert and --tls-key go together")
        if self.token is not None and not (self.token and all("!" <= c <= "~" for c in self.token)):
            raise ArduoError(
                Reason.BAD_REQUEST, "the token must be ASCII, with no space, and not empty"
            )


def secret(path: str | Path | None) -> bytes | None:
    try:
        return None if path is None else Path(path).read_bytes()
    except OSError as error:
        raise ArduoError(Reason.BAD_INPUT, f"cannot read {path}: {error.strerror}") from None


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def is_local(address: str) -> bool:
    return address.startswith("unix:") or is_loopback(address.rpartition(":")[0])
