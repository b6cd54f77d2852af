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
from arduo_api.errors import ArduoError, Reason, quoted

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
            _add_comments(package, text, comments, characters)
        package.save(output)


def _add_comments(
    package: Package, prose: str, comments: Sequence[_Comment], characters: Sequence[Character]
) -> None:
    """`characters` has the first and the last of each comment in turn."""
    body = package.document()
    word = _Tags(etree.QName(body).namespace)
    part = _comments_part(package, word)
    taken = [attribute(comment, "id") for comment in part]
    first_id = 1 + max((int(number) for number in taken if number.isdecimal()), default=-1)

    note_marks = body.iter("{*}footnoteReference", "{*}endnoteReference")
    references = {(local_name(mark), attribute(mark, "id")): mark for mark in note_marks}
    marks: list[tuple[Xml, int, list[Xml]]] = []
    for index, (start, end, text) in enumerate(comments):
        first, last = characters[2 * index : 2 * index + 2]
        stand_in = _stand_in(first.element, body, references)
        if stand_in is not None:
            first = last = Character(stand_in, 0)
            text = f"On {quoted(prose[start:end])}: {text}"

        number = str(first_id + index)
        runs = word.element("r", word.element("annotationRef")), word.element("r", word.text(text))
        paragraph = word.element("p", *runs)
        part.append(word.element("comment", paragraph, id=number, author="Arduo", initials="A"))
        reference = word.element("r", word.element("commentReference", id=number))
        opening = [word.element("commentRangeStart", id=number)]
        closing = [word.element("commentRangeEnd", id=number), reference]
        marks += (first.element, _before(first), opening), (last.element, _after(last), closing)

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


def _stand_in(element: Xml, body: Xml, references: dict[tuple[str, str], Xml]) -> Xml | None:
    """What takes the comment in place of an element that can have none.

    Word allows none in a header, a footer or a text box, and LibreOffice opens no file that has
    one in a note. So it goes on the note's mark, the run that holds the box, or the first run.
    """
    anchor = element
    for note in element.iterancestors("{*}footnote", "{*}endnote"):
        anchor = references.get((f"{local_name(note)}Reference", attribute(note, "id")), anchor)
    if anchor.getroottree().getroot() is not body.getparent():
        return next(body.iter("{*}r"), body[0])
    runs = list(anchor.iterancestors("{*}r"))
    if len(runs) > 1:
        return runs[-1]
    return None if anchor is element else anchor


def _after(character: Character) -> int:
    """The offset that follows it, as `_insert` counts."""
    return character.offset + 1 if local_name(character.element) == "t" else 1


def _before(character: Character) -> int:
    return character.offset if local_name(character.element) == "t" else 0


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
