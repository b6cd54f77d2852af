"""Where the services run, and how a server listens."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from arduo.options.declaration import list_option, option, path_option
from arduo_api.errors import ArduoError, Reason
from arduo_api.languages import check_language_tag

PORTS = {"all": 50051, "syntax": 50052, "embedding": 50053, "regression": 50051}


def _address_option(help: str) -> Any:
    return option(None, help, metavar="ADDRESS")


@dataclass(frozen=True)
class Setup:
    server: str | None = _address_option("use the server at HOST:PORT for everything")
    syntax: str | None = _address_option(
        "use the syntax service at HOST:PORT, to parse and profile"
    )
    embedding: str | None = _address_option(
        "use the embedding service at HOST:PORT, for vectors and surprisal"
    )
    parser: str | None = path_option(
        "the parser; none finds only words and sentences",
        "bundled|stanza|none|FOLDER",
        usual="the model's, or bundled",
    )
    lang: str | None = option(
        None,
        "the text's language, such as fr",
        usual="the model's or the parser's, or en",
        metavar="CODE",
    )
    download: bool = option(False, "let Stanza fetch the models that it lacks")
    device: str | None = option(
        None,
        "where encoders and language models run",
        usual="ARDUO_DEVICE, or auto",
        choices=("auto", "cpu", "cuda", "webgpu"),
    )
    tls: bool = option(False, "call servers over TLS, trusting the public certificate authorities")
    tls_ca: str | None = path_option("call servers over TLS, trusting this certificate authority")
    tls_cert: str | None = path_option("this server's or client's own certificate")
    tls_key: str | None = path_option("the private key of --tls-cert")
    token_file: str | None = path_option(
        "a file with the secret that a server requires of its callers", usual="ARDUO_TOKEN"
    )
    insecure: bool = option(False, "listen, or send text, beyond this machine without TLS")

    def __post_init__(self) -> None:
        if self.lang:
            check_language_tag(self.lang)
        cause = None
        if self.server and (self.syntax or self.embedding):
            cause = "--server calls its own syntax and embedding services; drop --syntax and --embedding"
        elif (self.server or self.syntax) and (self.parser or self.download):
            cause = "a server's parser is chosen when it starts: give --parser to `arduo serve`"
        elif (self.server or self.embedding) and self.device:
            cause = "a server's device is chosen when it starts: give --device to `arduo serve`"
        if cause:
            raise ArduoError(Reason.BAD_REQUEST, cause)


@dataclass(frozen=True)
class ServeOptions:
    process: str = "all"
    """One of `PORTS`. It is the command's argument, and no flag."""
    host: str = option("127.0.0.1", "the address to listen on; beyond this machine it needs TLS")
    port: int | None = option(
        None, "the gRPC port; 0 takes a free one", usual="50051; syntax 50052; embedding 50053"
    )
    http_port: int | None = option(
        None, "also serve score, check, compare and rank as JSON, on this port"
    )
    allow_host: Sequence[str] = list_option(
        "host names that HTTP callers may use for this server", "NAME"
    )
    allow_origin: Sequence[str] = list_option(
        "web sites whose pages may call this server", "ORIGIN"
    )
    encoder: Sequence[str] = list_option(
        "encoders that callers may use: hub names or folders", "NAME"
    )
    lm: Sequence[str] = list_option(
        "language models that callers may use: hub names or folders", "NAME"
    )
    parsers: Sequence[str] = list_option(
        "a parser for each further language, as in de=stanza", "CODE=PARSER"
    )
    tls_client_ca: str | None = path_option("callers need a certificate from this authority")
    allow_training: bool = option(
        False,
        "allow calls that train, evaluate, probe or delete, though --host is beyond this machine",
    )
    max_calls: int | None = option(None, "the most calls at once; more are refused", usual="128")
    health_port: int | None = option(
        None, "also serve gRPC health checks on this port, without TLS"
    )
    metrics_port: int | None = option(None, "serve Prometheus metrics on this port")
