"""Writes responses as protobuf's JSON, several times faster than protobuf's own `json_format`.

Unlike that, it writes a number that is 0, as the format allows: `start` and `input` are often 0,
and a caller without the contracts would find them missing.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import orjson
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import Message

from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import PIECE_BYTES

MAX_REPLY_BYTES = 4 << 30

NUMBER_TYPES = {
    FieldDescriptor.TYPE_DOUBLE: "number",
    FieldDescriptor.TYPE_FLOAT: "number",
    FieldDescriptor.TYPE_INT32: "integer",
    FieldDescriptor.TYPE_UINT32: "integer",
}
PLAIN_TYPES = NUMBER_TYPES | {
    FieldDescriptor.TYPE_BOOL: "boolean",
    FieldDescriptor.TYPE_STRING: "string",
}
"""JSON's name for each type whose values need no conversion."""

Convert = Callable[[Any], Any]


class JsonReply:
    """The responses of one call as one object: lists are joined, and other fields keep their last.

    Each response may add to every list, so none can be sent before the end. A long list waits in a
    temporary file that has no name.
    """

    def __init__(self) -> None:
        self._others: dict[str, Any] = {}
        self._lists: dict[str, IO[bytes]] = {}
        self._size = 0

    def add(self, response: Message) -> None:
        for name, value in converter(response.DESCRIPTOR)(response).items():
            if isinstance(value, list):
                self._extend(name, orjson.dumps(value)[1:-1])
            else:
                self._others[name] = value

    def pieces(self) -> Iterator[bytes]:
        """The JSON. Each piece but the last has `PIECE_BYTES` or more."""
        piece = orjson.dumps(self._others)[:-1]
        separator = b"," if self._others else b""
        for name, items in self._lists.items():
            piece += b'%s"%s":[' % (separator, name.encode())
            separator = b","
            items.seek(0)
            while part := items.read(PIECE_BYTES):
                if len(piece) >= PIECE_BYTES:
                    yield piece
                    piece = b""
                piece += part
            piece += b"]"
        yield piece + b"}\n"

    def close(self) -> None:
        for items in self._lists.values():
            items.close()

    def _extend(self, name: str, items: bytes) -> None:
        self._size += len(items)
        if self._size > MAX_REPLY_BYTES:
            cause = f"the reply passes {MAX_REPLY_BYTES >> 30} GiB; send the request in parts"
            raise ArduoError(Reason.TOO_LARGE, cause)
        if name in self._lists:
            self._lists[name].write(b",")
        else:
            self._lists[name] = SpooledTemporaryFile(PIECE_BYTES)  # noqa: SIM115 (see `close`)
        self._lists[name].write(items)


@cache
def converter(message: Descriptor) -> Callable[[Message], dict[str, Any]]:
    """Makes plain values of a message. What depends only on its type is worked out here, once."""
    fields: list[Any] = list(message.fields)
    plans = {field: (field.json_name, _field_converter(field)) for field in fields}
    zeros = {
        field.json_name: 0
        for field in fields
        if field.type in NUMBER_TYPES and not (field.has_presence or field.is_repeated)
    }

    def convert(content: Message) -> dict[str, Any]:
        members = zeros.copy()
        for field, value in content.ListFields():
            name, convert_value = plans[field]
            members[name] = value if convert_value is None else convert_value(value)
        return members

    return convert


def _field_converter(field: Any) -> Convert | None:
    convert: Convert
    if field.type in PLAIN_TYPES:
        return list if field.is_repeated else None
    if field.enum_type:
        convert = {choice.number: choice.name for choice in field.enum_type.values}.get
    elif field.message_type and not field.message_type.GetOptions().map_entry:
        convert = converter(field.message_type)
    else:
        raise NotImplementedError(f"{field.full_name} has a type that no reply has had")
    return partial(_convert_each, convert) if field.is_repeated else convert


def _convert_each(convert: Convert, values: Any) -> list[Any]:
    return list(map(convert, values[:]))  # a slice is quicker than protobuf's iteration
