from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arduo
from tests.helpers import SENTENCE_SCORES, TEXTS, assert_same, run

LEVELS = ["word", "sentence", "document"]


def own(rows, item):
    return rows[rows["id"] == str(item)].drop(columns="id")


def test_hard_words_and_sentences_score_higher(client):
    words = client.score("The water held a phosphorescent dinoflagellate.", "word").set_index(
        "word"
    )
    assert (
        words.loc["dinoflagellate", "complexity"] > 0.45 > 0.25 > words.loc["water", "complexity"]
    )
    assert words.index[words["hard"]].tolist() == ["phosphorescent", "dinoflagellate"]
    easy, hard = client.score(["The dog ran home.", TEXTS[-1]])[SENTENCE_SCORES].to_numpy()
    assert (easy < hard).all()


@pytest.mark.parametrize("level", LEVELS)
def test_text_that_is_not_english_is_marked(client, level):
    foreign = [
        "Der Zaunkönig singt.",
        "Parlo dello zaino.",
        "Вчера мы долго гуляли.",
        "今天天气很好。",
    ]
    english = [
        "Run",
        "Seven herons waded past",
        "We met Jean de la Fontaine.",
        "Xylotomous beetles bore.",
        "1984",
    ]
    marked = client.score(foreign, level)
    assert marked["out_of_domain"].all()
    assert set(marked["domain"]) == {"not_english"}
    assert "not_english" not in set(client.score(english, level)["domain"])


@pytest.mark.parametrize("level", LEVELS)
def test_empty_items_keep_their_place(client, level):
    rows = client.score(["Run", "", " \n\t", None, "?!", "a\ud800", 7], level)
    assert rows["id"].tolist() == list("0123456")
    reasons = rows["error"].str.split(":").str[0].fillna("").tolist()
    assert reasons == ["", *["EMPTY_TEXT"] * 3, "NO_WORDS", "BAD_TEXT", "BAD_TEXT"]
    scores = rows.select_dtypes("float")
    assert scores[:1].notna().all(axis=None)
    assert scores[1:].isna().all(axis=None)


@settings(max_examples=60)
@given(st.text(min_size=1))
def test_any_text_gets_scores_in_range_and_true_offsets(client, text):
    words, found = client.score(text, "word"), client.score(text)
    for row in words[words["error"].isna()].itertuples():
        assert text[row.start : row.end] == row.word
        assert 0 <= row.complexity_low <= row.complexity <= row.complexity_high <= 1
    for row in found[found["error"].isna()].itertuples():
        assert text[row.start : row.end] == row.text
        assert 1 <= row.perceived_low <= row.perceived <= row.perceived_high <= 7
        assert 1 <= row.cefr <= 6
        assert min(row.fxc, row.fpd_ms, row.tfd_ms) > 0
    assert words["error"].isna().any() == any(map(str.isalnum, text))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The kiln cooled. We opened it.", "The kiln cooled.\n\nWe opened it."),
        ("The kiln cooled. We opened it.", "The  kiln\r\ncooled.\u00a0We opened it."),
        ("We left the caf\u00e9 early.", "We left the cafe\u0301 early."),
        ('They don\'t say "kiln".', "They don’t say “kiln”."),
        ("The fine glaze.", "The \ufb01ne gla\u00adze."),
    ],
)
@pytest.mark.parametrize("level", LEVELS)
def test_typography_changes_no_score(client, one, other, level):
    assert_same(*(client.score(text, level).select_dtypes("float") for text in (one, other)))


def test_words_keep_their_vectors_beside_unreadable_ones(client):
    words = client.score("Tides \u200b erode \ufffd basalt", "word")
    clean = client.score("Tides erode basalt", "word")
    assert words["word"].tolist() == clean["word"].tolist()
    np.testing.assert_allclose(words["complexity"], clean["complexity"], atol=0.04)


@pytest.mark.parametrize("level", LEVELS)
def test_a_result_does_not_depend_on_its_neighbours(client, level):
    texts = [*TEXTS, "ZX-9000 !!! " * 40, "and the cart rolled on " * 2000]
    together = client.score(texts, level)
    with ThreadPoolExecutor(8) as pool:
        apart = list(pool.map(lambda text: client.score(text, level), texts))
    for number, alone in enumerate(apart):
        assert_same(own(together, number), own(alone, 0))


def test_a_document_totals_its_sentences_and_words(client):
    text = f"{TEXTS[0]} {TEXTS[-1]}\n\n* * *\n\nIt was xylotomous."
    words, found, whole = (client.score(text, level) for level in LEVELS)
    found = found[found["error"].isna()]
    weights = words.groupby("sentence_index").size()
    expected = {
        "n_sentences": 4,
        "n_words": len(words),
        "hard_word_share": words["hard"].mean(),
        "complexity": words["complexity"].mean(),
        "perceived": np.average(found["perceived"], weights=weights),
        "perceived_high": np.average(found["perceived_high"], weights=weights),
        **found[[*SENTENCE_SCORES[1:], "tfd_ms_low"]].sum(),
    }
    assert whole.iloc[0][list(expected)].to_dict() == pytest.approx(expected)


def test_given_trees_score_as_their_text_does(client, tmp_path):
    assert run("parse", "--text", TEXTS[0], "-o", tmp_path / "a.conllu").returncode == 0
    given_trees = client.score(tmp_path / "a.conllu", "word")
    assert given_trees["sent_id"].unique().tolist() == ["0-1", "0-2"]
    assert_same(given_trees.drop(columns="sent_id"), client.score(TEXTS[0], "word"))


def test_a_model_can_be_chosen(client):
    assert "fxc" not in client.score("Owls hunt.", model="perceived")
    assert "fxc" in client.score("Owls hunt.", model="fxc")
    assert client.score("Owls hunt.", model="complexity")["word"].tolist() == ["Owls", "hunt"]
    with pytest.raises(arduo.ArduoError, match="gives no word scores"):
        client.score("Owls hunt.", "word", model="perceived")
    with pytest.raises(arduo.ArduoError, match="no model for 'de'"):
        client.score("Der Zaunkönig singt.", lang="de")
