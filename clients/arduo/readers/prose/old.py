"""The prose of a document. Markdown and Word become HTML, whose blocks become paragraphs."""

import re
import zipfile
from collections.abc import Iterator
from typing import Any

from arduo.readers import files
from arduo.readers.files import File
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import MAX_TEXT_CHARACTERS

PROSE_FORMATS = ("txt", "md", "html", "docx")
MAX_MARKUP = {"md": 10 << 20, "html": 50 << 20, "docx": 100 << 20}
"""In characters; for Word, in bytes of its XML."""
MAX_MARKDOWN_DEPTH = 100

_NO_PROSE = frozenset(
    "head script style template noscript svg math iframe object canvas video audio select textarea "
    "button nav pre code kbd samp tt rt rp del".split()
)
_INLINE = frozenset(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i img ins kbd label mark math nobr q rp rt "
    "ruby s samp script small span strike strong sub sup svg time tt u var wbr".split()
)
_ADDRESS = re.compile(r"\b(?:[a-z]{3,6}://|www\.|mailto:)[^\s<>]*[\w/]", re.IGNORECASE)
_SPACES = re.compile(r"[ \t\r\n\f]+")
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_WORD_CODE = "\n".join(
    f"{part}[style-name{name}] => {element}"
    for part, element in (("p", "pre:fresh"), ("r", "code"))
    for name in ("^='Code'", "^='Source'", "^='Verbatim'", "='HTML Preformatted'", "='HTML Code'")
)


def read_prose(file: File, kind: str, encoding: str) -> str:
    """Plain text as it is. For the others: each block on a line, with a blank line between two."""
    if kind == "txt":
        return files.read_text(file, encoding, MAX_TEXT_CHARACTERS)
    limit = MAX_MARKUP[kind]
    source = "" if kind == "docx" else files.read_text(file, encoding, limit)
    if len(source) > limit:
        raise files.too_large(file.name, limit)
    with files.reading(file.name, kind):
        html = (
            _of_word(file)
            if kind == "docx"
            else _of_markdown(file, source)
            if kind == "md"
            else source
        )
        blocks = "".join(_pieces(file, html)).split("\0")
    lines = (_SPACES.sub(" ", _ADDRESS.sub("", block)).strip() for block in blocks)
    return "\n\n".join(re.sub(" ?\v ?", "\n", line) for line in lines if line)


def _of_markdown(file: File, source: str) -> str:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from mdit_py_plugins.footnote import footnote_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin
    from mdit_py_plugins.tasklists import tasklists_plugin

    reader = MarkdownIt(options_update={"maxNesting": MAX_MARKDOWN_DEPTH})
    reader.enable(["table", "strikethrough"]).use(front_matter_plugin).use(footnote_plugin)
    reader.use(tasklists_plugin).use(dollarmath_plugin, allow_space=False, allow_digits=False)
    for rule in (
        "footnote_ref",
        "footnote_anchor",
        "math_inline",
        "math_block",
        "math_block_label",
    ):
        reader.add_render_rule(rule, lambda *_: "")
    tokens = reader.parse(source, links := {})  # type: ignore[var-annotated]
    if any(token.level >= MAX_MARKDOWN_DEPTH - 1 for token in tokens):  # what is deeper was dropped
        raise _too_deep(file)
    return str(reader.renderer.render(tokens, reader.options, links))


def _of_word(file: File) -> str:
    import mammoth

    content = files.seekable(file._replace(limited=True))
    parts = zipfile.ZipFile(content).infolist()
    if (
        sum(p.file_size for p in parts if not p.filename.startswith("word/media/"))
        > MAX_MARKUP["docx"]
    ):
        raise files.too_large(file.name, MAX_MARKUP["docx"])
    options = {"style_map": _WORD_CODE, "include_embedded_style_map": False}
    return str(mammoth.convert_to_html(content, convert_image=lambda _: [], **options).value)


def _too_deep(file: File) -> ArduoError:
    return ArduoError(Reason.TOO_LARGE, f"{file.name} nests its parts too deeply")


def _pieces(file: File, html: str) -> Iterator[str]:
    """Its text, with NUL where a block starts or ends, and a vertical tab for a line break."""
    from lxml import etree

    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True
    )
    root = etree.fromstring(html.replace("\0", "").encode(), parser) if html.strip() else None
    if any(entry.type_name == "ERR_RESOURCE_LIMIT" for entry in parser.error_log):
        raise _too_deep(file)
    if root is None:
        return
    for top in (root, *root.itersiblings()):  # what follows </html> stands beside it
        for event, element in (walk := etree.iterwalk(top, ("start", "end"))):
            if element.tag == "br":
                yield "\v" * (event == "start")
            elif element.tag not in _INLINE:
                yield "\0"
            if event == "end":
                yield element.tail or ""
            elif _is_prose(element):
                yield element.text or ""
            else:
                walk.skip_subtree()


def _is_prose(element: Any) -> bool:
    note_mark = element.tag == "a" and re.match(r"#(?:foot|end|cite_)note", element.get("href", ""))
    hidden = element.get("hidden") is not None or _HIDDEN.search(element.get("style", ""))
    return not (element.tag in _NO_PROSE or note_mark or hidden)
