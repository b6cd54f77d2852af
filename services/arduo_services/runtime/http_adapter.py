"""Carries HTTP calls to the request guard.

One event loop holds every connection. The guard and the handler run on a thread for each call, and
hand the loop whatever must wait for the caller.
"""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, Executor, Future
from contextlib import closing
from typing import Any, TypeVar

from aiohttp import HttpVersion11, web
from aiohttp.http import HttpProcessingError
from google.protobuf.message import Message

from arduo_api.call import REQUEST_ID, Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import MAX_REQUEST_BYTES
from arduo_services.runtime.guard import Guard, caller_left, new_call
from arduo_services.runtime.json_replies import JsonReply
from arduo_services.runtime.json_requests import parse_request
from arduo_services.runtime.methods import Method

Result = TypeVar("Result")

CALL = web.RequestKey("call", Call)
SEND_SECONDS = 60
"""For the caller to take each piece of a reply."""

_JSON = {"Content-Type": "application/json"}


class HttpAdapter:
    def __init__(self, method: Method, guard: Guard, threads: Executor) -> None:
        self._method = method
        self._guard = guard
        self._threads = threads

    async def handle(self, request: web.Request) -> web.StreamResponse:
        """A call that `screen` refuses costs no thread. aiohttp cancels this if the caller leaves."""
        call = request[CALL] = new_call(None, request.headers.get(REQUEST_ID, ""))
        self._guard.screen(self._method, request.headers.get("Authorization", ""))
        exchange = HttpExchange(self._method.request_type, request)
        self._threads.submit(self._answer, exchange, call)
        try:
            return await exchange.response()
        finally:
            exchange.finish(caller_left())
            call.cancel()

    async def postpone_continue(self, _: web.Request) -> None:
        """A caller that asks whether to send its body is told so only when that is to be read."""

    def _answer(self, exchange: "HttpExchange", call: Call) -> None:
        with closing(exchange.reply):
            try:
                self._guard.answer(self._method, exchange, call)
            except ArduoError as error:
                exchange.finish(error)
            else:
                exchange.finish(None)


class HttpExchange:
    """The guard's `Exchange`. It is made on the event loop, where its coroutines run too."""

    def __init__(self, request_type: type[Message], request: web.Request) -> None:
        self.reply = JsonReply()
        self._request_type = request_type
        self._request = request
        self._loop = asyncio.get_running_loop()
        # A small body has come with its headers, and then no thread need wait for the loop.
        self._body = request.content.read_nowait() if request.content.is_eof() else None
        self._stream: web.StreamResponse | None = None
        self._last_piece = b""
        self._waiting: Future[Any] | None = None
        self._refusal: tuple[Reason, str] | None = None
        self._finished = False
        self._told = asyncio.Event()
        self._lock = threading.Lock()

    def read(self) -> bytes:
        if self._request.headers.get("Content-Encoding", "identity") != "identity":
            raise ArduoError(Reason.BAD_REQUEST, "send the body with no Content-Encoding")
        _check_size(self._request.content_length or 0)
        body, self._body = self._body, None
        return self._on_loop(self._read_body) if body is None else body

    def decode(self, content: bytes) -> Message:
        return parse_request(content, self._request_type)

    def send(self, response: Message) -> None:
        if self._finished:
            raise caller_left()
        self.reply.add(response)

    def flush(self) -> None:
        """The last piece is left for `response`, so that a caller who has it finds its slot free."""
        for piece in self.reply.pieces():
            if self._last_piece:
                self._on_loop(self._write_piece)
            self._last_piece = piece

    def finish(self, error: ArduoError | None) -> None:
        with self._lock:
            if self._finished:
                return
            self._finished = True
            # Not the error itself, whose traceback would keep the request in memory.
            self._refusal = (error.reason, error.message) if error else None
            if self._waiting:
                self._waiting.cancel()
            self._loop.call_soon_threadsafe(self._told.set)

    async def response(self) -> web.StreamResponse:
        await self._told.wait()
        if self._refusal and self._stream is None:
            raise ArduoError(*self._refusal)
        if self._stream is None:
            return await self._end(web.Response(body=self._last_piece, headers=_JSON), b"")
        if self._refusal:
            self._hang_up()  # its status has gone, so only this can say that it is not whole
            return self._stream
        return await self._end(self._stream, self._last_piece)

    def _on_loop(self, work: Callable[[], Coroutine[Any, Any, Result]]) -> Result:
        with self._lock:
            if self._finished:
                raise caller_left()
            waiting = asyncio.run_coroutine_threadsafe(work(), self._loop)
            self._waiting = waiting
        try:
            return waiting.result()
        except (CancelledError, OSError):
            raise caller_left() from None
        finally:
            with self._lock:
                self._waiting = None

    async def _read_body(self) -> bytes:
        request = self._request
        asked = request.headers.get("Expect", "").lower() == "100-continue"
        if asked and request.version == HttpVersion11 and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        parts, size = [], 0
        try:
            async for part in request.content.iter_any():
                parts.append(part)
                size += len(part)
                _check_size(size)
            return b"".join(parts)
        except (web.RequestPayloadError, HttpProcessingError):
            raise ArduoError(Reason.BAD_REQUEST, "the body's chunks are malformed") from None
        finally:
            parts.clear()

    async def _write_piece(self) -> None:
        async with asyncio.timeout(SEND_SECONDS):
            if self._stream is None:
                self._stream = web.StreamResponse(headers=_JSON)
                await self._stream.prepare(self._request)
            await self._stream.write(self._last_piece)

    async def _end(self, response: web.StreamResponse, rest: bytes) -> web.StreamResponse:
        try:
            async with asyncio.timeout(SEND_SECONDS):
                await response.prepare(self._request)
                await response.write_eof(rest)
        except OSError:  # of which a timeout is one
            self._hang_up()
        return response

    def _hang_up(self) -> None:
        if self._request.transport:
            self._request.transport.abort()


def _check_size(size: int) -> None:
    if size > MAX_REQUEST_BYTES:
        raise ArduoError(Reason.TOO_LARGE, f"the body passes {MAX_REQUEST_BYTES >> 20} MiB")
