"""The XML parts of a Word file.

python-docx is not used for this: it refuses Strict Open XML, and any file with a link to a picture
that is missing, both of which Word opens.
"""

import posixpath
from typing import IO
from zipfile import ZipFile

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
        self._main = next(iter(self._targets("", "officeDocument")), "word/document.xml")

    def document(self) -> Xml:
        root = self._parsed(self._main)
        body = None if root is None else root.find("{*}body")
        if body is None:
            raise files.unreadable(self._name, "it is no valid docx file (it has no document)")
        return body

    def parts(self, kind: str) -> list[Xml]:
        """The document's parts of one kind, such as "styles", "footnotes" or "header"."""
        paths = self._targets(self._main, kind) or [f"word/{kind}.xml"]
        roots = [self._parsed(path) for path in paths]
        return [root for root in roots if root is not None]

    def _targets(self, source: str, kind: str) -> list[str]:
        folder, name = posixpath.split(source)
        links = self._parsed(posixpath.join(folder, "_rels", f"{name}.rels"))
        return [
            posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
            for link in ([] if links is None else links)
            if link.get("Type", "").endswith(f"/{kind}")
        ]

    def _parsed(self, path: str) -> Xml | None:
        member = self._members.get(path.lower())
        if member is None:
            return None
        self._unpacked += member.file_size
        if self._unpacked > MAX_XML_BYTES:
            raise files.too_large(self._name, MAX_XML_BYTES)
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        with self._archive.open(member) as stream:
            return etree.parse(stream, parser).getroot()
