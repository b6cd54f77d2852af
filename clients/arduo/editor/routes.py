"""The editor's page, and the calls that it makes. They are private to it, and no API."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from aiohttp import web

from arduo.editor.draft import TEXT_FORMATS, Draft
from arduo.editor.marks import Json, Marker
from arduo.editor.storage import ChangedElsewhere, EditedFile, opened
from arduo.jobs.score import header_of
from arduo.readers.project import Project
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.v1.regression_pb2 import ScoreRequest

Handler = Callable[[web.Request], Awaitable[web.Response]]

_STATIC = Path(__file__).with_name("static")
_ASSETS = {"editor.js": "text/javascript", "editor.css": "text/css"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
"""The nonce is for the style sheet that CodeMirror writes."""


class EditorRoutes:
    def __init__(
        self, services: Services, project: Project, file: EditedFile | None, encoding: str
    ) -> None:
        self._services, self._project = services, project
        self._file, self._encoding = file, encoding
        self.secret = secrets.token_urlsafe(24)
        self.ticket = secrets.token_urlsafe(24)
        """Buys the secret, once. Other users can see a browser's arguments, so it gets only this."""
        self._is_ticket_spent = False

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", _page),
            *(web.get(f"/{name}", _asset) for name in _ASSETS),
            web.post("/editor/secret", self._redeem),
            web.post("/editor/open", self._private(self._open)),
            web.post("/editor/import", self._private(self._import)),
            web.post("/editor/marks", self._private(self._marks)),
            web.post("/editor/save", self._private(self._save)),
        ]

    def _private(self, handler: Handler) -> Handler:
        async def checked(request: web.Request) -> web.Response:
            _check_bearer(request, self.secret)
            return await handler(request)

        return checked

    async def _redeem(self, request: web.Request) -> web.Response:
        _check_bearer(request, self.ticket)
        if self._is_ticket_spent:
            raise _not_admitted()
        self._is_ticket_spent = True
        return _reply({"secret": self.secret})

    async def _open(self, request: web.Request) -> web.Response:
        return _reply(await asyncio.to_thread(self._opening))

    def _opening(self) -> Json:
        asked = ScoreRequest(models=["cefr"], reader=self._project.reader)
        reply: Json = {"reader": header_of(self._services, asked).reader}
        if self._file is None:
            nothing = {"text": "", "format": "", "notes": [], "version": ""}
            return reply | nothing | {"key": "", "name": "", "canSave": False}
        document, version = self._file.read()
        reply |= document._asdict()
        return reply | {
            "version": version,
            "key": str(self._file.path.resolve()),
            "name": self._file.path.name,
            "canSave": self._file.can_save,
        }

    async def _import(self, request: web.Request) -> web.Response:
        name, content = request.query.get("name", ""), await request.read()
        document = await asyncio.to_thread(opened, name, content, self._encoding)
        return _reply(document._asdict())

    async def _marks(self, request: web.Request) -> web.Response:
        """Of the paragraphs that touch `changed`, or without that, of the whole text."""
        body = await _body(request, text=str, format=str, reader=str, known=list)
        changed = body.get("changed")
        is_valid = body["format"] in ("", *TEXT_FORMATS) and _all_are(str, body["known"])
        if not is_valid or not (changed is None or _are_spans(changed)):
            raise ArduoError(Reason.BAD_REQUEST, "format, known or changed cannot be used")
        known = [*self._project.known_words, *body["known"]]
        project = replace(self._project, reader=body["reader"], known_words=known)
        call = Call()

        def mark() -> Json:
            marker = Marker(self._services, Draft(body["text"], body["format"]), project, call)
            return marker.whole_text() if changed is None else marker.changed_paragraphs(changed)

        try:
            return _reply(await asyncio.to_thread(mark))
        finally:
            call.cancel()  # the page leaves as soon as its text changes, and the work must stop

    async def _save(self, request: web.Request) -> web.Response:
        body = await _body(request, text=str, version=str)
        if self._file is None:
            raise ArduoError(Reason.CANNOT_WRITE, "the editor was started without a file")
        try:
            version = await asyncio.to_thread(self._file.save, body["text"], body["version"])
        except ChangedElsewhere:
            message = f"{self._file.path.name} was changed elsewhere, so it was not saved over"
            return _reply({"error": {"reason": "FILE_CHANGED", "message": message}}, status=409)
        return _reply({"version": version})


async def _page(request: web.Request) -> web.Response:
    nonce = secrets.token_urlsafe(16)
    page = (_STATIC / "editor.html").read_text("utf-8").replace("{nonce}", nonce)
    headers = _HEADERS | {"Content-Security-Policy": _POLICY.format(nonce=nonce)}
    return web.Response(text=page, content_type="text/html", headers=headers)


async def _asset(request: web.Request) -> web.Response:
    name = request.path.removeprefix("/")
    content = (_STATIC / name).read_text("utf-8")
    return web.Response(text=content, content_type=_ASSETS[name], headers=_HEADERS)


def _reply(content: Json, status: int = 200) -> web.Response:
    return web.json_response(content, status=status, headers=_HEADERS)


def _check_bearer(request: web.Request, expected: str) -> None:
    given = request.headers.get("Authorization", "")
    if not (given.isascii() and secrets.compare_digest(given, f"Bearer {expected}")):
        raise _not_admitted()


def _not_admitted() -> ArduoError:
    return ArduoError(Reason.UNAUTHENTICATED, "open the address that `arduo edit` printed")


async def _body(request: web.Request, **kinds: type) -> Json:
    try:
        body = await request.json()
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise ArduoError(Reason.BAD_REQUEST, "the body is no JSON object")
    for name, kind in kinds.items():
        if not isinstance(body.get(name), kind):
            raise ArduoError(Reason.BAD_REQUEST, f"{name} must be a {kind.__name__}")
    return body


def _all_are(kind: type, values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, kind) for value in values)


def _are_spans(values: Any) -> bool:
    return _all_are(list, values) and all(len(span) == 2 and _all_are(int, span) for span in values)
