"""Files through the commands: what is written, what is never replaced, and where a row is."""

import io
import json
import re
import sys

import numpy as np
import pandas as pd
import pytest

import arduo
from arduo.cli.main import main
from arduo.jobs.score import score_input
from arduo.options import ReadOptions
from arduo.readers.paths import read_paths
from tests.helpers import judged


@pytest.fixture
def ratings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d/inner").mkdir(parents=True)
    judged(12).to_csv(path := tmp_path / "d/inner/data.csv")
    before = path.read_bytes()
    yield path
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "command",
    [
        *(f"{name} d" for name in ("score", "parse", "profile", "embed", "probe")),
        *(f"{name} d --label effort" for name in ("evaluate", "correlate")),
        "evaluate other.csv --label effort --test d",
        "compare other.csv d",
        "score link.csv",
        "score linked",
        "score links",
        "score - --format csv",
    ],
)
def test_an_output_never_replaces_an_input(ratings, tmp_path, command, capsys, monkeypatch):
    (tmp_path / "other.csv").write_text("text\nOwls hunt.\n")
    (tmp_path / "link.csv").hardlink_to(ratings)
    (tmp_path / "linked").symlink_to(ratings.parent)
    (tmp_path / "links").mkdir()
    (tmp_path / "links/a.csv").symlink_to(ratings)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(ratings.read_bytes())))
    assert main([*command.split(), "-o", str(ratings)]) == 1
    assert "also an input" in capsys.readouterr().err


def test_nor_does_it_in_python(client, ratings, tmp_path):
    (page := tmp_path / "d/page.html").write_text("<p>Owls hunt.</p>")
    for call in (
        lambda: client.evaluate(str(ratings), "effort", output=ratings),
        lambda: client.correlate(tmp_path.glob("**/*.csv"), "effort", output=ratings),
        lambda: client.probe(ratings.parent, output=ratings),
        lambda: client.write_report(tmp_path.glob("d/*.html"), page),
    ):
        with pytest.raises(arduo.ArduoError, match="also an input"):
            call()


def test_standard_input_may_replace_another_file(tmp_path, monkeypatch):
    (out := tmp_path / "out.tsv").write_text("Wrens sing.")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Owls hunt..")))
    assert main(["parse", "-", "-o", str(out)]) == 0
    assert "\tOwls\t" in out.read_text()


def test_scores_have_the_digits_of_a_float32_and_json_is_one_array(client, tmp_path):
    text = "The kiln vitrified the clay."
    wanted = client.score(text, "word")["complexity"].tolist()
    for suffix in ("tsv", "json"):
        out = tmp_path / f"out.{suffix}"
        assert main(["score", "--text", text, "--level", "word", "-o", str(out)]) == 0
        assert not re.search(r"[1-9]\d{7}", out.read_text())
    assert [row["complexity"] for row in json.loads(out.read_text())] == pytest.approx(wanted)
    assert client.parse(out, text_column="word")["form"].tolist() == text[:-1].split()


def test_vectors_and_profiles_are_written_exactly(client, tmp_path):
    text, out = "Seven herons waded past us.", tmp_path / "out.jsonl"
    assert main(["embed", "--text", text, "-o", str(out)]) == 0
    assert not re.search(r"[1-9]\d{9}", out.read_text())
    vector = np.float32(json.loads(out.read_text())["vector"])
    np.testing.assert_array_equal(vector, client.embed(text)["vector"][0])
    assert main(["profile", "--text", text, "-o", str(out)]) == 0
    assert json.loads(out.read_text())["upos_dist_VERB"] == 100 / 6


def test_an_ornament_between_paragraphs_is_no_error(client):
    rows = client.score("Owls hunt.\n\n* * *\n\nWrens sing.")
    assert rows["text"].tolist() == ["Owls hunt.", "Wrens sing."]


def test_rows_say_where_they_are_in_a_text_file(client, tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"Owls hunt.\r\n\r\n  Wrens sing. We\nlisten.\n")
    lines = path.read_text().splitlines()
    for rows, name in (
        (client.score(path, "word"), "word"),
        (client.score(path, "word", format="lines"), "word"),
        (client.score(path), "text"),
        (client.parse(path), "form"),
        (client.profile(path), "text"),
    ):
        assert len(rows) >= 3
        for text, line, column in zip(rows[name], rows["line"], rows["column"], strict=True):
            assert lines[line - 1][column - 1 :].startswith(text.split()[0])
    assert "line" not in client.score(path, "document")


def test_a_table_beside_a_text_file_has_no_lines(client, tmp_path):
    (tmp_path / "a.csv").write_text("text\nOwls hunt.\n")
    (tmp_path / "b.txt").write_text("\nWrens sing.")
    (tmp_path / "c.txt").write_text("?!")
    assert client.score(tmp_path)["line"].tolist() == [pd.NA, 2, pd.NA]
    assert "line" not in client.score(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("markup", "cell"),
    [
        ("html", "<b>The owl hunts at dusk.</b>&nbsp;"),
        ("md", "The **owl** hunts at dusk.\n\n```python\nprint(xyzzy)\n```"),
    ],
)
def test_markup_in_cells_is_read_on_request_and_else_noted(client, markup, cell, capsys):
    table = pd.DataFrame({"text": ["The owl hunts at dusk.", cell]})
    assert f"--markup {markup}" in " ".join(client.score(table).attrs["notes"])
    rows = client.score(table, markup=markup)
    assert rows["text"].tolist() == ["The owl hunts at dusk."] * 2
    assert "--markup" not in " ".join(rows.attrs["notes"])
    assert client.score(cell, "document", markup=markup)["n_words"].tolist() == [5]
    assert main(["score", "--text", cell, "--markup", markup]) == 0
    assert "\tThe owl hunts at dusk.\t" in capsys.readouterr().out
    with pytest.raises(arduo.ArduoError, match="start and end"):
        client.score(table.assign(start=0, end=3), markup=markup)


def test_a_documents_code_and_places_reach_its_rows(client, tmp_path):
    (path := tmp_path / "a.mdx").write_text("# Building\n\n> Run `xyzzy --frobnicate` *twice*.\n")
    (item,) = read_paths([path], ReadOptions(), targets=False).items
    (literal,) = score_input(item).literals
    assert item.text[literal.start : literal.end] == "xyzzy --frobnicate"
    rows = client.score(path, "word").set_index("word")
    assert not rows["hard"].any()
    assert rows.loc["twice", ["line", "column"]].tolist() == [3, 29]


def test_the_whole_page_is_read_on_request(client, tmp_path):
    article = "<p>The owl hunts at dusk, and it sleeps through the whole of the day.</p>" * 5
    (path := tmp_path / "a.html").write_text(f"<main>{article}</main><footer>Legal notes</footer>")
    assert "Legal" not in arduo.prose(path)
    assert "--whole-page" in " ".join(client.score(path).attrs["notes"])
    assert client.score(path, whole_page=True)["text"].iloc[-1] == "Legal notes"


def test_the_reader_decides_what_is_hard(client):
    text = "The tenant must pay."
    assert client.score(text, "word", reader="A1")["hard"].any()
    rows = client.score(text, "word", reader="C2")
    assert not rows["hard"].any()
    assert rows[["lemma", "upos", "word_cefr_letter"]].iloc[0].tolist() == ["the", "DET", "A1"]
    assert client.score(text)["cefr_letter"].notna().all()
    assert client.score(text, "document")["reading_seconds"].item() > 0
