import csv
import gzip
import io
import json
import lzma

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arduo import ArduoError
from arduo.options import ReadOptions
from arduo.readers import files
from arduo.readers.paths import read_paths

ROWS = [("007", 'Café owls say "who", at dusk.'), ("1e3", "NA"), ("NA", "None; null")]
ROWS += [("1234567890123456789", "Wrens sing."), ("007", "Again.")]


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


CLEAN = written([("id", "text"), *ROWS])
FORMS = {
    "a.csv": CLEAN.encode(),
    "upper.CSV": written([(" ID", "Sentence "), *ROWS]).encode(),
    "mark.csv": CLEAN.encode("utf-8-sig"),
    "wide.tsv": written([("id", "text"), *ROWS], delimiter="\t").encode("utf-16"),
    "mac.csv": CLEAN.replace("\r\n", "\r").encode(),
    "semicolons.csv": ("sep=;\n" + written([("id", "text"), *ROWS], delimiter=";")).encode(),
    "commas.tsv": CLEAN.encode(),
    "quoted.csv": written([("id", "text"), *ROWS], quoting=csv.QUOTE_ALL).encode(),
    "title.csv": ("My texts,\n\n" + CLEAN).encode(),
    "gaps.csv": CLEAN.replace("\r\n", ",,\n\n,,\n").encode(),
    "a.csv.gz": gzip.compress(CLEAN.encode()),
    "a.csv.xz": lzma.compress(CLEAN.encode()),
    "a.jsonl": "\n\n".join(json.dumps({"id": i, "text": t}) for i, t in ROWS).encode(),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")

    def items(name, content, **options):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_paths([folder / name], ReadOptions(**options), targets=True).items

    return items


def pairs(items):
    return [(item.id, item.text) for item in items]


@pytest.mark.parametrize("name", FORMS)
def test_every_way_of_saving_gives_the_same_rows(read, name):
    assert pairs(read(name, FORMS[name])) == ROWS


def test_workbooks_and_parquet(read):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in [("My texts",), (), ("ID", "Text"), *ROWS, (), (12.0, 1984)]:
        sheet.append(row)
    book.save(saved)
    assert pairs(read("a.xlsx", saved.getvalue())) == [*ROWS, ("12", "1984")]
    assert pairs(read("a.parquet", pd.DataFrame(ROWS, columns=["id", "text"]).to_parquet())) == ROWS


def test_bare_quotes_and_na_words_in_a_tsv(read):
    text = 'id\ttext\ttoken\na\t"Go on, she said\tsaid\nb\tThe result was null\tnull\nc\tNone came"\tNone\n'
    items = read("a.tsv", text)
    assert [item.target.text for item in items] == ["said", "null", "None"]
    assert items[0].text == '"Go on, she said'
    assert len(read("b.tsv", 'id\ttext\na\t"Go on\nb\tNone came"\n')) == 2


def test_an_open_quote_in_a_csv_swallows_no_row(read):
    items = read("a.csv", 'id,text\na,"Go on\nb,Owls hunt.\nc,one, two\n')
    assert pairs(items)[:2] == [("a", '"Go on'), ("b", "Owls hunt.")]
    assert "line 4: 3 cells under 2 columns" in str(items[2].error)


@given(st.lists(st.text('ab ,;"\n\t', min_size=1).filter(str.strip), min_size=1, max_size=5))
def test_what_a_csv_writer_writes_is_read_back(read, texts):
    rows = [(str(number), text) for number, text in enumerate(texts)]
    assert pairs(read("a.csv", written([("id", "text"), *rows]))) == rows


def test_a_spreadsheets_cell_of_several_lines_in_a_tsv(read):
    rows = [("a", "One.\n\nTwo."), ("b", 'Say "three".')]
    assert pairs(read("a.tsv", written([("id", "text"), *rows], delimiter="\t"))) == rows


def test_one_column_keeps_its_commas(read):
    assert pairs(read("a.csv", "text\nYes, owls.\n")) == [("0", "Yes, owls.")]


def test_no_header(read):
    assert pairs(read("a.dat", written(ROWS), columns=["id", "text"], format="csv")) == ROWS
    with pytest.raises(ArduoError, match="no column 'text'"):
        read("a.tsv", "1\tOwls hunt.\towls\n2\tA long sentence.\tsentence\n3\tWrens sing.\tsing\n")


def test_bad_json_lines_keep_their_place(read):
    items = read(
        "a.jsonl", '{"id": 1e3, "text": "One."}\n{"text": \n[1]\n{"text": ["a"]}\n' + "[" * 9999
    )
    assert items[0].id == "1e3"
    assert [item.error and item.error.reason.name for item in items] == [
        None,
        "BAD_ROW",
        "BAD_ROW",
        "BAD_TEXT",
        "BAD_ROW",
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "is empty"),
        ("a.jsonl", b"\n", "is empty"),
        ("a.csv", b"id,text\n", "no rows"),
        ("a.csv", b"id,body\n1,x\n", "no column 'text' or 'sentence', only 'id', 'body'"),
        ("a.csv", b"Text,TEXT\n1,x\n", "2 columns are named"),
        ("a.csv", CLEAN.encode("cp1252"), "line 2 is not utf-8 text"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-9], "cannot read"),
        ("a.xlsx", b"id,text\n", "no valid xlsx"),
        ("a.parquet", b"id,text\n", "no valid parquet"),
        ("a.txt", b"\0\1\2" * 9, "binary"),
        ("a.pdf", b"%PDF", "reads no .pdf"),
    ],
)
def test_an_unreadable_file_names_the_cause(read, name, content, cause):
    with pytest.raises(ArduoError, match=cause):
        read(name, content)


def test_a_named_encoding(read):
    assert pairs(read("a.csv", CLEAN.encode("cp1252"), encoding="cp1252")) == ROWS


def test_a_file_that_unpacks_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1 << 20)
    with pytest.raises(ArduoError, match="more than the limit"):
        read("a.txt.gz", gzip.compress(b"a" * (3 << 20)))


def test_a_folder(tmp_path):
    (tmp_path / "inner").mkdir()
    contents = {
        "a.txt": b"One.",
        "inner/b.txt": b"Two.",
        "c.txt": b"\xff",
        "d.png": b"",
        ".e.txt": b"x",
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    inputs = read_paths([tmp_path], ReadOptions(), targets=True)
    assert [(item.text, bool(item.error)) for item in inputs.items] == [
        ("One.", False),
        ("", True),
        ("Two.", False),
    ]
    assert "skipped 1 file" in inputs.notes[0]
