import zipfile
from io import BytesIO

import pytest

from benchmarks.documents import paragraph, run, word_bytes
from tests.clients.readers.prose.helpers import read

MARKDOWN = """### Steps

3. Mix.
   - Slowly.
4. Bake.

| Flour | Eggs | Milk |
|---|---|---|
| Some | | None |
"""
HTML = """<h3>Steps</h3><ol start=3><li>Mix.<ul><li>Slowly.</ul><li><p>Bake.</ol>
<table><tr><th>Flour<th>Eggs<th>Milk<tr><td colspan=2>Some<td>None</table>"""
NUMBERING = """<w:numbering xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:abstractNum w:abstractNumId="7">
<w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="decimal"/></w:lvl>
<w:lvl w:ilvl="1"><w:numFmt w:val="bullet"/></w:lvl></w:abstractNum>
<w:num w:numId="2"><w:abstractNumId w:val="7"/>
<w:lvlOverride w:ilvl="0"><w:startOverride w:val="3"/></w:lvlOverride></w:num></w:numbering>"""


def word_file():
    def line(text, properties=""):
        return f"<w:p><w:pPr>{properties}</w:pPr>{run(text)}</w:p>"

    def item(text, level):
        return line(text, f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="2"/></w:numPr>')

    def row(*texts):
        return f"<w:tr>{''.join(f'<w:tc>{paragraph(run(text))}</w:tc>' for text in texts)}</w:tr>"

    body = line("Steps", '<w:outlineLvl w:val="2"/>')
    body += item("Mix.", 0) + item("Slowly.", 1) + item("Bake.", 0)
    body += f"<w:tbl>{row('Flour', 'Eggs', 'Milk')}{row('Some', '', 'None')}</w:tbl>"
    content = BytesIO(word_bytes(body))
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr("word/numbering.xml", NUMBERING)
    return content.getvalue()


@pytest.mark.parametrize("kind", ["md", "html", "docx"])
def test_blocks_know_their_depth_number_and_column(kind):
    prose = read({"md": MARKDOWN, "html": HTML, "docx": word_file()}[kind], kind)
    assert {prose.text[block.start : block.end]: block.position for block in prose.blocks} == {
        "Steps": (3, 1, False, 1),
        "Mix.": (1, 3, True, 1),
        "Slowly.": (2, 1, False, 1),
        "Bake.": (1, 4, True, 1),
        "Flour": (1, 1, False, 1),
        "Eggs": (1, 1, False, 2),
        "Milk": (1, 1, False, 3),
        "Some": (1, 2, False, 1),
        "None": (1, 2, False, 3),
    }
