"""The prose of a document, as its author sees it."""

from io import BytesIO

from arduo.readers.files import File
from arduo.readers.prose.detection import looks_like_markup
from arduo.readers.prose.document import Block, BlockKind, LineMap, Prose
from arduo.readers.prose.old import PROSE_FORMATS, read_prose

__all__ = [
    "MARKUP_FORMATS",
    "PROSE_FORMATS",
    "Block",
    "BlockKind",
    "Prose",
    "looks_like_markup",
    "prose_of_markup",
    "read_document",
    "read_prose",
]

MARKUP_FORMATS = ("md", "html")


def read_document(
    file: File, kind: str, encoding: str = "utf-8", whole_page: bool = False
) -> Prose:
    """`kind` is one of `PROSE_FORMATS`. With `whole_page`, page furniture is kept."""
    text = read_prose(file, kind, encoding)
    return Prose(text, source_map=LineMap.of(text) if kind == "txt" else None)


def prose_of_markup(text: str, kind: str) -> Prose:
    """The prose of a cell or of `--text`. `kind` is one of `MARKUP_FORMATS`."""
    return read_document(File("the text", lambda: BytesIO(text.encode())), kind)
