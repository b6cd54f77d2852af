"""A file's bytes, text and lines, whether compressed or not."""

import codecs
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from io import BytesIO, StringIO
from itertools import accumulate
from pathlib import Path
from typing import IO, NamedTuple, TextIO

import webencodings
from xopen import xopen

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.limits import MAX_TEXT_CHARACTERS

STANDARD_INPUT = Path("-")
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
MAX_FILE_BYTES = 1 << 30
MAX_LINE_CHARACTERS = 4 * MAX_TEXT_CHARACTERS

_ALIASES = {
    "text": "txt",
    "tab": "tsv",
    "ndjson": "jsonl",
    **dict.fromkeys(("htm", "xhtml"), "html"),
    **dict.fromkeys(("markdown", "mdown", "mkd", "qmd", "rmd"), "md"),
}
_EXTENSION = re.compile(r"\.(?!v[0-9]+\Z)[a-z][a-z0-9]*")
_STARTS_LIKE_BZIP2 = re.compile(rb"BZh(?![1-9](?:1AY&SY|\x17rE8P))")
"""Text can start with these three letters, which xopen takes for bzip2's whole signature."""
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
        if path == STANDARD_INPUT:
            return cls("standard input", partial(BytesIO, standard_input(sys.stdin)))
        with reading(str(path)), path.open("rb") as pipe:
            return cls(str(path), partial(BytesIO, _drained(pipe)))


@lru_cache(1)
def standard_input(stream: TextIO) -> bytes:
    """It can be read only once, and both its reader and the check of the output need it."""
    with reading("standard input"):
        return _drained(stream.buffer)


def _drained(pipe: IO[bytes]) -> bytes:
    content = BytesIO()
    while content.tell() <= MAX_FILE_BYTES and (block := pipe.read(_BLOCK_BYTES)):
        content.write(block)
    return content.getvalue()


def format_of(name: object) -> str:
    """Its extension. A name such as MPL-2.0 or "Dr. Lee's letter" has none."""
    lowered = str(name).lower()
    for suffix in COMPRESSIONS:
        lowered = lowered.removesuffix(suffix)
    suffixes = Path(lowered).suffixes
    if not any(map(_EXTENSION.fullmatch, suffixes)):
        return ""
    extension = suffixes[-1][1:]
    return _ALIASES.get(extension, extension)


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
        with reading(file.name), file.open() as raw:
            is_text = _STARTS_LIKE_BZIP2.match(raw.read(10))
            raw.seek(0)
            with raw if is_text else xopen(raw, "rb", threads=0) as stream:
                yield from iter(partial(stream.read, _BLOCK_BYTES), b"")

    if file.limited and any(size > MAX_FILE_BYTES for size in accumulate(map(len, unpacked()))):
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
    codec, line = codec_named(encoding), 1
    try:
        for text in webencodings.iter_decode(blocks(file), codec, errors="strict")[0]:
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


def codec_named(name: str) -> webencodings.Encoding:
    """By a browser's name for it, or else Python's. As in a browser, Latin-1 is Windows-1252."""
    try:
        if not webencodings.lookup(name):
            "".encode(name)  # fails for a codec that is no text encoding, too
            known = codecs.lookup(name)
            return webencodings.lookup(known.name) or webencodings.Encoding(known.name, known)
    except (LookupError, ValueError):
        raise ArduoError(Reason.BAD_REQUEST, f"no encoding is named {quoted(name)}") from None
    return webencodings.lookup(name)


def read_text(path: Path | File, encoding: str = "utf-8", limit: int = MAX_FILE_BYTES) -> str:
    """It stops soon after `limit` characters."""
    parts, size = [], 0
    for text in decoded(File.of(path), encoding):
        parts.append(text)
        size += len(text)
        if size > limit:
            break
    return "".join(parts)


def read_lines(path: Path | File, encoding: str = "utf-8") -> Iterator[str]:
    """Without their ends."""
    return (line.rstrip("\r\n") for line in lines_with_ends(File.of(path), encoding))


def lines_with_ends(file: File, encoding: str) -> Iterator[str]:
    """Unlike `str.splitlines`, this takes U+2028 and its like for text."""
    pending: list[str] = []  # the pieces of a line that is not finished
    size = 0
    for text in decoded(file, encoding):
        if "\n" in text or "\r" in text or (pending and pending[-1].endswith(("\n", "\r"))):
            # The last line is held back, since a line feed may yet follow its carriage return.
            *finished, last = StringIO("".join([*pending, text]), newline="").readlines()
            yield from finished
            pending, size = [last], len(last)
        elif text:
            pending.append(text)
            size += len(text)
        if size > MAX_LINE_CHARACTERS:
            cause = f"{file.name} has a line of more than {MAX_LINE_CHARACTERS:,} characters"
            raise ArduoError(Reason.TOO_LARGE, cause)
    if pending:
        yield "".join(pending)
