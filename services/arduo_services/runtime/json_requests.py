"""Reads a request from protobuf's JSON, and says plainly what is wrong with a bad one."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_services.runtime.requests import check_items

MAX_JSON_VALUES = 5_000_000
"""Each becomes a Python object, which may be thirty times the size of its JSON."""


def parse_request(content: bytes, request_type: type[Message]) -> Message:
    value = _loaded(content)
    cause = ""
    if isinstance(value, dict):
        if isinstance(value.get("inputs"), list):
            check_items(value["inputs"])  # the handler would too, but after seconds of parsing
        try:
            return json_format.ParseDict(value, request_type())
        except Exception as error:  # not only ParseError: protobuf lets many kinds through
            cause = str(error)
    mistakes = _mistakes(request_type.DESCRIPTOR, value, request_type.__name__)
    raise ArduoError(Reason.BAD_REQUEST, next(mistakes, cause))


def _loaded(content: bytes) -> Any:
    # Only a long body can pass the limit. Commas in its texts count too, but those are few.
    if len(content) > MAX_JSON_VALUES and sum(map(content.count, b",[{")) > MAX_JSON_VALUES:
        cause = f"the body has over {MAX_JSON_VALUES:,} commas and brackets; send it in parts"
        raise ArduoError(Reason.TOO_LARGE, cause)
    try:
        return json.loads(content, object_pairs_hook=_object)
    except UnicodeDecodeError as error:
        cause = f"the body is not UTF-8, at byte {error.start:,}"
    except RecursionError:
        cause = "the body is nested too deeply"
    except ValueError as error:
        cause = f"the body is not JSON: {error}" if content else "the body is empty; send JSON"
    raise ArduoError(Reason.BAD_REQUEST, cause)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuses a repeated key, since one of its values would be lost."""
    members = dict(pairs)
    if len(members) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ArduoError(Reason.BAD_REQUEST, f"an object has the key {quoted(key)} twice")
    return members


def _mistakes(message: Any, value: Any, path: str) -> Iterator[str]:
    """The usual ones, for which protobuf's own words are obscure."""
    names = ", ".join(field.json_name for field in message.fields)
    if not isinstance(value, dict):
        yield f"{path} must be an object, whose fields may be {names}"
        return
    for key, member in value.items():
        field = _field_named(message, key)
        if field is None:
            yield f"{path} has no field {quoted(key)}; its fields are {names}"
        elif member is None:
            continue
        elif not field.is_repeated:
            yield from _value_mistakes(field, member, f"{path}.{key}")
        elif isinstance(member, list):
            for index, item in enumerate(member):
                yield from _value_mistakes(field, item, f"{path}.{key}[{index}]")
        else:
            yield f"{path}.{key} must be a list"


def _value_mistakes(field: Any, value: Any, path: str) -> Iterator[str]:
    if field.message_type:
        yield from _mistakes(field.message_type, value, path)
    elif field.enum_type:
        names = [choice.name for choice in field.enum_type.values]
        if not isinstance(value, int) and value not in names:
            yield f"{path} cannot be {quoted(value)}; it is one of {', '.join(names)}"
    elif field.type == FieldDescriptor.TYPE_STRING and not isinstance(value, str):
        yield f"{path} must be a string"


def _field_named(message: Any, key: str) -> Any:
    return next((field for field in message.fields if key in (field.json_name, field.name)), None)
