import pytest
from hypothesis import given
from hypothesis import strategies as st

from arduo_api.limits import MAX_SENTENCE_WORDS
from recipes.parser_scores import official_scores, raw_text
from tests.helpers import TEXTS, run, validate
from tests.services.syntax.test_decoding import is_tree

PARTS = ["The", "owl", "can't", "dog’s", "cafe\u0301's", "3.5", "www.a.org/b", "\U0001f989", "漢字"]
PARTS += [
    " ",
    " ",
    " ",
    ". ",
    "\n",
    "\n\n",
    "\u200b",
    "\u00a0",
    "'",
    '"',
    "-",
    "_",
    "#",
    "İ",
    "ß",
    "\x1f",
]


def test_a_sentence_gets_a_full_analysis(client):
    words = client.parse("The children were reading longer stories.")
    assert words["lemma"].tolist() == ["the", "child", "be", "read", "long", "story", "."]
    assert words["upos"].tolist() == ["DET", "NOUN", "AUX", "VERB", "ADJ", "NOUN", "PUNCT"]
    assert words["xpos"].tolist() == ["DT", "NNS", "VBD", "VBG", "JJR", "NNS", "."]
    assert words["head"].tolist() == [2, 4, 4, 0, 6, 4, 4]
    assert words["deprel"].tolist() == ["det", "nsubj", "aux", "root", "amod", "obj", "punct"]
    assert words["feats"][1] == "Number=Plur"


def test_multiword_tokens_are_expanded(client):
    words = client.parse("The lamplighter's niece cannot swim, and I don’t either.")
    inside = words.dropna(subset="multiword_token")
    assert inside["form"].tolist() == ["lamplighter", "'s", "can", "not", "do", "n’t"]


@given(st.one_of(st.text(), st.lists(st.sampled_from(PARTS), max_size=40).map("".join)))
def test_any_text_gives_trees_whose_words_spell_it(client, text):
    words = client.parse(text)
    if not text.strip():
        assert words["error"][0].startswith("EMPTY_TEXT")
        return
    assert words["error"].isna().all()
    spans = list(dict.fromkeys(zip(words["start"], words["end"], strict=True)))
    assert "".join(text[start:end] for start, end in spans) == "".join(text.split())
    single = words[words["multiword_token"].isna()]
    assert [text[w.start : w.end] for w in single.itertuples()] == single["form"].tolist()
    for _, sentence in words.groupby("sentence_index"):
        assert is_tree(sentence["head"].tolist())
        assert ((sentence["head"] == 0) == (sentence["deprel"] == "root")).all()


def test_a_run_on_sentence_is_split_at_the_limit_and_marked(client):
    words = client.parse("and the cart rolled on " * 2000)
    assert len(words) == 10_000
    assert words["word_index"].max() <= MAX_SENTENCE_WORDS
    assert words["split_at_limit"].all()


def test_a_sentence_of_long_words_fits_the_window(client):
    words = client.parse("xylotomousnesses " * MAX_SENTENCE_WORDS, no_split=True)
    assert is_tree(words["head"].tolist())


def test_no_split_keeps_each_text_whole(client):
    text = "It rained. We left.\n\nThen it cleared."
    assert client.parse(text)["sentence_index"].max() == 2
    assert client.parse(text, no_split=True)["sentence_index"].max() == 0


def test_awkward_text_passes_the_validator(tmp_path):
    texts = [*TEXTS, " ".join(PARTS), "".join(PARTS), "on and " * 300, "Go.Stop!Wait"]
    options = [option for text in texts for option in ("--text", text)]
    finished = run("parse", *options, "-o", tmp_path / "out.conllu")
    assert "left out 3: EMPTY_TEXT" in finished.stderr
    validate(tmp_path / "out.conllu")


def test_ewt_from_raw_text(data, tmp_path):
    gold = data / "ud" / "en_ewt-ud-dev.conllu.gz"
    assert official_scores(gold)["LAS"] >= 85
    (tmp_path / "raw.txt").write_text(raw_text(gold))
    assert run("parse", tmp_path / "raw.txt", "-o", tmp_path / "out.conllu").returncode == 0
    validate(tmp_path / "out.conllu")


@pytest.mark.parametrize("gap", [" ", "  ", "\n", "\r\n", "\n\n", "\u00a0"])
def test_any_white_space_parts_two_sentences(client, gap):
    words = client.parse(f"The kiln cooled.{gap}We opened it.")
    assert words["sentence_index"].tolist() == [0] * 4 + [1] * 4
