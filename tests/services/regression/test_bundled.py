"""What the bundled models must know, on made-up text and on the corpora."""

import re

import numpy as np
import pytest

import arduo
from recipes import cards
from tests.helpers import ROOT, TEXTS, run, table

PLAIN = "The teacher gave the children a new book, and they read it together after lunch."


def by_word(client, text):
    return client.score(text, "word").set_index("word")


def test_the_is_the_easiest_word(client):
    words = by_word(client, "A dog and I ran to the house of my friend by a sea, as it is good.")
    assert words["complexity"].idxmin() == "the"
    assert (
        words["complexity"][["to", "of", "a"]].max()
        < words["complexity"][["dog", "ran", "house"]].min()
    )


@pytest.mark.parametrize(
    ("frame", "easy", "hard"),
    [
        ("They {} the plan last week.", "made", "promulgated"),
        ("It was a very {} answer.", "long", "circuitous"),
        ("She spoke {} to the class.", "slowly", "mellifluously"),
        ("We stayed {} the rain.", "in", "notwithstanding"),
        ("We saw {} birds there.", "347", "innumerable"),
        ("Yesterday {} called me at work.", "Oluwaseun", "apparatchiks"),
        ("I hope you {} my letter.", "recieve", "expurgate"),
    ],
)
def test_every_kind_of_word_gets_a_sensible_score(client, frame, easy, hard):
    low, high = (by_word(client, frame.format(word)).loc[word] for word in (easy, hard))
    assert low["complexity"] < high["complexity"] - 0.08


def test_inflections_score_near_their_lemma(client):
    for forms in (["walk", "walks", "walked"], ["obfuscate", "obfuscates", "obfuscated"]):
        scores = [by_word(client, f"He {form} it.")["complexity"][form] for form in forms]
        assert np.ptp(scores) < 0.1


def test_letter_case_and_british_spelling_change_little(client):
    text = "The tenant must indemnify the owner if the colored yogurt causes anemia."
    british = text.replace("colored yogurt", "coloured yoghurt").replace("anemia", "anaemia")
    plain = client.score(text, "word")
    for other in (text.upper(), text.title(), british):
        rows = client.score(other, "word")
        assert rows["word_cefr"].tolist() == plain["word_cefr"].tolist()
        assert rows["complexity"].tolist() == pytest.approx(plain["complexity"].tolist(), abs=0.03)


def test_a_phrasal_verb_is_hard_as_a_unit(client):
    assert by_word(client, "They had to pony up the money.")["hard"][["pony", "up"]].all()
    assert not by_word(client, "The pony ran up the hill.")["hard"].any()


def test_a_name_is_no_word_to_simplify(client):
    words = by_word(
        client, "The manager, Zbigniew Okonkwo, met Priyanka Raghunathan in Ouagadougou."
    )
    assert not words["hard"].any()
    words = by_word(client, "Police said on Monday that Okonkwo, 34, had left the hotel by taxi.")
    assert words["complexity"]["Okonkwo"] < 0.4


def test_in_a_paper_an_unknown_abbreviation_is_complex_and_a_number_is_not(client):
    text = "Expression of the ZQXV protein was reduced in 48213 mutant cells of these mice."
    words = by_word(client, text)["complexity"]
    assert words["ZQXV"] > 0.5
    assert words["48213"] < 0.3


def test_a_words_complexity_does_not_depend_on_the_other_texts(client):
    texts = ["Mr President, the Commission must ratify the protocol.", PLAIN, "?"]
    together = client.score(texts, "word", model="complexity")
    alone = client.score(texts[0], "word", model="complexity")
    assert together["complexity"][: len(alone)].tolist() == pytest.approx(
        alone["complexity"].tolist(), abs=1e-5
    )


@pytest.mark.parametrize(
    ("level", "label"), [("word", "complexity"), ("sentence", "perceived"), ("sentence", "cefr")]
)
def test_contributions_add_up_to_the_score_and_make_the_reasons(client, level, label):
    rows = client.score(
        [TEXTS[-1], "Run", "and the cart rolled on " * 24], level, reasons="numbers"
    )
    parts = rows.filter(like=f"{label}_from_")
    assert parts.sum(axis=1).to_numpy() == pytest.approx(rows[label], abs=2e-3)
    for text, left in zip(rows["reasons"], parts[f"{label}_from_embedding"], strict=True):
        own = text if level == "word" else text.partition(f"{label}: ")[2]
        assert float(re.search(r"embedding (\S+\d)", own)[1]) == pytest.approx(left, abs=0.0051)


def test_reasons_are_in_plain_words(client):
    text = "In 1987 the 4,312 dinoflagellates, which had been counted twice, cost $ 12,450.75 each."
    words = by_word(client, text)["reasons"]
    assert words["dinoflagellates"] == "level C2, rare, long"
    assert words.isna()["the"]
    (reasons,) = client.score(text)["reasons"]
    assert reasons.startswith("hard words: dinoflagellates")
    assert "numbers +" in client.score(text, reasons="numbers")["reasons"][0]
    assert "reasons" not in client.score(text, reasons="none")


def test_open_models_can_be_told_apart_and_used_alone(client):
    listed = table(run("models")).set_index("name")["open"]
    assert listed[["complexity", "cefr", "english-parser", "minilm-3"]].all()
    assert not listed[["perceived", "gaze"]].any()
    rows = client.score(PLAIN, "document", open_only=True)
    assert {"complexity", "cefr"} <= set(rows) and not {"perceived", "fxc"} & set(rows)
    with pytest.raises(arduo.ArduoError, match="no open licence"):
        client.score(PLAIN, model="gaze", open_only=True)


def test_the_cards_are_those_of_the_manifests():
    assert (ROOT / "docs/model-cards.md").read_text() == cards.page()
