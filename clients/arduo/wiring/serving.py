"""Starts a server for some or all of the services."""

from __future__ import annotations

from typing import TYPE_CHECKING

from arduo.options import PORTS, ServeOptions, Setup
from arduo.wiring.credentials import security_of
from arduo.wiring.readiness import Readiness, warm_encoder, warm_parser
from arduo.wiring.services import Services
from arduo_api import interfaces
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.languages import check_language_tag
from arduo_api.security import Security, secret

if TYPE_CHECKING:
    import logging
    from collections.abc import Iterable

    from aiohttp.web import AbstractRouteDef
    from google.protobuf.descriptor import ServiceDescriptor

    from arduo_services.runtime.http_server import HttpServer
    from arduo_services.runtime.server import Server as Server


def start_server(options: ServeOptions, setup: Setup) -> Server:
    """Listens, and returns once the process's own models are warm."""
    from arduo_services.runtime.capacity import MAX_CALLS
    from arduo_services.runtime.listening import Listening
    from arduo_services.runtime.server import Server

    _check(options, setup)
    tls_files = (setup.tls_cert, setup.tls_key) if setup.tls_cert and setup.tls_key else None
    listening = Listening(
        host=options.host,
        port=PORTS[options.process] if options.port is None else options.port,
        security=security_of(setup),
        client_authority=secret(options.tls_client_ca),
        allow_training=options.allow_training,
        max_calls=MAX_CALLS if options.max_calls is None else options.max_calls,
        health_port=options.health_port,
        metrics_port=options.metrics_port,
        http_port=options.http_port,
        allowed_hosts=options.allow_host,
        allowed_origins=options.allow_origin,
        tls_files=tls_files,
    )
    services = Services(
        setup, encoders=options.encoder, language_models=options.lm, parsers=_parsers(options)
    )
    handlers = _handlers(options.process, services)
    server = Server(handlers, listening)
    try:
        if options.process != "embedding" and not setup.syntax:
            warm_parser(services, setup.lang)
        if options.process != "syntax" and not setup.embedding:
            warm_encoder(services)
        dependent = handlers.keys() & {interfaces.REGRESSION, interfaces.PROBING}
        server.watch(dict.fromkeys(dependent, Readiness(services)))
    except BaseException:
        server.stop(0)
        raise
    return server


def start_http_server(
    services: Services,
    routes: Iterable[AbstractRouteDef] = (),
    *,
    port: int = 0,
    token: str | None = None,
) -> HttpServer:
    """Serves HTTP alone, on loopback, with a program's own `routes` beside the usual ones."""
    from arduo_services.runtime.guard import Guard
    from arduo_services.runtime.http_server import HttpServer
    from arduo_services.runtime.listening import Listening
    from arduo_services.runtime.methods import methods_of

    listening = Listening(http_port=port, security=Security(token=token))
    guard = Guard(token, allow_training=False, max_calls=listening.max_calls)
    methods = methods_of({interfaces.REGRESSION: services.regression})
    return HttpServer(methods, guard, listening, routes=routes)


def json_log() -> logging.Handler:
    from arduo_services.runtime.logs import JsonLog

    return JsonLog()


def _handlers(process: str, services: Services) -> dict[ServiceDescriptor, object]:
    handlers: dict[ServiceDescriptor, object] = {}
    if process in ("all", "syntax"):
        handlers[interfaces.PARSER] = services.parser
        handlers[interfaces.PROFILE] = services.profile
    if process in ("all", "embedding"):
        handlers[interfaces.EMBEDDING] = services.embedding
    if process in ("all", "regression"):
        handlers[interfaces.REGRESSION] = services.regression
        handlers[interfaces.PROBING] = services.probing
    return handlers


def _parsers(options: ServeOptions) -> dict[str, str]:
    """By language."""
    found = {}
    for pair in options.parsers:
        language, _, choice = pair.partition("=")
        if not choice or language in found:
            cause = f"--parsers takes one CODE=PARSER for each language, such as fr=none, not {quoted(pair)}"
            raise ArduoError(Reason.BAD_REQUEST, cause)
        check_language_tag(language)
        found[language] = choice
    return found


def _check(options: ServeOptions, setup: Setup) -> None:
    if options.process not in PORTS:
        cause = f"{quoted(options.process)} is not one of {', '.join(PORTS)}"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    if options.process in ("syntax", "embedding") and (setup.syntax or setup.embedding):
        cause = f"the {options.process} service calls no other; drop the address"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    if options.process in ("syntax", "embedding") and options.http_port is not None:
        cause = "--http-port is for the process that runs the regression service"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    if (options.encoder or options.lm) and (options.process == "syntax" or setup.embedding):
        cause = "--encoder and --lm are for the process that runs the embedding service"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    if options.parsers and (options.process == "embedding" or setup.syntax):
        cause = "--parsers is for the process that runs the syntax service"
        raise ArduoError(Reason.BAD_REQUEST, cause)
