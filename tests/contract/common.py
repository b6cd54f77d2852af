import grpc
import pytest
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from grpc_status import rpc_status

from arduo_api.v1 import common_pb2, tree_pb2

OWLS = "\U0001f989 naïve owls ruminate"
UNITS = {
    common_pb2.OFFSET_UNIT_CODE_POINT: ([0, 2, 8, 13], [1, 7, 12, 21]),
    common_pb2.OFFSET_UNIT_UTF16: ([0, 3, 9, 14], [2, 8, 13, 22]),
    common_pb2.OFFSET_UNIT_UTF8: ([0, 5, 12, 17], [4, 11, 16, 25]),
}
"""The starts and the ends of its words."""
INVALID = grpc.StatusCode.INVALID_ARGUMENT


def last_span(unit):
    return {"start": UNITS[unit][0][-1], "end": UNITS[unit][1][-1]}


def owls_tree(unit=common_pb2.OFFSET_UNIT_CODE_POINT, **changed):
    starts, ends = UNITS[unit]
    columns = {
        "forms": OWLS.split(),
        "lemmas": OWLS.split(),
        "upos": ["SYM", "ADJ", "NOUN", "VERB"],
    }
    columns |= {"xpos": ["_"] * 4, "feats": ["_"] * 4, "heads": [4, 3, 4, 0], "starts": starts}
    columns |= {"deprels": ["discourse", "amod", "nsubj", "root"], "ends": ends}
    return tree_pb2.Sentence(text=OWLS, end=ends[-1], **columns | changed)


def failure(responses):
    """A failed call's code and reason."""
    with pytest.raises(grpc.RpcError) as caught:
        list(responses)
    info = ErrorInfo()
    assert rpc_status.from_call(caught.value).details[0].Unpack(info)
    return caught.value.code(), info.reason


def assert_standard(channel, service, info):
    """What every service has: health, reflection, and its version and limits."""
    name = f"arduo_api.v1.{service}"
    reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=name))
    assert reply.status == reply.SERVING
    reflected = ProtoReflectionDescriptorDatabase(channel)
    assert name in reflected.get_services()
    assert service in [found.name for found in reflected.FindFileContainingSymbol(name).service]
    assert info.service.version and info.service.device
    assert info.service.limits["max_request_bytes"] and info.service.limits["max_request_items"]
