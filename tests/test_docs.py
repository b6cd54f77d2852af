"""The manual's examples. A block marked `bash` needs a server or a corpus, so it is only parsed."""

import re
import shlex
import shutil

import pytest

from arduo.cli.arguments import build_parser
from arduo.cli.main import main
from tests.helpers import ROOT, judged, toy_italian

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, kind):
    return re.findall(rf"```{kind}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page, kind):
    lines = "".join(blocks(page, kind)).replace("\\\n", "").replace(" &", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("arduo ")]


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A folder with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ARDUO_HOME", str(tmp_path / "home"))
    rows = judged(40).rename(columns={"effort": "difficulty", "size": "stars"})
    rows.to_csv("ratings.csv")
    rows.to_excel("reviews.xlsx")
    rows.to_csv("sentences.tsv", sep="\t")
    rows.rename(columns={"noun": "target"}).to_csv("targets.tsv", sep="\t")
    (tmp_path / "corpus").mkdir()
    for place in ("article.txt", "corpus"):
        shutil.copy(ROOT / "docs/sample.txt", place)
    (tmp_path / "simpler.txt").write_text("On warm nights the sea lights up.")
    (tmp_path / "treebank.conllu").write_text(toy_italian(60))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, desk, encoders, capsys):
    """A tiny encoder stands in for any from the hub."""
    for arguments in commands(page, "bash"):
        assert build_parser().parse_args(arguments).command
    for arguments in commands(page, "sh"):
        tiny = [encoders["bert"] if re.fullmatch(r"[\w-]+/\S+", a) else a for a in arguments]
        passing = (0, 3) if arguments[0] == "check" else (0,)  # the sample is a hard text
        assert main(tiny) in passing, (arguments, capsys.readouterr().err)
    for code in blocks(page, "python"):
        capsys.readouterr()
        exec(code, {})
        shown = capsys.readouterr().out
        assert shown.strip() not in ("", "[]")
        assert "Empty DataFrame" not in shown


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text()):
        content = (page.parent / (path or page.name)).read_text(errors="replace")
        headings = re.findall(r"^#+ (.*)", re.sub("[,`]", "", content.lower()), re.MULTILINE)
        assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings]
