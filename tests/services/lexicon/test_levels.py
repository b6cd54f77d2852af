import pytest
from hypothesis import given
from hypothesis import strategies as st

from arduo_services.lexicon.levels import EASIEST, american_spelling, is_name, word_level

HARD = 4.5
TAGS = ("NOUN", "PROPN", "ADJ", "")


def level(form, upos="NOUN"):
    return word_level(form, form, upos)


@pytest.mark.parametrize(
    "word",
    "utilise ascertain commencement notwithstanding aforementioned hereby waive hypertension renal "
    "benign adverse warfarin indemnitee thrombocytopenia clopidogrel rivaroxaban estoppel "
    "craniopharyngiomas lessor".split(),
)
def test_a_hard_word_is_hard_whatever_its_case_and_tag(word):
    for written in (word.title(), word.upper()):
        assert {level(written, upos) for upos in TAGS} == {level(word)}
        assert not is_name(written, written, "PROPN")
    assert level(word) >= HARD


@pytest.mark.parametrize(
    "word",
    "1930s 60s 3rd mustn't can’t y'all ID Ma Q. 1️⃣ e.g. SSRIs 5mg XIV sooo Grrr talkin' "
    "well-known treehouse café unreported".split(),
)
def test_an_easy_word_is_not_hard(word):
    assert max(level(word, upos) for upos in TAGS) < HARD


@pytest.mark.parametrize(
    "name", "Maria MARIA Oluwaseun Ouagadougou Chukwuemeka O'Brien Pierre-Louis Okonkwo's".split()
)
def test_a_name_is_easy_whatever_its_tag(name):
    assert all(is_name(name, name, upos) and level(name, upos) == EASIEST for upos in TAGS)


@pytest.mark.parametrize("word", ["Mason", "Banks"])
def test_a_name_that_is_a_word_too_needs_its_capital_and_its_tag(word):
    assert is_name(word, word, "PROPN")
    assert not is_name(word, word, "NOUN") and not is_name(word.lower(), word, "PROPN")


@pytest.mark.parametrize(
    "pair",
    "yoghurt:yogurt colours:color utilised:utilize anaemia:anemia went:go children:child "
    "obfuscating:obfuscate heron's:heron co-operate:cooperate non-renal:renal".split(),
)
def test_a_form_follows_its_word_without_a_lemma(pair):
    form, word = pair.split(":")
    assert level(form) == level(word)


def test_a_transparent_derivation_is_a_little_above_its_base():
    assert level("giraffe") < level("giraffelike") < level("giraffe") + 1


def test_the_tag_tells_two_words_of_one_spelling_apart():
    assert word_level("means", "mean", "VERB") < word_level("means", "means", "NOUN")
    assert word_level("tables", "table", "NOUN") < HARD < word_level("tabled", "table", "VERB")


def test_a_wrong_lemma_that_is_a_rare_word_does_no_harm():
    assert word_level("fixes", "fixe", "VERB") == level("fix")


def test_only_british_spellings_are_respelled():
    words = "colours centre four poet hour promise".split()
    assert list(map(american_spelling, words)) == ["colors", "center", *words[2:]]


@given(st.text(max_size=80), st.text(max_size=8), st.sampled_from([*TAGS, "VERB", "INTJ"]))
def test_any_string_has_a_level(form, lemma, upos):
    assert EASIEST <= word_level(form, lemma, upos) <= 9
