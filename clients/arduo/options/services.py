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
    syntax: str | None = _address_option("use this syntax service")
    embedding: str | None = _address_option("use this embedding service")
    parser: str | None = path_option(
        "", "bundled|stanza|none|FOLDER", usual="the model's, or bundled"
    )
    lang: str | None = option(
        None, "the text's language", usual="the model's or the parser's, or en", metavar="CODE"
    )
    download: bool = option(False, "let Stanza fetch the models that it lacks")
    device: str | None = option(
        None, "where encoders run", usual="auto", choices=("auto", "cpu", "cuda", "webgpu")
    )
    tls: bool = option(False, "call addresses over TLS, trusting the public authorities")
    tls_ca: str | None = path_option("the same, trusting this authority")
    tls_cert: str | None = path_option("this process's own certificate")
    tls_key: str | None = path_option("and its key")
    token_file: str | None = path_option("a secret that callers share", usual="ARDUO_TOKEN")
    insecure: bool = option(False, "listen, or send text, beyond loopback without TLS")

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
    host: str = option("127.0.0.1", "")
    port: int | None = option(
        None, "0 takes a free one", usual="50051; syntax 50052; embedding 50053"
    )
    http_port: int | None = option(None, "serve score, check, compare and rank there, as JSON")
    allow_host: Sequence[str] = list_option("names that HTTP callers may use for it", "NAME")
    allow_origin: Sequence[str] = list_option("web sites whose pages may call it", "ORIGIN")
    encoder: Sequence[str] = list_option("hub names or folders that callers may name", "NAME")
    lm: Sequence[str] = list_option("the same, for language models", "NAME")
    parsers: Sequence[str] = list_option("a parser for each further language", "CODE=PARSER")
    tls_client_ca: str | None = path_option("callers need a certificate from this authority")
    allow_training: bool = option(False, "train and delete even beyond loopback")
    max_calls: int | None = option(None, "at once; more are refused", usual="128")
    health_port: int | None = option(None, "serve health there too, without TLS")
    metrics_port: int | None = option(None, "serve Prometheus metrics there")
