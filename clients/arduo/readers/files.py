"""A file's bytes, text and lines, whether compressed or not."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, NamedTuple

import webencodings
from xopen import xopen

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.limits import MAX_TEXT_CHARACTERS

STANDARD_INPUT = Path("-")
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
MAX_FILE_BYTES = 1 << 30
MAX_LINE_CHARACTERS = 4 * MAX_TEXT_CHARACTERS

_ALIASES = {"text": "txt", "tab": "tsv", "ndjson": "jsonl", "htm": "html", "markdown": "md"}
_BLOCK_BYTES = 1 << 20


class File(NamedTuple):
    name: str
    open: Callable[[], IO[bytes]]
    """It may be called again."""
    limited: bool = True
    """Its reader keeps all that it reads, so that it must not pass `MAX_FILE_BYTES`."""

    @classmethod
    def at(cls, path: Path, limited: bool = True) -> "File":
        return cls(str(path), lambda: path.open("rb"), limited)

    @classmethod
    def of(cls, path: "Path | File") -> "File":
        if isinstance(path, File):
            return path
        if path != STANDARD_INPUT and path.is_file():
            return cls.at(path)
        name = "standard input" if path == STANDARD_INPUT else str(path)
        with reading(name), sys.stdin.buffer if path == STANDARD_INPUT else path.open("rb") as pipe:
            content = BytesIO()  # a pipe can be read only once
            while (block := pipe.read(_BLOCK_BYTES)) and content.tell() <= MAX_FILE_BYTES:
                content.write(block)
        return cls(name, partial(BytesIO, content.getvalue()))


def format_of(name: object) -> str:
    lowered = str(name).lower()
    for suffix in COMPRESSIONS:
        lowered = lowered.removesuffix(suffix)
    suffix = Path(lowered).suffix[1:]
    return _ALIASES.get(suffix, suffix)


def unreadable(name: str, cause: object) -> ArduoError:
    return ArduoError(Reason.BAD_INPUT, f"cannot read {name}: {' '.join(str(cause).split())}")


def too_large(name: str, limit: int | None = None) -> ArduoError:
    size = f"{limit >> 20} MiB" if limit else f"{MAX_FILE_BYTES >> 30} GiB"
    return ArduoError(
        Reason.TOO_LARGE, f"{name} unpacks to more than the limit of {size}; split it"
    )


@contextmanager
def reading(name: str, kind: str = "") -> Iterator[None]:
    """Each decompressor and each format's library has exceptions of its own."""
    try:
        yield
    except ArduoError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or error
        raise unreadable(name, f"it is no valid {kind} file ({cause})" if kind else cause) from None


def blocks(file: File) -> Iterator[bytes]:
    """Unpacked. A file that is too large is refused before any of it is kept."""

    def unpacked() -> Iterator[bytes]:
        with reading(file.name), file.open() as raw, xopen(raw, "rb", threads=0) as stream:
            yield from iter(partial(stream.read, _BLOCK_BYTES), b"")

    size = 0
    for block in unpacked() if file.limited else ():
        if (size := size + len(block)) > MAX_FILE_BYTES:
            raise too_large(file.name)
    return unpacked()


def seekable(file: File) -> IO[bytes]:
    """For a format that is not read from start to end."""
    with reading(file.name):
        if file.limited or file.name.lower().endswith(COMPRESSIONS):
            return BytesIO(b"".join(blocks(file._replace(limited=True))))
        return file.open()


def decoded(file: File, encoding: str) -> Iterator[str]:
    """A byte-order mark wins over `encoding`. Line ends stay as they are, for the offsets' sake."""
    if not webencodings.lookup(encoding):
        raise ArduoError(Reason.BAD_REQUEST, f"no encoding is named {quoted(encoding)}")
    line = 1
    try:
        for text in webencodings.iter_decode(blocks(file), encoding, errors="strict")[0]:
            if text.count("\0") > 1 + len(text) // 100:  # a stray one is only that row's trouble
                cause = "it is full of NUL bytes, so it is binary, or needs --encoding utf-16"
                raise unreadable(file.name, cause)
            line += text.count("\n")
            yield text
    except UnicodeDecodeError as error:
        line += error.object.count(b"\n", 0, error.start)
        cause = (
            f"line {line} is not {error.encoding} text; name its encoding, as in --encoding cp1252"
        )
        raise unreadable(file.name, cause) from None


def read_text(path: Path | File, encoding: str = "utf-8", limit: int = MAX_FILE_BYTES) -> str:
    """It stops soon after `limit` characters."""
    parts, size = [], 0
    for text in decoded(File.of(path), encoding):
        parts.append(text)
        if (size := size + len(text)) > limit:
            break
    return "".join(parts)


def read_lines(path: Path | File, encoding: str = "utf-8") -> Iterator[str]:
    """Without their ends. Unlike `str.splitlines`, this takes U+2028 and its like for text."""
    file, returned, size = File.of(path), False, 0
    pending: list[str] = []
    for text in decoded(file, encoding):
        text, returned = text.removeprefix("\n") if returned else text, text.endswith("\r")
        *whole, rest = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
        if whole:
            whole[0], pending, size = "".join([*pending, whole[0]]), [], 0
            yield from whole
        pending.append(rest)
        if (size := size + len(rest)) > MAX_LINE_CHARACTERS:
            cause = f"{file.name} has a line of more than {MAX_LINE_CHARACTERS:,} characters"
            raise ArduoError(Reason.TOO_LARGE, cause)
    yield "".join(pending)
