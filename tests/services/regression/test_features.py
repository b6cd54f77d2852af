"""The flat arrays must give each row what it would get alone, and what a plain loop finds."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arduo.options import Setup
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import (
    LEVEL_DOCUMENT,
    LEVEL_SENTENCE,
    LEVEL_WORD,
    OFFSET_UNIT_UTF16,
    Span,
)
from arduo_api.v1.parser_pb2 import ParseRequest
from arduo_services.lexicon.frequency import zipf
from arduo_services.regression.features.registry import BLOCKS, needs_language_model
from arduo_services.regression.features.source import FeatureSource
from arduo_services.regression.inputs.batch import Batch, Target

PARTS = "The owls can't put up with it , although heron’s café 1930s NHS — ?! [4] gave . 😀".split()
TEXTS = st.lists(st.sampled_from(PARTS), min_size=1, max_size=14).map(" ".join)


@pytest.fixture(scope="module")
def services(private_home):
    return Services(Setup())


def parsed(services, texts):
    replies = services.parser.parse(ParseRequest(texts=texts), Call())
    return [piece.sentences[:] for reply in replies for piece in reply.pieces]


def features(services, batch, level, names=None):
    blocks = [block for block in BLOCKS.values() if block.of_words == (level == "word")]
    every = [feature.name for block in blocks for feature in block.features]
    names = names or [name for name in every if not needs_language_model([name])]
    return FeatureSource(services.upstream(), batch, Call()).features(level, names).values


def scored(services, **request):
    responses = list(services.regression.score(pb.ScoreRequest(**request), Call()))
    return {
        level: [row for response in responses for row in getattr(response, level)]
        for level in ("words", "sentences", "documents")
    }


@settings(max_examples=30)
@given(st.lists(TEXTS, min_size=2, max_size=4), st.sampled_from(["word", "sentence"]))
def test_no_feature_depends_on_the_rest_of_its_batch(services, texts, level):
    trees = parsed(services, texts)
    alone = [features(services, Batch([one], "en"), level) for one in trees]
    np.testing.assert_allclose(
        features(services, Batch(trees, "en"), level), np.vstack(alone), 1e-6
    )


@settings(max_examples=30)
@given(TEXTS)
def test_a_word_has_the_same_features_as_a_target_and_in_running_text(services, text):
    (trees,) = parsed(services, [text])
    running = Batch([trees], "en")
    spans = zip(running.tokens.starts, running.tokens.ends, strict=True)
    targets = [
        Target(trees, *span)
        for span, kept in zip(spans, running.tokens.is_word, strict=True)
        if kept
    ]
    if targets:
        found = features(services, Batch.of_targets(targets, "en"), "word")
        np.testing.assert_allclose(found, features(services, running, "word"))


def test_features_are_what_their_definitions_say(services):
    (trees,) = parsed(services, ["The heron’s  niece can't eat 12 eels, Tom."])
    names = [
        "sum_characters",
        "sum_digits",
        "sum_capitals",
        "sum_marks",
        "sum_names",
        "sum_numbers",
    ]
    assert features(services, Batch([trees], "en"), "sentence", names).tolist() == [
        [41, 2, 2, 2, 1, 1]
    ]

    phrase = Batch.of_targets([Target(trees, 4, 18)], "en")
    names = [
        "zipf",
        "last_zipf",
        "lex_characters",
        "lex_position",
        "lex_characters_after",
        "position",
    ]
    wanted = [zipf("heron"), zipf("niece"), 10, 1, 5, 1 / 10]
    assert features(services, phrase, "word", names)[0] == pytest.approx(wanted)
    assert phrase.plain_texts[0][slice(*phrase.plain_spans[0])] == "heron's niece"


def test_info_declares_every_feature(services):
    declared = services.regression.info(pb.RegressionServiceInfoRequest(), Call()).features
    needs = {(feature.block, feature.name): feature.needs[:] for feature in declared}
    assert (
        len(needs)
        == len({name for _, name in needs})
        == sum(len(b.features) for b in BLOCKS.values())
    )
    assert needs["lexical", "lex_syllables"] == ["English"]


def test_a_literal_is_one_easy_word_in_its_place(services):
    text = "😀 Run xz -9e --threads=0 now. qsort() sorts."
    literals = [Span(start=7, end=25), Span(start=31, end=38)]
    inputs = [
        pb.ScoreInput(text=text, literals=literals),
        pb.ScoreInput(text="Short.", literals=literals),
        pb.ScoreInput(text="Mail zqx@example.org today."),
    ]
    levels = [LEVEL_WORD, LEVEL_SENTENCE]
    rows = scored(services, inputs=inputs, levels=levels, offset_unit=OFFSET_UNIT_UTF16)
    words = [
        "Run",
        "xz -9e --threads=0",
        "now",
        "qsort()",
        "sorts",
        "",
        "Mail",
        "zqx@example.org",
        "today",
    ]
    assert [row.word for row in rows["words"]] == words
    assert [rows["words"][n].span for n in (1, 3)] == literals
    assert all(rows["words"][n].word_cefr < 2 and not rows["words"][n].hard for n in (1, 3, 7))
    assert rows["words"][5].error.reason == "BAD_SPAN"
    assert [row.text for row in rows["sentences"][:2]] == [
        "😀 Run xz -9e --threads=0 now.",
        "qsort() sorts.",
    ]


def test_a_document_that_spans_many_steps_has_the_totals_of_its_rows(services):
    paragraph = (
        "The cat sat.\n\n* * *\n\nThey ate a good meal at home. " + "We ran far. " * 40 + "\n\n"
    )
    hard = "Notwithstanding the aforementioned indemnities, the lessee shall ascertain its liabilities."
    inputs = [
        pb.ScoreInput(text=text) for text in ("Hello.", paragraph * 70 + hard + paragraph, "Bye.")
    ]
    rows = scored(services, inputs=inputs, levels=[LEVEL_WORD, LEVEL_SENTENCE, LEVEL_DOCUMENT])
    words, sentences = (
        [row for row in rows[level] if row.input == 1] for level in ("words", "sentences")
    )
    totals = rows["documents"][1]
    assert [row.n_words for row in rows["documents"]] == [1, len(words), 1]
    assert totals.n_sentences == len(sentences)
    assert totals.hard_word_share == sum(row.hard for row in words) / len(words)
    assert totals.scores[0].value == pytest.approx(np.mean([row.scores[0].value for row in words]))
    by_index = {row.sentence_index: row.text for row in sentences}
    assert len(totals.hardest_sentences) == 5
    assert by_index[totals.hardest_sentences[0]].startswith(hard)
    assert totals.reading_seconds == pytest.approx(
        sum(len(row.word) for row in words) * 60 / 238 / 4.6
    )
