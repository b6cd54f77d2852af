"""`arduo check`: what it prints, its status, its formats and a project's settings."""

import json
import re
import shlex

import pandas as pd
import pytest
import yaml

import arduo
from arduo.cli.main import main
from benchmarks.documents import Drawn, pdf_bytes
from tests.helpers import ROOT

EASY = "We went to the park. The dog ran after the ball, and then we all went home to eat.\n"
HARD = (
    "Notwithstanding the aforementioned stipulations, the licensee shall indemnify the licensor "
    "against all liabilities arising from the promulgation of derivative instruments, irrespective "
    "of whether such liabilities were ascertainable at the commencement of the agreement.\n"
)
GUIDE = "# Start\n\nWe went to the park.\nThey will **ameliorate** the old road.\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"easy.md": EASY, "hard.md": HARD, "guide.md": GUIDE}.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.fixture
def check(capsys):
    def run(*arguments):
        status = main(["check", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


def test_a_finding_is_a_line_that_an_editor_can_follow(check):
    _, out, err = check("guide.md")
    assert re.fullmatch(r'guide\.md:4:13: hard-word .*ameliorate.* Try "improve".*\n', out)
    assert "1 finding for a reader at B2" in err


def test_the_status_says_whether_a_document_is_above_the_reader(check):
    assert check("easy.md")[:2] == (0, "")
    status, _, err = check("easy.md", "hard.md")
    assert status == 3
    assert "hard.md: " in err and "easy.md" not in err and "1 of 2 documents" in err
    assert check("hard.md", "--reader", "c2")[0] == 0


def test_a_file_that_cannot_be_read_fails_the_check_and_the_others_are_checked(check, project):
    (project / "broken.docx").write_text("not a Word file")
    (project / "data.csv").write_text("a,b\n1,2\n")
    status, out, err = check(".")
    assert status == 1
    assert "guide.md:4:13" in out
    assert "broken.docx: BAD_INPUT" in err and "data.csv" not in err


def test_having_nothing_to_check_is_an_error_unless_it_is_allowed(check, project):
    (project / "code.md").write_text("```\nx = 1\n```\n")
    (project / "fr.md").write_text("Le chat mange une pomme dans le jardin avec ses amis.")
    assert "'fr.md' does not look English" in check("fr.md", "easy.md")[2]
    for arguments in (["code.md"], ["fr.md"], ["hard.md", "--exclude", "h*.md"]):
        assert check(*arguments)[0] == 1
        assert check(*arguments, "--allow-empty")[0] == 0
    assert check("code.md", "easy.md")[0] == 0
    assert check("absent.md", "--allow-empty")[0] == 1


def test_the_rows_are_the_same_in_python_and_in_each_table(client, check, project):
    rows = client.check([project / "guide.md", project / "hard.md"])
    names = "id line column start end rule text message suggestions".split()
    assert list(rows)[:9] == names
    assert rows.loc[0, ["line", "column", "text"]].tolist() == [4, 13, "ameliorate"]
    assert rows.attrs["above_reader"][-1] == str(project / "hard.md")
    wanted = rows["suggestions"].tolist()
    assert wanted[0][0] == "improve"

    for name in ("out.csv", "out.parquet"):
        assert check("guide.md", "hard.md", "-o", name)[0] == 3
    assert pd.read_csv("out.csv")["suggestions"].map(json.loads).tolist() == wanted
    assert pd.read_parquet("out.parquet")["suggestions"].map(list).tolist() == wanted
    out = check("guide.md", "hard.md", "--output-format", "json")[1]
    assert [row["suggestions"] for row in json.loads(out)] == wanted


def test_strings_have_lines_and_a_bad_one_keeps_its_row(client):
    rows = client.check({"a": "We ran.\nThey ameliorate it.", "b": 7, "c": EASY})
    assert rows["id"].tolist() == ["a", "b"]
    assert rows.loc[0, ["line", "column"]].tolist() == [2, 6]
    assert rows.loc[1, "error"].startswith("BAD_TEXT")
    assert list(client.check(EASY)) == list(rows)


def test_a_pdf_has_pages(client, check, project):
    pages = [[Drawn("We went to the park.", 50, 200)], [Drawn("They ameliorate it.", 50, 200)]]
    (path := project / "paper.pdf").write_bytes(pdf_bytes(pages))
    assert check("paper.pdf")[1].startswith("paper.pdf:page 2: hard-word ")
    assert client.check(path)["page"].tolist() == [2]
    assert client.score(path)["page"].tolist() == [1, 2]


def test_sarif_places_each_result_and_its_fix(check, project):
    (project / "guide.md").rename("my guide.md")
    assert check(project / "my guide.md", "hard.md", "-o", "out.sarif")[0] == 3
    (run,) = json.loads((project / "out.sarif").read_text())["runs"]
    rules = {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert (
        {"hard-word", "reading-level"} <= {result["ruleId"] for result in run["results"]} <= rules
    )

    result = next(result for result in run["results"] if result["ruleId"] == "hard-word")
    place = result["locations"][0]["physicalLocation"]
    assert place["artifactLocation"] == {"uri": "my%20guide.md"}
    assert place["region"] == {"startLine": 4, "startColumn": 13, "endLine": 4, "endColumn": 23}
    (replacement,) = result["fixes"][0]["artifactChanges"][0]["replacements"]
    assert replacement == {"deletedRegion": place["region"], "insertedContent": {"text": "improve"}}


def test_text_stays_text_in_an_annotation_and_in_a_line(check, project):
    (project / "guide.md").rename("a,b:\n::error::100%\x1b.md")
    (project / "hard.md").unlink()
    lines = check(".", "--output-format", "github")[1].splitlines()
    assert all(" file=a%2Cb%3A%0A%3A%3Aerror%3A%3A100%25" in line for line in lines)
    assert lines[-1].startswith("::warning file=")
    assert ",line=4,endLine=4,col=13,endColumn=22,title=hard-word::" in lines[-1]
    (line,) = check(".")[1].splitlines()
    assert line.startswith("a,b: ::error::100%\\x1b.md:4:13: ")


def test_settings_are_found_from_a_folder_below_and_flags_win(check, project, monkeypatch):
    (project / "words.txt").write_text("\ufeff# ours\r\nAmeliorate\r\n\r\n")
    (project / "pyproject.toml").write_text(
        '[tool.arduo]\nreader = "b1"\nknown-words-file = "words.txt"\nexclude = ["/hard.md"]\n'
    )
    (project / "below").mkdir()
    (project / "below/pyproject.toml").write_text('[project]\nname = "other"\n')
    monkeypatch.chdir("below")
    _, out, err = check("..")
    assert out == "" and "at B1" in err and "of 2 documents" in err
    assert arduo.check(project / "guide.md").empty
    assert "also an input" in check("../guide.md", "-o", "../words.txt")[2]
    assert "at C1" in check("..", "--reader", "C1")[2]
    assert "hard.md:1:" in check("..", "--exclude", "easy.md")[1]
    assert "guide.md:4:13" in check("..", "--no-config")[1]

    (project / ".arduo.toml").write_text('ignore = ["hard-word"]\n')
    assert " hard-word " not in check("..")[1]
    assert " hard-word " in check("..", "--ignore", "passive")[1]


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ('readr = "B1"', "no key 'readr'; there are: reader, ignore"),
        ('reader = "B3"', "not one of A1"),
        ("known-words = [1]", "a list of strings"),
        ("reader = B1", "no valid TOML"),
        ('ignore = ["pasive"]', "passive"),
        ('known-words-file = ["absent.txt"]', "absent.txt"),
    ],
)
def test_bad_settings_are_refused(check, project, settings, phrase):
    (project / ".arduo.toml").write_text(settings)
    status, out, err = check("guide.md")
    assert (status, out) == (1, "")
    assert phrase in err and "unexpected" not in err


def test_a_suppressed_paragraph_counts_for_nothing(check, project):
    (project / "quote.md").write_text(f"{EASY}\n<!-- arduo skip -->\n> `x` {HARD}\n{EASY}")
    assert check("quote.md")[:2] == (0, "")
    (project / "quote.md").write_text(f"<!-- arduo off hard-word, wordy -->\n{HARD}")
    status, out, err = check("quote.md")
    assert status == 3 and " hard-word " not in out
    assert "quote.md:1: there is no rule 'wordy'" in err


def test_the_hook_runs_the_check(check):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert re.search(hook["files"], "docs/guide.md") and not re.search(hook["files"], "a.py")
    flags = shlex.split(hook["entry"].removeprefix("arduo check"))
    assert [check(*flags, name)[0] for name in ("easy.md", "hard.md")] == [0, 3]
