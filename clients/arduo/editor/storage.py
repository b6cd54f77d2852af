"""Opens files for the editor, and saves a text file as it was written."""

import codecs
import hashlib
import os
import re
import threading
from collections import Counter
from difflib import SequenceMatcher
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from arduo.editor.draft import TEXT_FORMATS, check_size
from arduo.readers import files
from arduo.readers.files import File
from arduo.readers.prose import PROSE_FORMATS, read_document
from arduo.report.output import replacing
from arduo_api.errors import ArduoError, Reason, quoted

_LINE_END = re.compile(r"\r\n?|\n")
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_MISSING = "missing"
"""The version of a file that does not exist."""


class ChangedElsewhere(Exception):
    """The file is no longer the version that the page's text started from."""


class Opened(NamedTuple):
    text: str
    """Its lines end in line feeds, as the editor's do."""
    format: str
    """One of `TEXT_FORMATS`."""
    notes: list[str]


def opened(name: str, content: bytes, encoding: str) -> Opened:
    """Text and Markdown stay as they are. Of any other document, this is the prose."""
    file, kind = File(name, lambda: BytesIO(content)), _format_of(name)
    notes = []
    if kind in TEXT_FORMATS:
        text = files.read_text(file, encoding)
    else:
        prose = read_document(file, kind, encoding)
        if not prose.text:
            raise ArduoError(Reason.BAD_INPUT, f"{name} has no prose")
        text, kind = prose.text, "txt"
        notes = [f"This is the prose of {name}, which itself stays as it is."]
        notes += (note.partition("; --")[0] for note in prose.notes)  # the editor lacks those flags
    check_size(text, name)
    return Opened(_LINE_END.sub("\n", text), kind, notes)


class EditedFile:
    """The one file that the page may read and write. A text file need not exist yet."""

    def __init__(self, path: Path, encoding: str) -> None:
        self.path, self._encoding = path, encoding
        is_compressed = path.name.lower().endswith(files.COMPRESSIONS)
        self.can_save = _format_of(path.name) in TEXT_FORMATS and not is_compressed
        self._saving = threading.Lock()

    def read(self) -> tuple[Opened, str]:
        """Its text and its version."""
        content = self._content()
        return opened(self.path.name, content or b"", self._encoding), _version_of(content)

    def save(self, text: str, version: str) -> str:
        """Replaces that version, and returns the new one."""
        if not self.can_save:
            raise self._cannot_write("only text and Markdown files are saved")
        with self._saving:
            before = self._content_at(version)
            if before is not None and not os.access(self.path, os.W_OK):
                raise self._cannot_write("it is read-only")
            content = self._encoded_like(before or b"", text)
            with replacing(self.path) as draft:
                with draft.open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                self._content_at(version)  # again, since writing takes a while
        return _version_of(content)

    def _content(self) -> bytes | None:
        with files.reading(str(self.path)):
            if self.can_save and not self.path.exists() and self.path.parent.is_dir():
                return None
            if self.path.exists() and not self.path.is_file():
                raise files.unreadable(str(self.path), "it is no regular file")
            return self.path.read_bytes()

    def _content_at(self, version: str) -> bytes | None:
        content = self._content()
        if _version_of(content) != version:
            raise ChangedElsewhere
        return content

    def _encoded_like(self, before: bytes, text: str) -> bytes:
        mark = next(filter(before.startswith, _BYTE_ORDER_MARKS), b"")
        encoding = _BYTE_ORDER_MARKS.get(mark) or files.codec_named(self._encoding).codec_info.name
        old_text = files.read_text(File(self.path.name, lambda: BytesIO(before)), self._encoding)
        try:
            return mark + with_line_ends_of(old_text, text).encode(encoding.removesuffix("-sig"))
        except UnicodeEncodeError as error:
            character = quoted(error.object[error.start])
            raise self._cannot_write(f"its encoding, {encoding}, has no {character}") from None

    def _cannot_write(self, cause: str) -> ArduoError:
        return ArduoError(Reason.CANNOT_WRITE, f"cannot write {self.path.name}: {cause}")


def with_line_ends_of(old: str, new: str) -> str:
    """A line that `old` has keeps its end. Any other gets the commonest one."""
    old_ends = _LINE_END.findall(old)
    counts = Counter(old_ends)
    usual = counts.most_common(1)[0][0] if counts else "\n"
    *lines, last = _LINE_END.split(new)
    ends = [usual] * len(lines)
    if len(counts) > 1:
        matcher = SequenceMatcher(None, _LINE_END.split(old)[:-1], lines)
        for in_old, in_new, size in matcher.get_matching_blocks():
            ends[in_new : in_new + size] = old_ends[in_old : in_old + size]
    return "".join(line + end for line, end in zip(lines, ends, strict=True)) + last


def _format_of(name: str) -> str:
    kind = files.format_of(name) or "txt"
    if kind not in PROSE_FORMATS:
        kinds = ", ".join(f".{known}" for known in PROSE_FORMATS)
        raise files.unreadable(name, f"the editor opens only {kinds} files")
    return kind


def _version_of(content: bytes | None) -> str:
    return _MISSING if content is None else hashlib.sha256(content).hexdigest()
