"""A copy of a Word file with a comment on the words of each finding. Its text stays as it was."""

import posixpath
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from arduo.jobs.check import CheckedDocument
from arduo.readers import files
from arduo.readers.prose.word.package import Package, links_path
from arduo.readers.prose.word.reader import Character, characters_at
from arduo.readers.prose.word.styles import Xml, attribute, local_name
from arduo.report.findings import advice
from arduo_api.errors import ArduoError, Reason

_AUTHOR = "Arduo"
_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.comments+xml"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_LINK_TYPE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/comments"
_STRICT_LINK_TYPE = "http://purl.oclc.org/ooxml/officeDocument/relationships/comments"
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


class _Comment(NamedTuple):
    start: int
    end: int
    text: str


def write_commented_copy(document: CheckedDocument, whole_page: bool, output: Path) -> None:
    """The first comment is the verdict. The file's own comments and tracked changes are kept."""
    item = document.item
    comments = [
        _Comment(finding.span.start, finding.span.end, advice(finding))
        for finding, _, _ in document.findings
    ]
    if document.totals.verdict:
        comments.insert(0, _Comment(0, len(item.text.split(None, 1)[0]), document.totals.verdict))
    with files.seekable(files.File.at(Path(item.path))) as content:
        package = Package(content, item.path)
        offsets = [offset for start, end, _ in comments for offset in (start, end - 1)]
        text, characters = characters_at(package, whole_page, offsets)
        if text != item.text:
            raise ArduoError(Reason.BAD_INPUT, f"{item.path} changed while it was checked")
        if comments:
            _add_comments(package, [comment.text for comment in comments], characters)
        package.save(output)


def _add_comments(package: Package, texts: Sequence[str], characters: Sequence[Character]) -> None:
    """`characters` has the first and the last of each comment in turn."""
    body = package.document()
    word = _Tags(etree.QName(body).namespace)
    part = _comments_part(package, word)
    taken = [attribute(comment, "id") for comment in part]
    first_id = 1 + max((int(number) for number in taken if number.isdecimal()), default=-1)

    marks: list[tuple[Xml, int, list[Xml]]] = []
    for index, text in enumerate(texts):
        number = str(first_id + index)
        comment = word.element("comment", id=number, author=_AUTHOR, initials=_AUTHOR[0])
        paragraph = word.element("p", word.element("r", word.element("annotationRef")))
        paragraph.append(word.element("r", word.text(text)))
        comment.append(paragraph)
        part.append(comment)

        first, last = characters[2 * index : 2 * index + 2]
        reference = word.element("r", word.element("commentReference", id=number))
        opening = [word.element("commentRangeStart", id=number)]
        closing = [word.element("commentRangeEnd", id=number), reference]
        marks.append((*_anchor(first, body, after=False), opening))
        marks.append((*_anchor(last, body, after=True), closing))

    # From the right, so that each cut leaves the offsets of those to come as they were.
    for element, offset, inserted in sorted(marks, key=lambda mark: mark[1], reverse=True):
        _insert(element, offset, inserted)


class _Tags:
    """Makes elements in the document's own namespace, which is Strict's or Transitional's."""

    def __init__(self, namespace: str) -> None:
        self.namespace = namespace

    def element(self, name: str, *children: Xml, **attributes: str) -> Xml:
        named = {f"{{{self.namespace}}}{key}": value for key, value in attributes.items()}
        element = etree.Element(f"{{{self.namespace}}}{name}", named, nsmap={"w": self.namespace})
        element.extend(children)
        return element

    def text(self, text: str) -> Xml:
        element = self.element("t")
        element.text = text
        return element


def _comments_part(package: Package, word: _Tags) -> Xml:
    """The file's own, or else a new one."""
    linked = package.targets(package.main, "comments")
    path = linked[0] if linked else posixpath.join(posixpath.dirname(package.main), "comments.xml")
    if not linked:
        links = package.part(links_path(package.main), _root("relationships", "Relationships"))
        kind = _STRICT_LINK_TYPE if "purl.oclc.org" in word.namespace else _LINK_TYPE
        _append(links, "Relationship", Id="rIdArduoComments", Type=kind, Target="comments.xml")
    types = package.part("[Content_Types].xml", _root("content-types", "Types"))
    if all(entry.get("PartName", "").lower() != f"/{path.lower()}" for entry in types):
        _append(types, "Override", PartName=f"/{path}", ContentType=_CONTENT_TYPE)
    return package.part(path, word.element("comments"))


def _root(schema: str, name: str) -> Xml:
    return etree.Element(f"{{{_PACKAGE}/{schema}}}{name}", nsmap={None: f"{_PACKAGE}/{schema}"})


def _append(parent: Xml, name: str, **attributes: str) -> None:
    etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name), attributes)


def _anchor(character: Character, body: Xml, after: bool) -> tuple[Xml, int]:
    """The element and the offset at which a mark goes, to stand before or after this character.

    Word allows no comment in a header, a footer or a text box. One in a box goes on the run that
    holds the box, and one in a header or a footer on the document's first run.
    """
    element, offset = character
    if local_name(element.getroottree().getroot()) in ("hdr", "ftr"):
        return next(body.iter("{*}r"), body[0]), int(after)
    runs = list(element.iterancestors("{*}r"))
    if len(runs) > 1:
        return runs[-1], int(after)
    if local_name(element) == "t":
        return element, offset + after
    return element, int(after)


def _insert(element: Xml, offset: int, marks: Sequence[Xml]) -> None:
    """Puts `marks` between two runs, and cuts a run in two if need be.

    `offset` counts the characters of a <t>. For any other element, 0 is before it and 1 after.
    """
    if local_name(element) == "t" and 0 < offset < len(element.text):
        rest = deepcopy(element)
        element.text, rest.text = element.text[:offset], element.text[offset:]
        element.set(_SPACE, "preserve")
        rest.set(_SPACE, "preserve")
        element.addnext(rest)
    neighbour = element
    if local_name(element.getparent()) == "r":
        _end_run_before(element.getnext() if offset else element)
        neighbour = element.getparent()
    if offset:
        for mark in reversed(marks):
            neighbour.addnext(mark)
    else:
        for mark in marks:
            neighbour.addprevious(mark)


def _end_run_before(element: Xml | None) -> None:
    """Moves it and what follows it to a new run that looks the same, unless it starts its run."""
    if element is None:
        return
    previous = element.getprevious()
    if previous is None or local_name(previous) == "rPr":
        return
    run = element.getparent()
    following = run.makeelement(run.tag, run.attrib)
    following.extend(map(deepcopy, run.findall("{*}rPr")))
    following.extend([element, *element.itersiblings()])
    run.addnext(following)
