from io import BytesIO

from arduo.readers.files import File
from arduo.readers.prose import read_document


def read(content, kind, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_document(File(f"a.{kind}", lambda: BytesIO(data)), kind, **options)


def shown(content, kind, **options):
    """The blocks, joined by bars, with each literal in double brackets."""
    prose = read(content, kind, **options)
    text = prose.text
    for start, end in reversed(prose.literals):
        text = f"{text[:start]}⟦{text[start:end]}⟧{text[end:]}"
    return text.replace("\n\n", " | ")


def kinds(prose):
    return [(block.kind, prose.text[block.start : block.end]) for block in prose.blocks]
