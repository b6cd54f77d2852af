"""The OpenAPI document, made from the contracts, with their comments as its descriptions."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from arduo_api import __version__
from arduo_api.errors import Reason
from arduo_services.runtime.json_replies import PLAIN_TYPES
from arduo_services.runtime.methods import Method

Schema = dict[str, Any]

_ABOUT = (
    "How hard each word and sentence of a text is to read. Bodies are the gRPC contracts' messages in "
    "protobuf's JSON. Where the RPC streams, the reply is its messages as one, with their lists joined."
)
_ERROR: Schema = {
    "type": "object",
    "properties": {
        "error": {
            "type": "object",
            "properties": {
                "reason": {"type": "string", "enum": list(Reason.__members__)},
                "message": {"type": "string"},
            },
        }
    },
}
_BLOCK = re.compile(r"(?:message|enum|service) (\w+) \{")
_MEMBER = re.compile(r"(\w+)(?: = \d|\()")


def openapi_document(methods: Mapping[str, Method], needs_token: bool) -> Schema:
    """`methods` are by path."""
    schemas = {"Error": _ERROR}
    paths = {path: {"post": _operation(method, schemas)} for path, method in methods.items()}
    status = _json({"type": "object", "properties": {"status": {"type": "string"}}})
    paths["/health"] = {
        "get": {
            "operationId": "health",
            "description": "Says whether the server can answer.",
            "security": [],
            "responses": {
                "200": {"description": "SERVING", **status},
                "503": {"description": "NOT_SERVING", **status},
            },
        }
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "Arduo", "version": __version__, "description": _ABOUT},
        "paths": paths,
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}] if needs_token else [],
    }


def _operation(method: Method, schemas: dict[str, Schema]) -> Schema:
    rpc = method.descriptor
    error = {"$ref": "#/components/schemas/Error"}
    return {
        "operationId": method.name.lower(),
        "description": _comment(rpc.containing_service, rpc.name),
        "requestBody": {"required": True, **_json(_reference(rpc.input_type, schemas))},
        "responses": {
            "200": {"description": "The result.", **_json(_reference(rpc.output_type, schemas))},
            "default": {"description": "Why the call failed.", **_json(error)},
        },
    }


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}


def _reference(message: Any, schemas: dict[str, Schema]) -> Schema:
    """Adds the message to `schemas`, with all that it holds."""
    if message.name not in schemas:
        schema = schemas[message.name] = {"type": "object", "description": _comment(message)}
        schema["properties"] = {field.json_name: _field(field, schemas) for field in message.fields}
    return {"$ref": f"#/components/schemas/{message.name}"}


def _field(field: Any, schemas: dict[str, Schema]) -> Schema:
    if field.message_type:
        schema = _reference(field.message_type, schemas)
    elif field.enum_type:
        schema = _enum_reference(field.enum_type, schemas)
    else:
        schema = {"type": PLAIN_TYPES[field.type]}
    if field.is_repeated:
        schema = {"type": "array", "items": schema}
    return schema | {"description": _comment(field.containing_type, field.name)}


def _enum_reference(enum: Any, schemas: dict[str, Schema]) -> Schema:
    names = [choice.name for choice in enum.values]
    lines = [_comment(enum), *(f"- `{name}`: {_comment(enum, name)}" for name in names)]
    schemas[enum.name] = {"type": "string", "enum": names, "description": "\n".join(lines)}
    return {"$ref": f"#/components/schemas/{enum.name}"}


def _comment(owner: Any, member: str = "") -> str:
    """Of a message, an enum or a service, or of one of its members."""
    return _comments(owner.file.name).get((owner.name, member), "")


@cache
def _comments(proto_file: str) -> dict[tuple[str, str], str]:
    """The stubs have no comments, but the package has the `.proto` files, as buf formats them."""
    package, _, path = proto_file.partition("/")
    comments: dict[tuple[str, str], str] = {}
    owner = ""
    above: list[str] = []
    for line in files(package).joinpath(path).read_text(encoding="utf-8").splitlines():
        if line.lstrip().startswith("//"):
            above.append(line.lstrip(" /"))
            continue
        block, member = _BLOCK.match(line), _MEMBER.search(line)
        if block:
            owner = block[1]
            comments[owner, ""] = " ".join(above)
        elif member:
            comments[owner, member[1]] = " ".join(above)
        above = []
    return comments
