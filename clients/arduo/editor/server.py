"""Starts the editor's server, on loopback."""

import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from arduo.editor.routes import EditorRoutes
from arduo.editor.storage import EditedFile
from arduo.readers.project import Project
from arduo.wiring import Services, start_http_server
from arduo_api.errors import ArduoError, Reason

_PORTS = range(20_000, 30_000)
_PORTS_TRIED = 20


class Addresses(NamedTuple):
    lasting: str
    single_use: str


@contextmanager
def serving_editor(
    services: Services,
    project: Project,
    path: Path | None,
    encoding: str = "utf-8",
    port: int | None = None,
) -> Iterator[Addresses]:
    file = EditedFile(path, encoding) if path else None
    if file:
        file.read()  # so that the terminal tells of an unreadable file
    editor = EditorRoutes(services, project, file, encoding)
    ports = _ports_for(path) if port is None else [port]
    with ExitStack() as stack:
        for tried in ports:
            try:
                server = stack.enter_context(
                    start_http_server(services, editor.routes(), port=tried, token=editor.secret)
                )
                break
            except ArduoError as error:
                if error.reason is not Reason.CANNOT_LISTEN or tried == ports[-1]:
                    raise
        page = f"{server.url}/"
        yield Addresses(f"{page}#secret={editor.secret}", f"{page}#ticket={editor.ticket}")


def _ports_for(path: Path | None) -> list[int]:
    """A file always gets the same ones, since a browser keeps unsaved text by the page's port."""
    name = bytes(path.resolve()) if path else b""
    first = _PORTS[zlib.crc32(name) % len(_PORTS)]
    return list(range(first, first + _PORTS_TRIED))
