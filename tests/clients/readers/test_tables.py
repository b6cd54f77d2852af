import bz2
import csv
import gzip
import io
import json
import lzma
import re
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arduo import ArduoError
from arduo.options import ReadOptions
from arduo.readers import files
from arduo.readers.paths import read_paths
from arduo.readers.tables.records import RecordReader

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
    "spaced.csv": re.sub(r"(?m)^(\w+),", r"\1, ", CLEAN).encode(),
    "fenced.csv": f"```csv\n{CLEAN}```\n".encode(),
    "a.csv.bz2": bz2.compress(CLEAN.encode()),
    "padded.csv": CLEAN.replace(',"Caf', ', "Caf').encode(),
    "a.json": json.dumps([{"id": i, "text": t} for i, t in ROWS], indent=1).encode(),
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


@given(st.lists(st.text('ab ,;"\r\n\t', min_size=1).filter(str.strip), min_size=1, max_size=5))
def test_what_a_csv_writer_writes_is_read_back(read, texts):
    rows = [(str(number), text) for number, text in enumerate(texts)]
    assert pairs(read("a.csv", written([("id", "text"), *rows]))) == rows


def test_a_spreadsheets_cell_of_several_lines_in_a_tsv(read):
    rows = [("a", "One.\n\nTwo."), ("b", 'Say "three".')]
    assert pairs(read("a.tsv", written([("id", "text"), *rows], delimiter="\t"))) == rows


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,text\n1,"I go.\n2,Owls hunt.\n3,I stay."\n4,Fourth.\n'),
        ("a.csv", 'text,y\n"I go.,0.5\nOwls hunt.,1\nI stay.",2\nFourth.,3\n'),
        ("a.tsv", 'id\ttext\tnote\n1\t"I go.\n2\tOwls hunt.\n3\tI stay."\tx\n4\tFourth.\ty\n'),
    ],
)
def test_rows_between_two_stray_quotes_stay_rows(tmp_path, name, content):
    (path := tmp_path / name).write_text(content)
    inputs = read_paths([path], ReadOptions(), targets=True)
    assert [item.text for item in inputs.items] == ['"I go.', "Owls hunt.", 'I stay."', "Fourth."]
    assert "line 2: a quote mark is left open" in inputs.notes[-1]


@pytest.mark.parametrize(
    "cell", ["Hello, you.\r\nYes, he said.\r\nNo, never.", "Dear Sam,\nThanks,\nLee", "1, 2\n3, 4"]
)
def test_a_cell_of_several_lines_is_the_files_own_text(read, cell):
    for rows in ([("id", "text"), ("a", cell)], [("text", "y"), (cell, 1)], [("text",), (cell,)]):
        assert [item.text for item in read("a.csv", written(rows))] == [cell]


def test_a_line_is_looked_at_a_few_times_however_its_quotes_fall(monkeypatch):
    looks, following = [], RecordReader._next_line
    monkeypatch.setattr(RecordReader, "_next_line", lambda own: looks.append(1) or following(own))
    assert len(list(RecordReader(['1,5","x\n'] * 2000, ",", 3))) == 2000
    assert len(looks) < 5 * 2000


def test_one_column_keeps_its_commas_and_quotes(read):
    lines = ["Yes, owls.", '"Hello", she said, "come in"']
    items = read("a.csv", "\n".join(["text", *lines, '"Quoted, whole."']))
    assert [item.text for item in items] == [*lines, "Quoted, whole."]


def test_a_workbooks_escapes_formulas_and_errors(read):
    book, saved, patched = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for cell in ["text", "Noon._x000D_\nHome.", '=A2&"x"', "=B1", "=B2", "#REF!", "Cats sleep."]:
        book.active.append([cell])
    book.save(saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(patched, "w") as new:
        for name in old.namelist():  # openpyxl stores no results
            part = re.sub(
                rb"><f>B1</f><v ?/?>(</v>)?", b' t="str"><f>B1</f><v>Hi.</v>', old.read(name)
            )
            new.writestr(name, part.replace(b"><f>B2</f>", b' t="str"><f>B2</f>'))
    items = read("a.xlsx", patched.getvalue())
    assert pairs(items) == list(
        zip("01234", ["Noon.\r\nHome.", "", "Hi.", "", "Cats sleep."], strict=True)
    )
    assert "a formula with no stored result" in str(items[1].error)
    assert "#REF!" in str(items[3].error)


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
        ("a.rtf", b"{\\rtf1}", "reads no .rtf"),
        ("a.csv.1", CLEAN.encode(), "reads no .1"),
        ("a.json", b"[{", "no valid json"),
        ("a.csv", ",".join(f"c{n}" for n in range(28)), "'c26', 'c27'; name one"),
    ],
)
def test_an_unreadable_file_names_the_cause(read, name, content, cause):
    with pytest.raises(ArduoError, match=cause):
        read(name, content)


@pytest.mark.parametrize("name", ["cp1252", "latin-1", "mac_roman", "cp850", "utf-8-sig", "utf_16"])
def test_a_named_encoding(read, name):
    assert pairs(read("a.csv", CLEAN.encode(name), encoding=name)) == ROWS


@pytest.mark.parametrize(
    "name", ["MPL-2.0", "GPL-3.0-only", "draft.v2", "Dr. Lee's letter", "a.txt"]
)
def test_a_text_file_is_read_whatever_its_name_or_first_letters(read, name):
    assert [item.text for item in read(name, "BZh9 is a code.")] == ["BZh9 is a code."]


@given(st.text("a\r\n", max_size=12), st.integers(1, 3))
def test_lines_do_not_depend_on_where_blocks_end(text, size):
    file = files.File("a", lambda: io.BytesIO(text.encode()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "_BLOCK_BYTES", size)
        assert list(files.lines_with_ends(file, "utf-8")) == text.splitlines(keepends=True)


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
