import pytest

from arduo_api.v1 import probing_pb2 as pb
from arduo_api.v1 import probing_pb2_grpc
from tests.contract.common import INVALID, assert_standard, failure

PROCESS = "regression"


@pytest.fixture
def probing(channel):
    return probing_pb2_grpc.ProbingServiceStub(channel)


def test_info(channel, probing):
    assert_standard(channel, "ProbingService", probing.Info(pb.ProbingServiceInfoRequest()))
    assert failure(probing.Probe(pb.ProbeRequest())) == (INVALID, "BAD_REQUEST")


def test_length_correlates_with_itself(probing):
    examples = [{"text": "owls and " * n + "wrens", "values": [-n]} for n in range(12)]
    request = pb.CorrelateRequest(
        data={"labels": ["y"], "examples": examples}, features={"blocks": ["length"]}
    )
    (row,) = (row for reply in probing.Correlate(request) for row in reply.rows)
    assert (row.feature, row.examples, row.rho) == ("n_tokens", 12, pytest.approx(-1))
    del request.data.examples[5:]
    assert failure(probing.Correlate(request)) == (INVALID, "BAD_LABELS")
