"""The XML parts of a Word file.

python-docx is not used for this: it refuses Strict Open XML, and any file with a link to a picture
that is missing, both of which Word opens.
"""

import posixpath
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree

from arduo.readers import files
from arduo.readers.prose.word.styles import Xml

MAX_XML_BYTES = 100 << 20

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


class Package:
    def __init__(self, content: IO[bytes], name: str) -> None:
        if content.read(len(_OLE_SIGNATURE)) == _OLE_SIGNATURE:
            cause = "it has a password, or is an old .doc file; save it as .docx with no password"
            raise files.unreadable(name, cause)
        self._archive = ZipFile(content)
        self._name = name
        self._members = {member.filename.lower(): member for member in self._archive.infolist()}
        self._unpacked = 0
        self._roots: dict[str, Xml] = {}
        """The parts that have been read or added, by their paths."""
        self.main = next(iter(self.targets("", "officeDocument")), "word/document.xml")

    def document(self) -> Xml:
        root = self._parsed(self.main)
        body = None if root is None else root.find("{*}body")
        if body is None:
            raise files.unreadable(self._name, "it is no valid docx file (it has no document)")
        return body

    def parts(self, kind: str) -> list[Xml]:
        """The document's parts of one kind, such as "styles", "footnotes" or "header"."""
        paths = self.targets(self.main, kind) or [f"word/{kind}.xml"]
        roots = [self._parsed(path) for path in paths]
        return [root for root in roots if root is not None]

    def part(self, path: str, new: Xml) -> Xml:
        """The part at `path`. If there is none, `new` becomes it."""
        root = self._parsed(path)
        return self._roots.setdefault(path, new) if root is None else root

    def save(self, path: Path) -> None:
        """With whatever was changed in its parts."""
        with ZipFile(path, "w", ZIP_DEFLATED) as copy:
            names = dict.fromkeys([*self._archive.namelist(), *self._roots])
            size = sum(member.file_size for member in self._archive.infolist())
            if size > files.MAX_FILE_BYTES:
                raise files.too_large(self._name)
            for name in names:
                if name in self._roots:
                    tree = self._roots[name].getroottree()
                    content = etree.tostring(tree, encoding="UTF-8", standalone=True)
                else:
                    with files.reading(self._name, "docx"):
                        content = self._archive.read(name)
                copy.writestr(name, content)

    def targets(self, source: str, kind: str) -> list[str]:
        """The paths of the parts of one kind that the part at `source` links to."""
        folder = posixpath.dirname(source)
        links = self._parsed(links_path(source))
        return [
            posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
            for link in ([] if links is None else links)
            if link.get("Type", "").endswith(f"/{kind}")
        ]

    def _parsed(self, path: str) -> Xml | None:
        member = self._members.get(path.lower())
        if member is None:
            return None
        if member.filename in self._roots:
            return self._roots[member.filename]
        self._unpacked += member.file_size
        if self._unpacked > MAX_XML_BYTES:
            raise files.too_large(self._name, MAX_XML_BYTES)
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        with self._archive.open(member) as stream:
            self._roots[member.filename] = etree.parse(stream, parser).getroot()
        return self._roots[member.filename]


def links_path(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")
