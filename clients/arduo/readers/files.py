"""A file's bytes, text and lines, whether compressed or not."""

import re
import sys
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import webencodings
from xopen import xopen

from arduo_api.errors import ArduoError, Reason, quoted

STANDARD_INPUT = Path("-")
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
MAX_FILE_BYTES = 1 << 30

_LINE = re.compile(r"([^\r\n]*)(?:\r\n|\n|\r|\Z)")


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def unreadable(name: str, cause: object) -> ArduoError:
    return ArduoError(Reason.BAD_INPUT, f"cannot read {name}: {' '.join(str(cause).split())}")


def too_large(name: str) -> ArduoError:
    message = f"{name} unpacks to more than the limit of {MAX_FILE_BYTES >> 30} GiB; split it"
    return ArduoError(Reason.TOO_LARGE, message)


def read_bytes(path: Path) -> bytes:
    content = BytesIO()
    try:
        if path.is_file() and path.stat().st_size > MAX_FILE_BYTES:
            raise too_large(name_of(path))
        with (
            open(sys.stdin.fileno(), "rb", closefd=False)
            if path == STANDARD_INPUT
            else path.open("rb") as raw,
            xopen(raw, "rb", threads=0) as file,
        ):
            while block := file.read(1 << 20):
                content.write(block)
                if content.tell() > MAX_FILE_BYTES:
                    raise too_large(name_of(path))
    except ArduoError:
        raise
    except Exception as error:  # each decompressor has exceptions of its own
        raise unreadable(name_of(path), getattr(error, "strerror", None) or error) from None
    return content.getvalue()


def read_text(path: Path, encoding: str = "utf-8") -> str:
    """A byte-order mark wins over `encoding`. Line ends stay as they are, for the offsets' sake."""
    content = read_bytes(path)
    try:
        text: str = webencodings.decode(content, encoding, errors="strict")[0]
    except LookupError:
        raise ArduoError(Reason.BAD_REQUEST, f"no encoding is named {quoted(encoding)}") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        cause = (
            f"line {line} is not {error.encoding} text; name its encoding, as in --encoding cp1252"
        )
        raise unreadable(name_of(path), cause) from None
    if text.count("\0") > 1 + len(text) // 100:  # a stray one is only that row's trouble
        raise unreadable(
            name_of(path), "it is full of NUL bytes, so it is binary, or needs --encoding utf-16"
        )
    return text


def lines_of(text: str) -> Iterator[str]:
    """Without their ends. Unlike `str.splitlines`, this takes U+2028 and its like for text."""
    if "\r" in text:
        yield from (line[1] for line in _LINE.finditer(text))
        return
    start = 0
    while start <= len(text):
        stop = text.find("\n", start + (1 << 20))
        stop = len(text) if stop < 0 else stop
        yield from text[start:stop].split("\n")
        start = stop + 1
