import grpc
import numpy as np
import pytest

from arduo_api.tensors import from_tensor
from arduo_api.v1 import embedding_pb2 as pb
from arduo_api.v1 import embedding_pb2_grpc
from tests.contract.common import OWLS, UNITS, assert_standard, failure, last_span

PROCESS = "embedding"


@pytest.fixture
def embedding(channel):
    return embedding_pb2_grpc.EmbeddingServiceStub(channel)


def vectors(embedding, *items, **options):
    replies = embedding.Embed(pb.EmbedRequest(items=items, **options))
    return np.concatenate([from_tensor(reply.vectors) for reply in replies])


def test_info_names_the_encoder_that_answers(channel, embedding):
    info = embedding.Info(pb.EmbeddingServiceInfoRequest())
    assert_standard(channel, "EmbeddingService", info)
    for key in ("", info.encoders[0].ref.fingerprint):
        (empty,) = embedding.Embed(pb.EmbedRequest(encoder=key))
        assert empty.encoder == info.encoders[0].ref
        assert empty.precision and empty.vectors.shape[0] == 0
    absent = embedding.Embed(pb.EmbedRequest(encoder="../absent"))
    assert failure(absent) == (grpc.StatusCode.NOT_FOUND, "MODEL_NOT_FOUND")


def test_a_bad_text_fails_alone_and_changes_no_other(embedding):
    together = vectors(embedding, {"text": "ZX-9000 !!! " * 40}, {"text": " "}, {"text": OWLS})
    assert np.isnan(together[1]).all()
    np.testing.assert_allclose(together[2:], vectors(embedding, {"text": OWLS}), atol=1e-5)


def test_spans_count_the_callers_unit(embedding):
    first, *others = (
        vectors(
            embedding,
            {"text": OWLS, "spans": [last_span(u)]},
            pooling=pb.POOLING_SPAN,
            offset_unit=u,
        )
        for u in UNITS
    )
    assert np.isfinite(first).all()
    np.testing.assert_allclose(others, [first, first], atol=1e-5)


def test_large_replies_come_in_pieces_that_a_default_client_accepts(embedding):
    item = {"text": "owls " * 100, "spans": [{"start": n, "end": n + 4} for n in range(0, 500, 5)]}
    found = vectors(embedding, *[item] * 60, pooling=pb.POOLING_SPAN, all_layers=True)
    assert len(found) == 6000 and found.nbytes > 4 << 20
