import zipfile
from io import BytesIO

import pytest

from arduo_api.errors import ArduoError
from benchmarks.documents import paragraph, run, word_bytes
from tests.clients.readers.prose.helpers import kinds, read, shown

RAISED = '<w:vertAlign w:val="superscript"/>'
STYLES = "".join(
    f'<w:style w:styleId="{style_id}"><w:name w:val="{name}"/>{inside}</w:style>'
    for style_id, name, inside in (
        ("H", "heading 1", ""),
        ("T", "toc 1", ""),
        ("C", "Source Code", ""),
        ("S", "Source", ""),
        ("Secret", "Secret", "<w:rPr><w:vanish/></w:rPr>"),
        ("Hint", "Hint", '<w:basedOn w:val="Secret"/>'),
        ("Cite", "Cite", f"<w:rPr>{RAISED}</w:rPr>"),
        ("Loop", "Loop", '<w:basedOn w:val="Loop"/>'),
    )
)


def mark(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def opened(instruction):
    return f"{mark('begin')}<w:r><w:instrText>{instruction}</w:instrText></w:r>"


def field(instruction, result):
    return opened(instruction) + mark("separate") + run(result) + mark("end")


def styled(text, style):
    return run(text, f'<w:rStyle w:val="{style}"/>')


def cell(inside, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{inside}</w:tc>"


def table(*rows):
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in rows) + "</w:tbl>"


BOX = f"<w:txbxContent>{paragraph('Boxed.')}</w:txbxContent>"
DRAWING = (
    f"<w:r><mc:AlternateContent><mc:Choice><w:drawing>{BOX}</w:drawing></mc:Choice>"
    f"<mc:Fallback><w:pict>{BOX}</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
)
CASES = {
    "simple field": (
        paragraph("We paid for ", f'<w:fldSimple w:instr="TITLE">{run("it")}</w:fldSimple>', "."),
        "We paid for it.",
    ),
    "nested field": (
        paragraph(opened("IF "), field("REF a", "x"), mark("separate"), "Dear Sam", mark("end")),
        "Dear Sam",
    ),
    "field never closed": (paragraph("One", opened("TOC")) + paragraph("Two"), "One | Two"),
    "breaks": (
        paragraph(
            '<w:r><w:t>It came</w:t><w:br w:type="page"/><w:t>today</w:t><w:cr/></w:r>', "late"
        ),
        "It came today\nlate",
    ),
    "characters": (
        paragraph(
            "a",
            "<w:r><w:tab/></w:r>",
            "e",
            "<w:r><w:noBreakHyphen/></w:r>",
            "ma",
            "<w:r><w:softHyphen/></w:r>",
            "il",
        ),
        "a e-mail",
    ),
    "hidden": (paragraph("Shut.", run(" Check.", "<w:vanish/>"), styled("x", "Hint")), "Shut."),
    "hidden by the paragraph's style": (
        paragraph("No", run("Yes", '<w:vanish w:val="0"/>'), style="Hint"),
        "Yes",
    ),
    "struck": (paragraph("It is ", run("not ", "<w:strike/>"), "hot.", style="Loop"), "It is hot."),
    "tracked": (
        paragraph(
            f"<w:moveFrom>{run('a')}</w:moveFrom><w:ins>{run('It is')}</w:ins>",
            properties="<w:rPr><w:del/></w:rPr>",
        )
        + paragraph(
            "<w:del><w:r><w:delText>x</w:delText></w:r></w:del>",
            f"<w:moveTo>{run(' hot.')}</w:moveTo>",
        ),
        "It is hot.",
    ),
    "drop cap": (
        paragraph("O", properties='<w:framePr w:dropCap="drop"/>') + paragraph("wls"),
        "Owls",
    ),
    "text box": (paragraph("It is ", DRAWING, "hot."), "It is hot. | Boxed."),
    "content controls": (
        "<w:sdt><w:sdtContent>"
        + paragraph("It is ", f"<w:sdt><w:sdtContent>{run('hot')}</w:sdtContent></w:sdt>")
        + "</w:sdtContent></w:sdt>",
        "It is hot",
    ),
    "tables": (
        table(
            cell(paragraph("A"), '<w:vMerge w:val="restart"/><w:gridSpan w:val="2"/>'),
            cell(paragraph("stale"), "<w:vMerge/>")
            + cell(table(cell(paragraph("B"))) + paragraph("C")),
            "<w:trPr><w:del/></w:trPr>" + cell(paragraph("deleted")),
        ),
        "A | B | C",
    ),
    "code and formulas": (
        paragraph("print(1)", style="C")
        + paragraph(
            "Run ",
            styled("make", "C"),
            " on ",
            "<m:oMath><m:r><m:t>x</m:t></m:r></m:oMath>",
            style="S",
        ),
        "Run ⟦make⟧ on ⟦x⟧",
    ),
    "note marks": (
        paragraph(
            "At dusk.", run("4,", RAISED), styled("5", "Cite"), " In 3 m", run("2", RAISED), "."
        ),
        "At dusk. In 3 m².",
    ),
}


@pytest.mark.parametrize(("body", "prose"), CASES.values(), ids=CASES)
def test_what_word_shows(body, prose):
    assert shown(word_bytes(body, styles=STYLES), "docx") == prose


def test_notes_follow_the_text_unless_their_marks_are_deleted():
    cite = '<w:r><w:footnoteReference w:id="{}"/></w:r>'.format
    body = paragraph("Owls hunt.", cite(2), "Wrens sing.", f"<w:del>{cite(1)}</w:del>")
    notes = "".join(
        f'<w:footnote w:id="{n}">{paragraph(f"Note {n}.")}</w:footnote>' for n in (1, 2)
    )
    assert shown(word_bytes(body, footnotes=notes), "docx") == "Owls hunt. Wrens sing. | Note 2."


@pytest.mark.parametrize(
    "contents",
    [
        '<w:sdt><w:sdtPr><w:docPartObj><w:docPartGallery w:val="Table of Contents"/></w:docPartObj>'
        f"</w:sdtPr><w:sdtContent>{paragraph('Costs 3')}</w:sdtContent></w:sdt>",
        paragraph(opened("TOC \\o"), mark("separate"), "Costs ", field("PAGEREF a", "3"))
        + paragraph(mark("end")),
        paragraph("Costs 3", style="T"),
    ],
    ids=["control", "field", "style"],
)
def test_contents_and_headers_are_furniture(contents):
    content = word_bytes(
        contents + paragraph("It shuts."), styles=STYLES, header=paragraph("Draft")
    )
    assert shown(content, "docx") == "It shuts."
    assert "left out 3 of 5 words" in read(content, "docx").notes[0]
    assert shown(content, "docx", whole_page=True) == "Draft | Costs 3 | It shuts."


def test_blocks_have_their_kinds():
    item = paragraph("C", properties='<w:numPr><w:numId w:val="1"/></w:numPr>')
    body = paragraph("A", style="H") + paragraph("B") + item + table(cell(paragraph("D")))
    prose = read(word_bytes(body, styles=STYLES), "docx")
    assert [kind for kind, _ in kinds(prose)] == ["heading", "paragraph", "list_item", "cell"]
    assert prose.locate([0]) == {}


def test_strict_open_xml_with_its_document_elsewhere():
    namespace = "http://purl.oclc.org/ooxml/wordprocessingml/main"
    with zipfile.ZipFile(content := BytesIO(), "w") as archive:
        link = '<Relationship Type="a/officeDocument" Target="/word/document2.xml"/>'
        archive.writestr("_rels/.rels", f"<Relationships>{link}</Relationships>")
        body = paragraph("Owls hunt.", run("No.", "<w:vanish/>"))
        document = f'<w:document xmlns:w="{namespace}"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document2.xml", document)
    assert shown(content.getvalue(), "docx") == "Owls hunt."


def test_a_file_with_a_password_is_named_as_such():
    with pytest.raises(ArduoError, match="password"):
        read(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "docx")


def test_a_text_file_that_libreoffice_saved_is_no_code():
    styles = '<w:style w:styleId="P"><w:name w:val="Preformatted Text"/></w:style>'
    typed = paragraph("Owls hunt.", style="P")
    assert shown(word_bytes(typed * 2, styles=styles), "docx") == "Owls hunt. | Owls hunt."
    assert shown(word_bytes(typed + paragraph("So.") * 2, styles=styles), "docx") == "So. | So."
