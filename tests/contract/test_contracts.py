from fnmatch import fnmatchcase

import grpc
import numpy as np
import pytest
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from grpc_status import rpc_status

from arduo_api.tensors import from_tensor
from arduo_api.v1 import common_pb2 as common
from arduo_api.v1 import embedding_pb2, parser_pb2, profile_pb2, regression_pb2, tree_pb2

OWLS = "\U0001f989 naïve owls ruminate"
UNITS = {
    common.OFFSET_UNIT_CODE_POINT: (13, 21),
    common.OFFSET_UNIT_UTF16: (14, 22),
    common.OFFSET_UNIT_UTF8: (17, 25),
}
LEVELS = [common.LEVEL_WORD, common.LEVEL_SENTENCE, common.LEVEL_DOCUMENT]


def failure(responses):
    """A failed call's code and reason."""
    with pytest.raises(grpc.RpcError) as caught:
        list(responses)
    info = ErrorInfo()
    assert rpc_status.from_call(caught.value).details[0].Unpack(info)
    return caught.value.code(), info.reason


def pieces(parser, *texts, **options):
    replies = parser.Parse(parser_pb2.ParseRequest(texts=texts, **options))
    return [piece for reply in replies for piece in reply.pieces]


def scored(regression, *inputs, **options):
    whole = regression_pb2.ScoreResponse()
    for reply in regression.Score(regression_pb2.ScoreRequest(inputs=inputs, **options)):
        whole.MergeFrom(reply)
    return whole


@pytest.mark.parametrize(
    ("process", "service"),
    [
        ("syntax", "ParserService"),
        ("syntax", "ProfileService"),
        ("embedding", "EmbeddingService"),
        ("regression", "RegressionService"),
    ],
)
def test_health_and_reflection(channels, process, service):
    name = f"arduo_api.v1.{service}"
    reply = health_pb2_grpc.HealthStub(channels[process]).Check(
        health_pb2.HealthCheckRequest(service=name)
    )
    assert reply.status == reply.SERVING
    reflected = ProtoReflectionDescriptorDatabase(channels[process])
    assert name in reflected.get_services()
    assert service in [found.name for found in reflected.FindFileContainingSymbol(name).service]


def test_info_gives_limits_and_fingerprints(parser, embedding, regression):
    syntax = parser.Info(parser_pb2.ParserServiceInfoRequest())
    encoders = embedding.Info(embedding_pb2.EmbeddingServiceInfoRequest())
    predictors = regression.Info(regression_pb2.RegressionServiceInfoRequest())
    for reply in (syntax, encoders, predictors):
        assert reply.service.version and reply.service.device
        assert reply.service.limits["max_request_bytes"] > 0
    for model in (syntax.parser, encoders.encoders[0], predictors.predictors[0]):
        assert model.ref.fingerprint
    assert "root" in syntax.labels.deprels


def test_info_describes_every_column_of_a_profile(parser, profile):
    features = profile.Info(profile_pb2.ProfileServiceInfoRequest()).features
    assert all(feature.meaning and feature.definition and feature.group for feature in features)
    (reply,) = profile.Profile(
        iter([profile_pb2.ProfileRequest(pieces=pieces(parser, "Owls hunt."))])
    )
    assert all(any(fnmatchcase(column, f.name) for f in features) for column in reply.columns)


@pytest.mark.parametrize("unit", UNITS)
def test_parser_offsets(parser, unit):
    last = pieces(parser, OWLS, offset_unit=unit)[-1].sentences[-1]
    assert (last.starts[-1], last.ends[-1]) == UNITS[unit]


def test_a_bad_text_fails_alone(parser):
    found = pieces(parser, "Owls hunt.", " \n", "Wrens sing.")
    assert [piece.error.reason for piece in found] == ["", "EMPTY_TEXT", ""]
    assert found[2].sentences[0].forms == ["Wrens", "sing", "."]


def test_bad_requests_get_a_status_with_a_reason(parser, embedding, regression):
    code = grpc.StatusCode
    german = parser_pb2.ParseRequest(texts=["Der Zaunkönig singt."], language="de")
    assert failure(parser.Parse(german)) == (code.FAILED_PRECONDITION, "UNSUPPORTED_LANGUAGE")
    later = parser_pb2.ParseRequest(texts=["Owls hunt."], offset_unit=99)
    assert failure(parser.Parse(later)) == (code.INVALID_ARGUMENT, "BAD_REQUEST")
    many = parser_pb2.ParseRequest(texts=[""] * 100_001)
    assert failure(parser.Parse(many)) == (code.INVALID_ARGUMENT, "TOO_LARGE")
    absent = embedding_pb2.EmbedRequest(encoder="../absent")
    assert failure(embedding.Embed(absent)) == (code.NOT_FOUND, "MODEL_NOT_FOUND")
    unknown = regression_pb2.ScoreRequest(models=["../absent"])
    assert failure(regression.Score(unknown)) == (code.NOT_FOUND, "MODEL_NOT_FOUND")


