"""Where the services run, and how a server listens."""

from collections.abc import Sequence
from dataclasses import dataclass

from arduo_api.errors import ArduoError, Reason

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
    tls: bool = False
    tls_ca: str | None = None
    tls_cert: str | None = None
    tls_key: str | None = None
    token_file: str | None = None
    insecure: bool = False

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
