import pytest

import arduo
from benchmarks.documents import paragraph, word_bytes

PROSE = "Field notes\n\nThe herons left in March. See the survey x = 1 for more.\n\nan egret\n\ntwo bitterns"
MARKDOWN = """---
title: front matter
---
# Field *notes*
The **herons** left
in March. See [the survey](https://example.org/a_b) `x = 1` for more. ![a photo](a.png)

```python
print("code")
```

    indented code

- [ ] an egret
- two bitterns

<https://example.org/c>

<!-- a comment -->
"""
HTML = """<!DOCTYPE html><HTML><head><title>Tab</title><style>p{}</style></head><body>
<nav><a href=/>Home</a></nav><H1>Field <i>notes</i></H1><p>The her<b>ons</b> left
in March.<sup><a href="#cite_note-1">[1]</a></sup> See <a href="https://example.org">the&#32;survey</a>
<code>x = 1</code> for more.<script>alert(1)</script><pre>code</pre><p hidden>secret
<ul><li>an egret<li>two bitterns</ul></body></HTML>"""
STYLES = '<w:style w:styleId="C"><w:name w:val="Source Code"/></w:style>'


def word_file(path, body):
    path.write_bytes(word_bytes(body, styles=STYLES))
    return path


@pytest.fixture
def documents(tmp_path):
    (tmp_path / "a.md").write_text(MARKDOWN, newline="\r\n")
    (tmp_path / "b.HTM").write_text(HTML, "utf-8-sig")
    deleted = "<w:del><w:r><w:delText>never </w:delText></w:r></w:del>"
    cells = "".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in ("an egret", "two bitterns"))
    body = [
        paragraph("Field notes"),
        paragraph("The her", "ons ", deleted, "left in March. See the survey x = 1 for more."),
        paragraph("print(1)", style="C"),
        f"<w:tbl><w:tr>{cells}</w:tr></w:tbl>",
    ]
    word_file(tmp_path / "c.docx", "".join(body))
    return tmp_path


def test_only_prose_is_read(documents):
    assert [arduo.prose(path) for path in sorted(documents.iterdir())] == [PROSE] * 3


def test_headings_and_items_stand_alone_and_offsets_index_the_prose(client, documents):
    (documents / "d.png").touch()
    rows = client.score(documents)
    assert rows.groupby("id").size().tolist() == [5, 5, 5]
    assert [PROSE[row.start : row.end] for row in rows.itertuples()] == rows["text"].tolist()
    assert "d.png" in rows.attrs["notes"][0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", "```\ncode alone\n```", "has no prose"),
        ("a.md", "> " * 200 + "deep", "too deeply"),
        ("a.pdf", "no PDF", "no valid pdf"),
        ("a.docx", "no archive", "no valid docx"),
    ],
    ids=["code", "deep md", "pdf", "docx"],
)
def test_what_cannot_be_read_whole_is_refused(tmp_path, name, content, cause):
    (path := tmp_path / name).write_text(content)
    with pytest.raises(arduo.ArduoError, match=cause):
        arduo.prose(path)
