"""Makes small Word and PDF files, for the readers' benchmark and tests."""

import zipfile
from collections.abc import Sequence
from io import BytesIO
from typing import NamedTuple

_OPEN_XML = "http://schemas.openxmlformats.org"
_NAMESPACES = (
    f'xmlns:w="{_OPEN_XML}/wordprocessingml/2006/main" '
    f'xmlns:m="{_OPEN_XML}/officeDocument/2006/math" '
    f'xmlns:mc="{_OPEN_XML}/markup-compatibility/2006"'
)
FONTS = {"plain": "Helvetica", "bold": "Helvetica-Bold", "code": "Courier"}


def word_bytes(body: str, **parts: str) -> bytes:
    """`parts` gives the XML within others, such as `styles` or `footnotes`."""
    links = "".join(f'<Relationship Type="/{name}" Target="{name}.xml"/>' for name in parts)
    content = BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/_rels/document.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, inside in {"document": f"<w:body>{body}</w:body>", **parts}.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {_NAMESPACES}>{inside}</w:{name}>")
    return content.getvalue()


def run(text: str, properties: str = "") -> str:
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs: str, style: str = "", properties: str = "") -> str:
    """A run that is not XML is plain text."""
    inside = "".join(each if each.startswith("<") else run(each) for each in runs)
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{properties}</w:pPr>{inside}</w:p>'


class Drawn(NamedTuple):
    """Text on a page of 600 by 800 points. `y` is the baseline, from the top."""

    text: str
    x: float
    y: float
    size: float = 10
    font: str = "plain"

    def operators(self) -> str:
        text = self.text.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
        return f"BT /{self.font} {self.size} Tf {self.x} {800 - self.y} Td ({text}) Tj ET"


def pdf_bytes(pages: Sequence[Sequence[Drawn | str]], page_keys: str = "") -> bytes:
    """A string on a page is drawn as PDF's own operators."""
    fonts = " ".join(
        f"/{name} <</Type /Font /Subtype /Type1 /BaseFont /{font} /Encoding /WinAnsiEncoding>>"
        for name, font in FONTS.items()
    )
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type /Catalog /Pages 2 0 R>>",
        f"<</Type /Pages /Kids [{kids}] /Count {len(pages)}>>",
        f"<</Font <<{fonts}>>>>",
    ]
    for page in pages:
        stream = "\n".join(each if isinstance(each, str) else each.operators() for each in page)
        objects.append(
            f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Resources 3 0 R {page_keys} "
            f"/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")

    content = bytearray(b"%PDF-1.4\n")
    entries = ["0000000000 65535 f \n"]
    for number, body in enumerate(objects, 1):
        entries.append(f"{len(content):010} 00000 n \n")
        content += f"{number} 0 obj\n{body}\nendobj\n".encode("cp1252")
    trailer = f"trailer <</Size {len(entries)} /Root 1 0 R>>\nstartxref\n{len(content)}\n%%EOF"
    return bytes(content) + f"xref\n0 {len(entries)}\n{''.join(entries)}{trailer}".encode()
