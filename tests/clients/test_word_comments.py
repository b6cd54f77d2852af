"""The copy of a Word file with a comment on each finding."""

import zipfile

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

import arduo
from arduo.cli.main import main
from arduo.jobs.check import CheckedDocument, Place, PlacedFinding
from arduo.readers.items import Item
from arduo.readers.prose.word.styles import attribute, local_name
from arduo.report.word_comments import write_commented_copy
from arduo_api.v1 import regression_pb2 as pb
from benchmarks.documents import paragraph, run, word_bytes


def anchored(path, part="document"):
    """The text that each comment stands on, by the comment's id."""
    root = etree.fromstring(zipfile.ZipFile(path).read(f"word/{part}.xml"))
    texts, opened = {}, set()
    for element in root.iter():
        name, number = local_name(element), attribute(element, "id")
        if name == "commentRangeStart":
            opened.add(int(number))
        elif name == "commentRangeEnd":
            opened.remove(int(number))
        elif name in ("t", "tab", "footnoteReference"):
            shown = element.text or (" " if name == "tab" else "*")
            texts |= {each: texts.get(each, "") + shown for each in opened}
    assert not opened
    return texts


def commented(source, spans):
    text = arduo.prose(source)
    findings = [pb.Finding(span={"start": a, "end": b}, message="<&>") for a, b in spans]
    placed = [PlacedFinding(finding, Place(), Place()) for finding in findings]
    document = CheckedDocument(Item("a", text, path=str(source)), pb.DocumentScore(), placed)
    write_commented_copy(document, False, output := source.with_name("out.docx"))
    assert arduo.prose(output) == text
    return output


def test_the_copy_keeps_the_text_its_looks_and_its_comments(tmp_path, capsys):
    document = docx.Document()
    first = document.add_paragraph("We went to the park. They will amel")
    first.add_run("iorate the road.").bold = True
    document.add_comment(first.runs[0], "Is this so?", author="Editor")
    document.add_table(1, 1).cell(0, 0).text = "We met the denizens."
    document.save(source := tmp_path / "memo.docx")
    before = source.read_bytes()

    main(["check", str(source), "-o", str(output := tmp_path / "notes.docx")])
    copy = docx.Document(output)
    assert source.read_bytes() == before
    assert copy.paragraphs[0].text == first.text
    assert "".join(run.text for run in copy.paragraphs[0].runs if run.bold) == "iorate the road."
    assert [comment.author for comment in copy.comments] == ["Editor", "Arduo", "Arduo", "Arduo"]
    assert "improve" in copy.comments.get(2).text
    assert anchored(output) == {
        0: "We went to the park. They will amel",
        1: "We",
        2: "ameliorate",
        3: "denizens",
    }
    main(["check", str(source)])
    assert "memo.docx:paragraph 2: hard-word " in capsys.readouterr().out


@pytest.mark.parametrize(
    ("inputs", "phrase"), [(["a.docx"], "also an input"), (["b.md"], "must be one Word file")]
)
def test_the_output_is_a_copy_of_one_word_file(tmp_path, monkeypatch, capsys, inputs, phrase):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.docx").write_bytes(content := word_bytes(paragraph("They ameliorate it.")))
    (tmp_path / "b.md").write_text("They ameliorate it.")
    assert main(["check", *inputs, "-o", "a.docx"]) == 1
    assert phrase in capsys.readouterr().err
    assert (tmp_path / "a.docx").read_bytes() == content


def test_comments_stay_out_of_notes_and_text_boxes(tmp_path):
    box = f"<w:r><w:pict><w:txbxContent>{paragraph('In box')}</w:txbxContent></w:pict></w:r>"
    body = paragraph("Body", '<w:r><w:footnoteReference w:id="1"/></w:r>', box)
    notes = f'<w:footnote w:id="1">{paragraph("A note")}</w:footnote>'
    (source := tmp_path / "a.docx").write_bytes(word_bytes(body, footnotes=notes))
    text = arduo.prose(source)
    output = commented(source, [(text.index(w), text.index(w) + len(w)) for w in ("box", "note")])
    assert (anchored(output), anchored(output, "footnotes")) == ({0: "In box", 1: "*"}, {})
    assert b"On 'note': " in zipfile.ZipFile(output).read("word/comments.xml")


@settings(max_examples=40)
@given(data=st.data())
def test_any_spans_are_anchored_exactly(tmp_path_factory, data):
    body = paragraph(
        "One tw",
        f"<w:hyperlink>{run('o 🦉 three', '<w:b/>')}</w:hyperlink>",
        "<w:del><w:r><w:delText>gone</w:delText></w:r></w:del>",
        "<w:ins><w:r><w:t>four</w:t><w:tab/><w:t>five</w:t></w:r></w:ins>",
    )
    (source := tmp_path_factory.mktemp("word") / "a.docx").write_bytes(word_bytes(body))
    text = arduo.prose(source)
    letters = st.sampled_from([at for at, character in enumerate(text) if character != " "])
    pairs = data.draw(st.lists(st.tuples(letters, letters).map(sorted), min_size=1, max_size=6))
    spans = [(first, last + 1) for first, last in pairs]
    wanted = {number: text[start:end] for number, (start, end) in enumerate(spans)}
    assert anchored(commented(source, spans)) == wanted
