"""Models that release 0.2.0 stored, and the numbers that it gave with them."""

import shutil
from pathlib import Path

import pytest

import arduo
from arduo_services.lexicon.editions import FIRST
from tests.helpers import conllu

HERE = Path(__file__).parent
TEXT = "The committee postponed its decision."


@pytest.fixture
def old(own, tmp_path):
    shutil.copytree(HERE / "regression" / "format-1", tmp_path / "home")
    return own


def test_a_word_model_with_every_block_of_features(old):
    found = old.score(TEXT, model="words")["w"].tolist()
    assert found == pytest.approx([0.22295, 0.29022, 0.31923, 0.29495, 0.30753], abs=2e-3)


def test_an_adapted_model_whose_base_has_since_been_replaced(old):
    assert old.score(TEXT, model="adapted")["y"][0] == pytest.approx(32.45, abs=0.05)


def test_they_read_the_syllables_that_they_were_fitted_to(old, tmp_path):
    """The current lexicon counts both the initialism and the number otherwise."""
    trees = tmp_path / "trees.conllu"
    trees.write_text(conllu("FYI INTJ 2 discourse", "sell VERB 0 root", "10,274,494 NUM 2 obj"))
    found = old.score(trees, model="words")["w"].tolist()
    assert found == pytest.approx([0.44236, 0.36612, 0.49938], abs=2e-3)
    assert old.score(trees, model="adapted")["y"][0] == pytest.approx(22.952, abs=0.05)


def test_their_frequencies_come_from_no_tokeniser():
    assert [FIRST.zipf(word, "ko") for word in ("학교", "고양이를")] == [5.66, 0]


def test_a_parser_from_the_recipe():
    words = arduo.parse("Lo zio ride dello zaino.", parser=HERE / "syntax" / "format-1")
    assert words["head"].tolist() == [2, 3, 0, 6, 6, 3, 3]
    assert words["lemma"].tolist() == ["il", "zio", "ridere", "di", "il", "zaino", "."]
