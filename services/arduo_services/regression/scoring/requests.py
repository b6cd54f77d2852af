"""The scoring that another call needs, with that call's options."""

from collections.abc import Iterable, Sequence

from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import Level


def score_request(
    options: pb.ScoreRequest, inputs: Iterable[pb.ScoreInput], levels: Sequence[Level.ValueType]
) -> pb.ScoreRequest:
    request = pb.ScoreRequest()
    request.CopyFrom(options)
    del request.inputs[:]
    request.inputs.extend(inputs)
    request.levels[:] = levels
    request.findings = request.suggestions = False
    return request
