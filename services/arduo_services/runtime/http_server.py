"""Listens for HTTP calls, on an event loop with a thread of its own."""

import asyncio
import logging
import socket
import ssl
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from aiohttp import web
from aiohttp.typedefs import Handler

from arduo_api.call import REQUEST_ID
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.limits import MAX_REQUEST_BYTES
from arduo_services.runtime import arrivals
from arduo_services.runtime.guard import Guard, fault_fields
from arduo_services.runtime.http_adapter import CALL, HttpAdapter
from arduo_services.runtime.http_errors import error_response
from arduo_services.runtime.http_sites import PREFLIGHT_HEADERS, Sites
from arduo_services.runtime.listening import Listening
from arduo_services.runtime.logs import log_event
from arduo_services.runtime.methods import Method
from arduo_services.runtime.openapi import openapi_document

_BACKLOG = 1024
_READ_BUFFER_BYTES = 64 << 10
"""A connection stops taking its body at twice this, until the guard reads it."""
_CANCEL_SECONDS = 0.05

# aiohttp would log a malformed request with its content, which may be a caller's text.
_unheard = logging.Logger("arduo.aiohttp", logging.CRITICAL)


class HttpServer:
    """Listens from construction until `stop`.

    `routes` are a program's own. `Host` and `Origin` are checked for them, but not the token.
    """

    def __init__(
        self,
        methods: Sequence[Method],
        guard: Guard,
        listening: Listening,
        is_serving: Callable[[], bool] = lambda: True,
        routes: Iterable[web.AbstractRouteDef] = (),
    ) -> None:
        self._methods = {method.http_path: method for method in methods if method.http_path}
        self._listening = listening
        self._is_serving = is_serving
        self._sites = Sites(listening.host, listening.allowed_hosts, listening.allowed_origins)
        self._in_flight: set[asyncio.Task[Any] | None] = set()
        self._stopping = False
        self._threads = ThreadPoolExecutor(guard.max_threads, "arduo-call")
        self._runner = web.AppRunner(
            self._application(guard, routes),
            handler_cancellation=True,
            keepalive_timeout=arrivals.FIRST_REQUEST_SECONDS,  # it holds for first headers too
            shutdown_timeout=_CANCEL_SECONDS,
            read_bufsize=_READ_BUFFER_BYTES,
            auto_decompress=False,
            access_log=None,
            logger=_unheard,
        )
        tls = _tls_context(listening)
        listener = listening.bound_socket(listening.http_port or 0)
        self.address = listening.address(listener.getsockname()[1])
        self.url = f"{'https' if tls else 'http'}://{self.address}"

        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(
            target=self._loop.run_forever, name="arduo-http", daemon=True
        )
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(listener, tls), self._loop).result()

    def stop(self, grace: float = 30) -> None:
        """Refuses new calls, and gives those in flight `grace` seconds."""
        if self._loop.is_closed():
            return
        self._stopping = True
        asyncio.run_coroutine_threadsafe(self._stop(grace), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._threads.shutdown(wait=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _application(self, guard: Guard, routes: Iterable[web.AbstractRouteDef]) -> web.Application:
        application = web.Application(middlewares=[self._front], client_max_size=MAX_REQUEST_BYTES)
        for path, method in self._methods.items():
            adapter = HttpAdapter(method, guard, self._threads)
            application.router.add_post(
                path, adapter.handle, expect_handler=adapter.postpone_continue
            )
        application.router.add_get("/health", self._health)
        application.router.add_get("/openapi.json", self._openapi)
        application.add_routes(routes)
        application.on_response_prepare.append(self._add_headers)
        return application

    async def _start(self, listener: socket.socket, tls: ssl.SSLContext | None) -> None:
        await self._runner.setup()
        await web.SockSite(self._runner, listener, ssl_context=tls, backlog=_BACKLOG).start()

    async def _stop(self, grace: float) -> None:
        for site in self._runner.sites:
            await site.stop()
        deadline = self._loop.time() + grace
        while self._in_flight and self._loop.time() < deadline:
            await asyncio.sleep(0.01)
        await self._runner.cleanup()
        # The cancelled handlers must end before the loop does, since that is what stops their work.
        if ending := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(ending, timeout=1)

    @web.middleware
    async def _front(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Every request passes through here, and every failure becomes JSON."""
        task = asyncio.current_task()
        self._in_flight.add(task)
        try:
            self._sites.check(request)
            if self._stopping:
                raise ArduoError(Reason.UNAVAILABLE, "the server is stopping")
            if request.method == "OPTIONS":
                return web.Response(status=204, headers=PREFLIGHT_HEADERS)
            return await handler(request)
        except ArduoError as error:
            response = error_response(error)
        except web.HTTPException as error:
            if error is not request.match_info.http_exception:
                raise
            response = self._no_route(request, error)
        except Exception as error:
            log_event(logging.ERROR, "fault", dict(fault_fields(error)))
            response = error_response(ArduoError(Reason.INTERNAL, type(error).__name__))
        finally:
            self._in_flight.discard(task)
        if not request.content.is_eof():
            response.force_close()
        return response

    def _no_route(self, request: web.Request, error: web.HTTPException) -> web.Response:
        posts = [f"POST {path}" for path in self._methods]
        served = ", ".join([*posts, "GET /health", "GET /openapi.json"])
        cause = f"{quoted(f'{request.method} {request.path}')} is not served; there are {served}"
        response = error_response(ArduoError(Reason.NOT_SERVED, cause), error.status)
        if "Allow" in error.headers:
            response.headers["Allow"] = error.headers["Allow"]
        return response

    async def _add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(self._sites.cors_headers(request))
        response.headers.update(
            {"Server": "arduo", "Vary": "Origin", "X-Content-Type-Options": "nosniff"}
        )
        if CALL in request:
            response.headers[REQUEST_ID] = request[CALL].request_id

    async def _health(self, _: web.Request) -> web.Response:
        if self._is_serving():
            return web.json_response({"status": "SERVING"})
        return web.json_response({"status": "NOT_SERVING"}, status=503)

    async def _openapi(self, _: web.Request) -> web.Response:
        needs_token = bool(self._listening.security.token)
        return web.json_response(openapi_document(self._methods, needs_token))


def _tls_context(listening: Listening) -> ssl.SSLContext | None:
    if not listening.tls_files:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(*listening.tls_files)
        if listening.client_authority:
            context.load_verify_locations(cadata=listening.client_authority.decode("latin-1"))
            context.verify_mode = ssl.CERT_REQUIRED
    except (OSError, TypeError) as error:
        cause = f"HTTP cannot use the certificates or the key: {error}"
        raise ArduoError(Reason.CANNOT_LISTEN, cause) from None
    return context
