from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

from arduo_api.tensors import from_tensor
from arduo_api.v1 import common_pb2 as common
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1 import regression_pb2_grpc
from tests.contract.common import OWLS, UNITS, assert_standard, failure, last_span, owls_tree

PROCESS = "regression"
LEVELS = [common.LEVEL_WORD, common.LEVEL_SENTENCE, common.LEVEL_DOCUMENT]


@pytest.fixture
def regression(channel):
    return regression_pb2_grpc.RegressionServiceStub(channel)


def scored(regression, *inputs, **options):
    whole = pb.ScoreResponse()
    for reply in regression.Score(pb.ScoreRequest(inputs=inputs, **options)):
        whole.MergeFrom(reply)
    return whole


def test_info(channel, regression):
    info = regression.Info(pb.RegressionServiceInfoRequest())
    assert_standard(channel, "RegressionService", info)
    assert info.predictors[0].ref.fingerprint
    unknown = regression.Score(pb.ScoreRequest(models=["../absent"]))
    assert failure(unknown) == (grpc.StatusCode.NOT_FOUND, "MODEL_NOT_FOUND")


def test_one_call_scores_raw_text_at_every_level(regression):
    reply = scored(
        regression, {"text": "Owls hunt at dusk. Wrens sing."}, {"text": ""}, levels=LEVELS
    )
    assert [word.word for word in reply.words] == [*"Owls hunt at dusk Wrens sing".split(), ""]
    assert [row.error.reason for row in reply.sentences] == ["", "", "EMPTY_TEXT"]
    good, bad = reply.documents
    assert (good.n_sentences, good.n_words) == (2, 6)
    bounded = [score for score in good.scores if score.label != "grade"]
    assert all(score.low <= score.value <= score.high for score in bounded)
    assert bad.scores and not any(score.HasField("value") for score in bad.scores)
    assert [label.name for label in reply.header.labels] == [score.label for score in good.scores]


@pytest.mark.parametrize("unit", UNITS)
def test_targets_and_given_trees_use_the_callers_unit(regression, unit):
    targets = {"text": OWLS, "targets": [{"span": last_span(unit)}, {"text": "ruminate"}]}
    words = scored(
        regression, targets, {"trees": {"sentences": [owls_tree(unit)]}}, offset_unit=unit
    ).words
    for word in (words[0], words[1], words[-1]):
        assert (word.word, word.span) == ("ruminate", common.Span(**last_span(unit)))
    assert words[1].scores[0].value == pytest.approx(words[0].scores[0].value, abs=1e-5)


def test_a_tree_without_offsets_is_that_sentences_error(regression):
    trees = {"sentences": [owls_tree(starts=[]), owls_tree()]}
    reply = scored(regression, {"trees": trees}, levels=LEVELS)
    assert [row.error.reason for row in reply.sentences] == ["BAD_TREE", ""]
    assert reply.documents[0].error.reason == "BAD_TREE"


def test_concurrent_callers_each_get_their_own_answer(regression):
    def call(number):
        inputs = [{"text": f"Owl {number} hunts at dusk."}, {"text": ""}][: 1 + number % 2]
        inputs[0] |= {"targets": [{"text": "dusk"}]} if number % 5 == 0 else {}
        try:
            reply = scored(
                regression, *inputs, levels=LEVELS[: number % 4], models=["no"] * (number % 7 == 0)
            )
        except grpc.RpcError as error:
            return error.code(), []
        rows = [*reply.words, *reply.sentences, *reply.documents]
        shape = (
            [(type(row), row.input, row.error.reason) for row in rows],
            reply.header,
            reply.finished_inputs,
        )
        return shape, [score.value for row in rows for score in row.scores]

    with ThreadPoolExecutor(32) as pool:
        together = list(pool.map(call, range(96)))
    for (shape, values), (alone, wanted) in zip(together, map(call, range(96)), strict=True):
        assert shape == alone
        assert values == pytest.approx(wanted, rel=1e-5, abs=1e-5)


def test_a_deadline_ends_a_long_call(regression):
    request = pb.ScoreRequest(inputs=[{"text": "Owls hunt at dusk. " * 100_000}])
    with pytest.raises(grpc.RpcError) as caught:
        list(regression.Score(request, timeout=0.3))
    assert caught.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    assert scored(regression, {"text": "Wrens sing."}).sentences[0].scores[0].value >= 1


def test_check_gives_findings_in_the_callers_unit_and_a_verdict(regression):
    text = "\U0001f989 Owls utilize darkness."
    request = pb.CheckRequest(
        inputs=[{"text": text}, {"text": ""}], reader="A2", offset_unit=common.OFFSET_UNIT_UTF16
    )
    whole = pb.CheckResponse()
    for reply in regression.Check(request):
        whole.MergeFrom(reply)
    (found,) = (found for found in whole.findings if found.text == "utilize")
    assert (found.span.start, found.span.end, found.suggestions[0]) == (8, 15, "use")
    assert found.rule in [r.name for r in regression.Info(pb.RegressionServiceInfoRequest()).rules]
    assert [row.HasField("above_reader") for row in whole.documents] == [True, False]
    unknown = regression.Check(pb.CheckRequest(ignored_rules=["absent"]))
    assert failure(unknown) == (grpc.StatusCode.INVALID_ARGUMENT, "BAD_REQUEST")


def test_vocabulary_lists_what_is_above_the_reader(regression):
    request = pb.VocabularyRequest(inputs=[{"text": "Owls are ubiquitous."}], reader="B2")
    replies = list(regression.Vocabulary(request))
    assert [entry.lemma for reply in replies for entry in reply.entries] == ["ubiquitous"]
    assert [level.letter for level in replies[-1].documents[0].coverage][::5] == ["A1", "C2"]


@pytest.mark.parametrize("unit", UNITS)
def test_words_are_profiled_in_their_passage(regression, unit):
    span = last_span(unit)
    second = {"text": "They do.", "context": {"start": span["end"] + 1}}
    request = pb.ProfileWordsRequest(
        inputs=[{"text": OWLS, "context": {}, "targets": [{"span": span}]}, second, {"text": ""}],
        passages=[f"{OWLS} They do."],
        lags=1,
        offset_unit=unit,
    )
    header, reply = regression.ProfileWords(request)
    assert [word.word for word in reply.words] == ["ruminate", "They", "do", ""]
    assert (reply.words[0].span, reply.words[3].error.reason) == (common.Span(**span), "EMPTY_TEXT")
    column = [column.name for column in header.columns].index("length_lag1")
    assert from_tensor(reply.values)[1, column] == len("ruminate")
    request.inputs[1].context.start -= 1
    assert failure(regression.ProfileWords(request))[1] == "BAD_SPAN"
