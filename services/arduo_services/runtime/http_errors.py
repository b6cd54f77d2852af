"""`ArduoError` as an HTTP status with a JSON body."""

import json

from aiohttp import web

from arduo_api.errors import ArduoError, Reason

_LONGEST_MESSAGE = 500
_STATUSES = {  # as google/rpc/code.proto maps them
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "RESOURCE_EXHAUSTED": 429,
    "CANCELLED": 499,
    "INTERNAL": 500,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 408,  # the only deadline over HTTP is the one for sending a request
}
_HEADERS = {
    Reason.UNAUTHENTICATED: {"WWW-Authenticate": "Bearer"},
    Reason.OVERLOADED: {"Retry-After": "1"},
    Reason.UNAVAILABLE: {"Retry-After": "1"},
}


def error_response(error: ArduoError, status: int | None = None) -> web.Response:
    if status is None:
        status = 413 if error.reason is Reason.TOO_LARGE else _STATUSES[error.reason.status]
    message = " ".join(error.message[:_LONGEST_MESSAGE].split())
    body = json.dumps({"error": {"reason": error.reason.name, "message": message}}) + "\n"
    return web.json_response(text=body, status=status, headers=_HEADERS.get(error.reason))
