"""What every handler checks in a request, and reports in `Info`."""

from collections.abc import Sized

from google.protobuf.message import Message

from arduo_api import __version__, limits
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.languages import language_code
from arduo_api.v1.common_pb2 import ServiceInfo


def service_info(device: str = "cpu", **own_limits: int) -> ServiceInfo:
    common = {
        "max_request_bytes": limits.MAX_REQUEST_BYTES,
        "max_request_items": limits.MAX_REQUEST_ITEMS,
        "max_text_characters": limits.MAX_TEXT_CHARACTERS,
        "max_stream_bytes": limits.MAX_STREAM_BYTES,
    }
    return ServiceInfo(version=__version__, device=device, limits=common | own_limits)


def check_items(items: Sized) -> None:
    if len(items) > limits.MAX_REQUEST_ITEMS:
        raise ArduoError(
            Reason.TOO_LARGE,
            f"the request has {len(items):,} items; the limit is {limits.MAX_REQUEST_ITEMS:,}",
        )


def check_request(request: Message, items: Sized = ()) -> None:
    """Refuses too many items, and an enum value from a later contract, which would be misread."""
    check_items(items)
    for field, value in request.ListFields():
        if field.enum_type:
            for number in value if field.is_repeated else [value]:
                if number not in field.enum_type.values_by_number:
                    raise ArduoError(Reason.BAD_REQUEST, f"{field.name} cannot be {number}")


def check_parser_language(asked: str, served: str) -> None:
    if language_code(asked) not in ("", language_code(served)):
        raise ArduoError(
            Reason.UNSUPPORTED_LANGUAGE,
            f"the parser reads {served!r}, not {quoted(asked)}; "
            "for other languages use --parser stanza, a parser's folder, or --parser none",
        )
