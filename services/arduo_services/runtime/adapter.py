"""The one adapter between gRPC and the handlers: errors, deadlines, cancellation and refusals."""

import re
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from arduo_api.call import REQUEST_ID, Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.interfaces import method_name, streaming
from arduo_api.status import to_status
from arduo_services.runtime.admission import Admission, within_limit
from arduo_services.runtime.observing import Observer

_NO_DEADLINE = 1e8  # gRPC reports the lack of a deadline as a huge number of seconds
_IDS = re.compile(r"[\w.:,-]{1,4096}", re.ASCII)


class _AtOnce(ThreadPoolExecutor):
    """Runs on gRPC's own thread, which suits only what never waits."""

    def submit(self, run: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        (done := Future[Any]()).set_result(run(*arguments, **options))
        return done


class Adapter(grpc.GenericRpcHandler):
    def __init__(
        self,
        handlers: Mapping[ServiceDescriptor, object],
        admission: Admission,
        observer: Observer,
    ) -> None:
        self._admission, self._observer = admission, observer
        self._refusal = cache(self._refusing)
        self._methods = {
            f"/{service.full_name}/{method.name}": (method, self._rpc(method, handler))
            for service, handler in handlers.items()
            for method in service.methods
        }

    def service(self, details: grpc.HandlerCallDetails) -> Any:
        """A call that finds the server full costs it no thread, and its request is never read."""
        if details.method not in self._methods:
            return None
        method, rpc = self._methods[details.method]
        if not (overload := self._admission.overload(method)):
            return rpc
        self._observer.refused(method)
        return self._refusal(overload.message)

    def _refusing(self, cause: str) -> Any:
        """As little work as can be, since most calls to an overloaded server come here."""
        status = to_status(ArduoError(Reason.OVERLOADED, cause))

        def refuse(_: Any, context: grpc.ServicerContext) -> Any:
            context.abort_with_status(status)

        vars(refuse)["experimental_thread_pool"] = _AtOnce()
        return grpc.stream_stream_rpc_method_handler(refuse)

    @contextmanager
    def _serving(self, method: MethodDescriptor, context: grpc.ServicerContext) -> Iterator[Call]:
        said = {key: str(value) for key, value in context.invocation_metadata()}
        remaining, known = context.time_remaining(), _IDS.fullmatch(said.get(REQUEST_ID, ""))
        call = Call(remaining if remaining < _NO_DEADLINE else None, known[0] if known else "")
        context.set_trailing_metadata(trailer := ((REQUEST_ID, call.request_id),))
        if not context.add_callback(call.cancel):
            call.cancel()
        try:
            with self._observer.observed(method, call):
                self._admission.authenticate(said.get("authorization", ""))
                yield call
        except ArduoError as error:
            status = to_status(error)
            context.set_trailing_metadata((*status.trailing_metadata, *trailer))
            context.abort(status.code, status.details or "")

    def _rpc(self, method: MethodDescriptor, handler: object) -> Any:
        name = method_name(method)

        def responses(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            size = 0 if method.client_streaming else request.ByteSize()
            with self._serving(method, context) as call, self._admission.admitted(method, size):
                try:
                    given = within_limit(request) if method.client_streaming else request
                    result = getattr(handler, name)(given, call)
                    if method.name == "Info":
                        result = type(result).FromString(result.SerializeToString())
                        result.service.limits.update(self._admission.limits)
                    yield from result if method.server_streaming else [result]
                except grpc.RpcError:
                    raise ArduoError(Reason.CANCELLED, "the caller left mid-stream") from None

        def response(request: Any, context: grpc.ServicerContext) -> Any:
            (only,) = responses(request, context)
            return only

        return getattr(grpc, f"{streaming(method)}_rpc_method_handler")(
            responses if method.server_streaming else response,
            request_deserializer=GetMessageClass(method.input_type).FromString,
            response_serializer=GetMessageClass(method.output_type).SerializeToString,
        )
