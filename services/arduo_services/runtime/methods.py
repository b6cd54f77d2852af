"""The methods that a server offers, each with what the request guard must know of it."""

from collections.abc import Mapping
from typing import Any

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from arduo_api.call import Call
from arduo_api.interfaces import CHANGES_MODELS, LONG_JOBS, method_name

_OVER_HTTP = frozenset({"Score", "Check", "Compare", "Rank"})


class Method:
    def __init__(self, descriptor: MethodDescriptor, handler: object) -> None:
        self.descriptor = descriptor
        self.name: str = descriptor.name
        self.service: str = descriptor.containing_service.name
        self.path = f"/{descriptor.containing_service.full_name}/{self.name}"
        self.http_path = f"/v1/{self.name.lower()}" if self.name in _OVER_HTTP else None
        self.request_type = GetMessageClass(descriptor.input_type)
        self.streams_requests: bool = descriptor.client_streaming
        self.streams_responses: bool = descriptor.server_streaming
        self.is_info = self.name == "Info"
        self.is_long_job = self.name in LONG_JOBS
        self.is_training = self.name in (CHANGES_MODELS | LONG_JOBS) - {"Correlate"}
        """It is among those that `--allow-training` switches on."""
        self._handler = handler
        self._attribute = method_name(descriptor)

    def run(self, request: Any, call: Call) -> Any:
        return getattr(self._handler, self._attribute)(request, call)


def methods_of(handlers: Mapping[ServiceDescriptor, object]) -> list[Method]:
    return [
        Method(descriptor, handler)
        for service, handler in handlers.items()
        for descriptor in service.methods
    ]
