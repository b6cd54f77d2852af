"""The prose of a document, as its author sees it.

Each format's reader hands pieces of text to a `ProseWriter`, which makes the blocks and the map back
to the source. A reader is imported only when its format is read, to keep the start quick.
"""

from arduo.readers import files
from arduo.readers.files import File
from arduo.readers.prose.detection import looks_like_markup
from arduo.readers.prose.document import Block, BlockKind, LineMap, Prose
from arduo.readers.prose.text import read_plain_text
from arduo_api.limits import MAX_TEXT_CHARACTERS

__all__ = [
    "MARKUP_FORMATS",
    "PROSE_FORMATS",
    "Block",
    "BlockKind",
    "LineMap",
    "Prose",
    "looks_like_markup",
    "prose_of_markup",
    "read_document",
]

PROSE_FORMATS = ("txt", "md", "mdx", "html", "docx", "pdf")
MARKUP_FORMATS = ("md", "html")
MAX_MARKUP_CHARACTERS = {"md": 10 << 20, "mdx": 10 << 20, "html": 50 << 20}


def read_document(
    file: File, kind: str, encoding: str = "utf-8", whole_page: bool = False, language: str = "en"
) -> Prose:
    """`kind` is one of `PROSE_FORMATS`. With `whole_page`, page furniture is kept.

    `language` serves to tell a PDF's broken words from its compounds.
    """
    if kind == "txt":
        return read_plain_text(files.read_text(file, encoding, MAX_TEXT_CHARACTERS))
    if kind in MAX_MARKUP_CHARACTERS:
        source = files.read_text(file, encoding, MAX_MARKUP_CHARACTERS[kind])
        return _read_markup(source, kind, file.name, whole_page)
    with files.reading(file.name, kind), files.seekable(file) as content:
        if kind == "docx":
            from arduo.readers.prose.word.reader import read_word

            return read_word(content, file.name, whole_page)
        from arduo.readers.prose.pdf.reader import read_pdf

        return read_pdf(content, file.name, whole_page, language)


def prose_of_markup(text: str, kind: str) -> Prose:
    """All the prose of a cell or of `--text`. `kind` is one of `MARKUP_FORMATS`."""
    return _read_markup(text, kind, "the text", whole_page=True)


def _read_markup(source: str, kind: str, name: str, whole_page: bool) -> Prose:
    if len(source) > MAX_MARKUP_CHARACTERS[kind]:
        raise files.too_large(name, MAX_MARKUP_CHARACTERS[kind])
    # None of this moves a character to another line or column.
    source = source.replace("\r\n", "\n").replace("\r", "\n")
    for reserved in "\0\ufdd0\ufdd1":
        source = source.replace(reserved, "\u200b")
    with files.reading(name, kind):
        if kind == "html":
            from arduo.readers.prose.html.reader import read_html

            return read_html(source, name, whole_page)
        from arduo.readers.prose.markdown.reader import read_markdown

        return read_markdown(source, name, mdx=kind == "mdx")
