"""Kinds of text whose tokens, sentences or tags are easy to get wrong."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arduo_api.edits import EditedText, Replacement
from tests.services.syntax.test_decoding import is_tree

SCORES = ["perceived", "cefr", "tfd_ms"]


@pytest.mark.parametrize(
    "marked",
    [
        "Under Art. 5, para. 2, the tenant must pay.",
        "See Fig. 3 and Sec. 4.2 for details.",
        "It weighs approx. 5 kg.",
        "Moreno et al. [2019] found it.",
        "Lee et al. (2020) disagree.",
        "IV. The tenant must pay.",
        "2.1. The owner may enter.",
        '"Stop!" Tom shouted.',
        "“Are you ready?” Maria asked.",
        "The rate rose to 3.5. |The bank did nothing.",
        "We took vitamin C. |It did not help.",
        "Is it far?|We can walk.",
        "It was late.|They went home.",
        "Pack these: |• A warm coat |• A torch",
        "Owls hunt at dusk.[4] |They rest by day.[5][6]",
        "Owls hunt at dusk.¹² |They rest by day [7, 8].",
    ],
)
def test_sentences_end_at_the_bars(client, marked):
    found = client.score(marked.replace("|", ""))["text"].tolist()
    assert found == [part.strip() for part in marked.split("|")]


def test_note_marks_are_no_words_and_change_no_score(client):
    texts = [
        "Owls hunt at dusk. They rest, by day.",
        "Owls hunt at dusk.[4] They rest[a], by day.[5][6]",
    ]
    plain, marked = client.score(texts, "document").to_dict("records")
    assert (marked["n_sentences"], marked["n_words"]) == (2, 8)
    assert [marked[name] for name in SCORES] == pytest.approx([plain[name] for name in SCORES])
    assert client.profile(texts, level="document")["read_words"].tolist() == [8, 8]


def test_a_tree_keeps_its_note_marks(client):
    text = "They can't rest[5] by day.[6]"
    words = client.parse(text)
    assert "".join(words["form"]) == text.replace(" ", "")
    assert [text[word.start : word.end] for word in words.itertuples()] == words["form"].tolist()
    assert words.dropna(subset="multiword_token")["form"].tolist() == ["ca", "n't"]
    assert is_tree(words["head"].tolist())


@pytest.mark.parametrize("dash", ["—", "–", "--"])
def test_a_dash_parts_words(client, dash):
    words = client.score(f"The dog{dash}a big one{dash}ran home.", "word")["word"]
    assert words.tolist() == ["The", "dog", "a", "big", "one", "ran", "home"]


@pytest.mark.parametrize("ending", ["-\n", "-\r\n", "- \n  ", "\u00ad\n"])
def test_a_word_that_is_broken_at_the_margin_is_read_whole(client, ending):
    whole = "The government gave important information to the children."
    broken = whole.replace("impor", "impor" + ending).replace("chil", "chil" + ending)
    words = client.score(broken, "word")
    assert words["complexity"].tolist() == pytest.approx(client.score(whole, "word")["complexity"])
    assert [broken[word.start : word.end] for word in words.itertuples()] == words["word"].tolist()
    assert client.score(broken)[SCORES].values == pytest.approx(client.score(whole)[SCORES].values)


def test_a_compound_keeps_its_hyphen_at_the_margin(client):
    assert client.parse("a well-\nknown fact")["form"].tolist()[1:4] == ["well", "-", "known"]


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        ("Thrombocytopenia is rare.", "NOUN"),
        ("Warfarin can cause bleeding.", "NOUN"),
        ("Photosynthesis needs light.", "NOUN"),
        ("Maria can come later.", "PROPN"),
        ("Ouagadougou is large.", "PROPN"),
    ],
)
def test_a_capital_at_the_start_does_not_make_a_name(client, text, tag):
    assert client.parse(text)["upos"][0] == tag


@pytest.mark.parametrize(
    "text",
    [
        "Write to help@example.org or see https://example.org/help/contact-us?id=12.",
        "It cost 1,250,000 in 1999.",
    ],
)
def test_an_address_or_a_number_does_not_swamp_a_formula(client, text):
    assert client.score(text, "document")["flesch_kincaid_grade"][0] < 7
    assert client.profile(text)["read_flesch_kincaid_grade"][0] < 7


@given(st.lists(st.tuples(st.text("ab", min_size=1), st.sampled_from([None, "", "x", "long"]))))
def test_an_edited_text_leads_back_to_its_original(pieces):
    original, replacements, spans = "", [], []
    for piece, replacement in pieces:
        start, original = len(original), original + piece
        if replacement is not None:
            replacements.append(Replacement(start, len(original), replacement))
        spans.append((start, len(original), piece if replacement is None else replacement))
    edited, position = EditedText(original, replacements), 0
    assert edited.text == "".join(shown for *_, shown in spans)
    for start, end, shown in spans:
        if shown:
            assert edited.start_in_original(position) == start
            assert edited.end_in_original(position + len(shown)) == end
        position += len(shown)
