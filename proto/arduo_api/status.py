"""`ArduoError` to and from a gRPC status with `ErrorInfo`."""

from typing import cast

import grpc
from google.protobuf.any_pb2 import Any
from google.rpc.error_details_pb2 import ErrorInfo
from google.rpc.status_pb2 import Status
from grpc_status import rpc_status

from arduo_api.errors import ArduoError, Reason

_DOMAIN = "arduo"
_LONGEST_MESSAGE = 500  # a status travels in headers, which are small
_ABOUT_THE_SERVER = (Reason.UNAUTHENTICATED, Reason.OVERLOADED)
_TRANSPORT = {
    grpc.StatusCode.UNAVAILABLE: (Reason.UNAVAILABLE, "cannot be reached"),
    grpc.StatusCode.UNIMPLEMENTED: (Reason.NOT_SERVED, "is not served there"),
    grpc.StatusCode.DEADLINE_EXCEEDED: (Reason.DEADLINE_EXCEEDED, "did not answer in time"),
    grpc.StatusCode.CANCELLED: (Reason.CANCELLED, "had its call cancelled"),
    grpc.StatusCode.RESOURCE_EXHAUSTED: (Reason.OVERLOADED, "refused the call"),
}


def to_status(error: ArduoError) -> grpc.Status:
    detail = Any()
    detail.Pack(ErrorInfo(reason=error.reason.name, domain=_DOMAIN))
    code = grpc.StatusCode[error.reason.status].value[0]
    message = error.message[:_LONGEST_MESSAGE]
    status = Status(code=code, message=message, details=[detail])
    return cast(grpc.Status, rpc_status.to_status(status))


def from_status(failure: grpc.RpcError, service: str) -> ArduoError:
    """`service` says who was called, for a failure that did not come from a handler."""
    call = cast(grpc.Call, failure)
    status = rpc_status.from_call(call)
    info = ErrorInfo()
    for detail in status.details if status else ():
        if detail.Unpack(info) and info.domain == _DOMAIN and info.reason in Reason.__members__:
            reason = Reason[info.reason]
            if reason in _ABOUT_THE_SERVER:
                return ArduoError(reason, f"{service}: {call.details()}")
            return ArduoError(reason, call.details())
    reason, what = _TRANSPORT.get(call.code(), (Reason.INTERNAL, "failed"))
    return ArduoError(reason, f"{service} {what}: {' '.join((call.details() or '').split())}")