def test_a_document_is_profiled_across_requests(parser, profile):
    first, second = pieces(parser, "Owls hunt at dusk.\n\nWrens sing.")
    options = profile_pb2.ProfileOptions(level=common.LEVEL_DOCUMENT)
    cycle = tree_pb2.Sentence()
    cycle.CopyFrom(second.sentences[0])
    cycle.heads[:] = [2, 1, 1]
    requests = [
        profile_pb2.ProfileRequest(options=options, pieces=[first]),
        profile_pb2.ProfileRequest(pieces=[second, tree_pb2.DocumentPiece(sentences=[cycle])]),
    ]
    (reply,) = profile.Profile(iter(requests))
    values = from_tensor(reply.values)
    assert values[0, reply.columns[:].index("n_tokens")] == 8
    assert np.isnan(values[1]).all()
    assert {row: error.reason for row, error in reply.errors.items()} == {1: "BAD_TREE"}


def test_large_replies_come_in_pieces_that_a_default_client_accepts(embedding):
    item = {"text": "owls " * 100, "spans": [{"start": n, "end": n + 4} for n in range(0, 500, 5)]}
    request = embedding_pb2.EmbedRequest(items=[item] * 60, pooling=embedding_pb2.POOLING_SPAN)
    parts = [from_tensor(reply.vectors) for reply in embedding.Embed(request)]
    assert sum(map(len, parts)) == 6000
    assert sum(part.nbytes for part in parts) > 4 << 20


def test_one_call_scores_raw_text_at_every_level(regression):
    reply = scored(
        regression, {"text": "Owls hunt at dusk. Wrens sing."}, {"text": ""}, levels=LEVELS
    )
    assert [word.word for word in reply.words] == [
        "Owls",
        "hunt",
        "at",
        "dusk",
        "Wrens",
        "sing",
        "",
    ]
    assert [row.error.reason for row in reply.sentences] == ["", "", "EMPTY_TEXT"]
    good, bad = reply.documents
    assert (good.n_sentences, good.n_words) == (2, 6)
    assert all(score.HasField("value") for score in good.scores)
    assert bad.scores and not any(score.HasField("value") for score in bad.scores)
    assert [label.name for label in reply.header.labels] == [score.label for score in good.scores]
    assert not reply.header.other_parser


@pytest.mark.parametrize("unit", UNITS)
def test_targets_and_given_trees_use_the_callers_unit(parser, regression, unit):
    span = dict(zip(("start", "end"), UNITS[unit], strict=True))
    targets = {"text": OWLS, "targets": [{"span": span}, {"text": "ruminate"}]}
    trees = [s for piece in pieces(parser, OWLS, offset_unit=unit) for s in piece.sentences]
    words = scored(regression, targets, {"trees": {"sentences": trees}}, offset_unit=unit).words
    for word in (words[0], words[1], words[-1]):
        assert (word.word, word.span.start, word.span.end) == ("ruminate", *UNITS[unit])
        assert word.scores[0].value == pytest.approx(words[0].scores[0].value, abs=1e-5)


def test_a_tree_without_offsets_is_that_sentences_error(parser, regression):
    good, bad = (pieces(parser, "Owls hunt.")[0].sentences[0] for _ in range(2))
    bad.ClearField("starts")
    reply = scored(regression, {"trees": {"sentences": [bad, good]}}, levels=LEVELS)
    assert [row.error.reason for row in reply.sentences] == ["BAD_TREE", ""]
    assert reply.documents[0].error.reason == "BAD_TREE"


def test_a_deadline_ends_a_long_call(regression):
    request = regression_pb2.ScoreRequest(inputs=[{"text": "Owls hunt at dusk. " * 100_000}])
    with pytest.raises(grpc.RpcError) as caught:
        list(regression.Score(request, timeout=0.3))
    assert caught.value.code() == grpc.StatusCode.DEADLINE_EXCEEDED
    assert scored(regression, {"text": "Wrens sing."}).sentences[0].scores[0].value >= 1
