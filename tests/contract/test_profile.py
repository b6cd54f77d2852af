from fnmatch import fnmatchcase

import numpy as np
import pytest

from arduo_api.tensors import from_tensor
from arduo_api.v1 import profile_pb2 as pb
from arduo_api.v1 import profile_pb2_grpc
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT
from tests.contract.common import assert_standard, owls_tree

PROCESS = "syntax"


@pytest.fixture
def profile(channel):
    return profile_pb2_grpc.ProfileServiceStub(channel)


def test_info_describes_every_column(channel, profile):
    info = profile.Info(pb.ProfileServiceInfoRequest())
    assert_standard(channel, "ProfileService", info)
    assert all(
        feature.meaning and feature.definition and feature.group for feature in info.features
    )
    (reply,) = profile.Profile(iter([pb.ProfileRequest(pieces=[{"sentences": [owls_tree()]}])]))
    assert all(any(fnmatchcase(column, f.name) for f in info.features) for column in reply.columns)


def test_a_document_is_profiled_across_requests_and_a_bad_one_fails_alone(profile):
    good, cycle = {"sentences": [owls_tree()]}, {"sentences": [owls_tree(heads=[2, 1, 1, 1])]}
    requests = [
        pb.ProfileRequest(options={"level": LEVEL_DOCUMENT}, pieces=[good | {"continues": True}]),
        pb.ProfileRequest(pieces=[good, cycle]),
    ]
    rows, reasons = [], {}
    for reply in profile.Profile(iter(requests)):  # rows may be split among replies in any way
        reasons |= {len(rows) + row: error.reason for row, error in reply.errors.items()}
        rows += [dict(zip(reply.columns, row, strict=True)) for row in from_tensor(reply.values)]
    whole, failed = rows
    assert whole["n_tokens"] == 8
    assert np.isnan(list(failed.values())).all()
    assert reasons == {1: "BAD_TREE"}
