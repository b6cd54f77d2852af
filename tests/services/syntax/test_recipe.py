import sys

import pytest

import arduo
from tests.helpers import run, toy_italian
from tests.tiny import tiny_encoder

RECIPE = [sys.executable, "-m", "recipes.parser"]


@pytest.mark.parametrize("architecture", ["bert", "xlm-roberta"])
def test_the_recipe_trains_a_parser_for_another_treebank(tmp_path, architecture):
    (train := tmp_path / "train.conllu").write_text(toy_italian(600))
    (dev := tmp_path / "dev.conllu").write_text(toy_italian(30, seed=1))
    encoder = tiny_encoder(architecture, tmp_path / "encoder", toy_italian(30))
    options = ["--train", train, "--dev", dev, "--encoder", encoder, "--lang", "it", "--epochs", 12]
    finished = run(*options, "-o", tmp_path / "parser", command=RECIPE)
    assert finished.returncode == 0, finished.stderr

    text = "Lo zio ride dello zaino. Lo zaino parla sullo zio."
    words = arduo.parse(text, parser=tmp_path / "parser")
    assert words["head"].tolist() == [2, 3, 0, 6, 6, 3, 3] * 2
    assert words["lemma"].tolist()[:7] == ["il", "zio", "ridere", "di", "il", "zaino", "."]
    assert {text[w.start : w.end] for w in words[3:5].itertuples()} == {"dello"}
    if architecture == "bert":
        (tmp_path / "more.tsv").write_text("text\nLo stadio scrive nello specchio.\n")
        options += [
            "--unlabelled",
            tmp_path / "more.tsv",
            "--teacher",
            tmp_path / "parser",
            "--recurrent",
            "--epochs",
            3,
        ]
        assert run(*options, "-o", tmp_path / "student", command=RECIPE).returncode == 0
        assert arduo.parse(text, parser=tmp_path / "student")["head"].equals(words["head"])
    with pytest.raises(arduo.ArduoError, match="reads 'it', not 'en'"):
        arduo.parse(text, parser=tmp_path / "parser", lang="en")
