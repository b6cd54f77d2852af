"""What the bundled models of sentences and documents must know."""

import numpy as np
import pytest

import arduo
from recipes import reader_responses
from recipes.data import graded, meco_sentences

PLAIN = "The teacher gave the children a new book, and they read it together after lunch."
REWRITES = [
    ("The edifice was subsequently demolished.", "The big old house was later pulled down."),
    ("Physicians advocate curtailing sodium consumption.", "Doctors say we should eat less salt."),
    (
        "Having been denied entry, the delegation, which had travelled far, protested.",
        "The group had come a long way, but they could not go in, so they were angry.",
    ),
    (
        "Precipitation is anticipated throughout the region.",
        "It will rain all over this part of the country.",
    ),
]
LICENCE = (
    "Subject to the terms and conditions hereof, the Licensor grants to the Licensee a perpetual, "
    "non-exclusive and irrevocable licence to reproduce, adapt and distribute the Work, provided "
    "that any such distribution is accompanied by a conspicuous notice of attribution, and that the "
    "Licensee shall indemnify the Licensor against all claims, whether in contract or in tort, "
    "arising out of or in connection with the exercise of the rights conferred by this agreement, "
    "including without limitation claims for consequential damages, loss of goodwill or failure of "
    "equipment, even if the Licensor has been advised of the possibility of such damages."
)
GRADED = {
    "A1": "This is Sam. Sam has a red ball. The dog sees the ball. The dog runs. Sam is happy.",
    "A2": "Last summer we travelled to the coast by train. Our hotel was next to a busy market, so it "
    "was noisy at night. We visited a castle and tried some local dishes. I hope we can return soon.",
    "B": "Working from home has become common in recent years. Many employees say that they save "
    "time and money, although some of them miss their colleagues. Experts suggest keeping regular hours.",
    "C2": LICENCE,
}


def levels(client, *texts):
    return client.score(list(texts), no_split=True)["cefr"].tolist()


@pytest.mark.parametrize(("original", "rewrite"), REWRITES)
def test_a_simpler_rewrite_has_a_lower_level_though_it_is_longer(client, original, rewrite):
    assert len(rewrite.split()) > len(original.split())
    before, after = levels(client, original, rewrite)
    assert after < before - 0.4


@pytest.mark.parametrize(
    ("hard", "plain"),
    [
        (
            "The man the boy the girl saw hit left.",
            "The girl saw the boy who hit the man who left.",
        ),
        ("Had I known, I would never have gone.", "I did not know, so I went."),
        ("Never have we seen so many people.", "We saw so many people."),
        ("Should you need help, call me.", "Call me if you need help."),
        ("She might have been there.", "Maybe she was there."),
        ("This is the house in which he lived.", "He lived in this house."),
        ("I can't put up with it.", "I don't like it."),
        ("He let the cat out of the bag.", "He took the book out of the box."),
    ],
)
def test_grammar_and_idiom_take_easy_words_to_b1(client, hard, plain):
    high, low = levels(client, hard, plain)
    assert high >= 2.5 > low


def test_first_sentences_are_a1(client):
    texts = ["The cat sat on the mat.", "My dog is big.", "We like to play."]
    for level in ("sentence", "document"):
        assert set(client.score(texts, level)["cefr_letter"]) == {"A1"}


@pytest.mark.parametrize(
    "frame", ["{} lives in {}.", "Officials in {1} have denied that {0} resigned."]
)
def test_which_names_a_sentence_has_changes_little(client, frame):
    names = [("Maria", "London"), ("Oluwaseun", "Ouagadougou"), ("Zbigniew Okonkwo", "Tromsø")]
    assert np.ptp(levels(client, *(frame.format(*pair) for pair in names))) < 0.3


@pytest.mark.parametrize("text", ["The tenant must pay the owner.", "Warfarin can cause bleeding."])
def test_letter_case_changes_little(client, text):
    rows = client.score([text, text.upper(), text.lower(), text.title()])
    assert np.ptp(rows["cefr"]) < 0.3
    assert np.ptp(rows["perceived"]) < 0.2


def test_scores_keep_their_order_beyond_the_rated_lengths(client):
    texts = ["Birds sing.", PLAIN, *(", and ".join([PLAIN[:-1].lower()] * n) + "." for n in (2, 8))]
    rows = client.score(texts, no_split=True)
    for label in ("perceived", "fxc", "tfd_ms"):
        assert (rows[label].diff()[1:] > 0).all()
    assert 1 < rows["perceived"][0] < 1.6 and 4.5 < rows["perceived"][3] < 7


def test_documents_use_the_whole_scale(client):
    rows = client.score(GRADED, "document")
    assert rows["cefr_letter"].iloc[[0, 1, -1]].tolist() == ["A1", "A2", "C2"]
    assert rows["cefr_letter"][2] in ("B1", "B2")
    assert rows["grade"].is_monotonic_increasing
    assert rows["grade"].iloc[0] < 2 and rows["grade"].iloc[-1] > 12
    profiled = client.profile(GRADED, "document")["read_flesch_kincaid_grade"]
    assert rows["flesch_kincaid_grade"].to_numpy() == pytest.approx(profiled)


def test_a_documents_level_does_not_drift_with_its_length(client):
    rows = client.score(["\n\n".join([GRADED["B"]] * n) for n in (1, 3, 300)], "document")
    assert np.ptp(rows["cefr"]) < 1e-3 and np.ptp(rows["grade"]) < 1e-3


@pytest.mark.parametrize("level", ["word", "sentence", "document"])
def test_ordinary_english_is_within_the_domain(client, level):
    texts = [
        "Contents",
        "Side effects",
        "1984",
        LICENCE,
        "Sublicensing is allowed noncommercially.",
    ]
    assert not client.score(texts, level)["out_of_domain"].any()


def test_what_should_not_be_trusted_is_marked(client):
    for level in ("sentence", "document"):
        assert client.score("and the cart rolled on " * 120, level)["domain"][0] == "too_long"
    words = client.score("We saw the xqzvbnk there.", "word").set_index("word")
    assert words["domain"].dropna().to_dict() == {"xqzvbnk": "unknown_word"}


@pytest.mark.usefixtures("data")
def test_intervals_hold_on_corpora_that_no_model_was_trained_on(client):
    for rated, gold, label in (
        (graded("readme"), "level", "cefr"),
        (meco_sentences(), "tfd_ms", "tfd_ms"),
    ):
        rows = client.score(rated["text"].tolist(), no_split=True)
        assert (
            0.87 <= rated[gold].between(rows[f"{label}_low"], rows[f"{label}_high"]).mean() <= 0.97
        )


@pytest.mark.usefixtures("data")
def test_perceived_is_the_model_that_its_recipe_makes(client):
    fitted = reader_responses.perceived()
    corpus = fitted.seen[0]
    served = client.score(corpus.rated["text"].tolist(), no_split=True, model="perceived")
    refitted = fitted.design.run(fitted.graph, corpus)[0][:, 0]
    assert np.abs(served["perceived"] - refitted).mean() < 0.02
    with pytest.raises(arduo.ArduoError, match="trained on"):
        client.evaluate(corpus.rated[:100], "perceived", model="perceived", no_split=True)
