"""Which web sites may call a server, and by which names.

Any page that a user opens can send requests to their loopback. Its browser then names it in `Origin`
or, if the page has pointed its own name at loopback, in `Host`.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from aiohttp import web

from arduo_api.call import REQUEST_ID
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.security import is_loopback

PREFLIGHT_HEADERS = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": f"authorization, content-type, {REQUEST_ID}",
    "Access-Control-Max-Age": "600",
}

_HOST = re.compile(r"([\w.-]+|\[[0-9a-f:.]+\])(?::\d+)?", re.ASCII)
_ORIGIN = re.compile(rf"[a-z][a-z0-9+.-]*://{_HOST.pattern}", re.ASCII)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class Sites:
    def __init__(self, own_host: str, hosts: Sequence[str], origins: Sequence[str]) -> None:
        for host in hosts:
            if not _host_name(host):
                cause = f"--allow-host takes a name such as arduo.example.org, not {quoted(host)}"
                raise ArduoError(Reason.BAD_REQUEST, cause)
        self._hosts = {own_host.lower(), *map(_host_name, hosts)} - {""}
        self._origins = set(map(_as_browsers_write, origins))

    def check(self, request: web.Request) -> None:
        host = request.headers.get("Host", "localhost")  # an old health checker sends none
        if _host_name(host) not in self._hosts and not _names_loopback(host):
            cause = f"the host {quoted(host)} is not served; list it with --allow-host"
            raise ArduoError(Reason.FORBIDDEN, cause)
        origin = request.headers.get("Origin")
        if origin is None or origin in self._origins:
            return
        if origin != f"{request.scheme}://{host}":
            cause = f"pages of {quoted(origin)} may not call; list it with --allow-origin"
            raise ArduoError(Reason.FORBIDDEN, cause)

    def cors_headers(self, request: web.Request) -> dict[str, str]:
        origin = request.headers.get("Origin", "")
        if origin not in self._origins:
            return {}
        return {
            "Access-Control-Allow-Origin": origin,
            "Access-Control-Expose-Headers": f"retry-after, {REQUEST_ID}",
        }


def _host_name(host: str) -> str:
    """Without its port, which a proxy or a container may change. Empty if it is malformed."""
    match = _HOST.fullmatch(host.lower())
    return match[1].strip("[]") if match else ""


@lru_cache(64)
def _names_loopback(host: str) -> bool:
    return is_loopback(_host_name(host))


def _as_browsers_write(listed: str) -> str:
    origin = listed.lower().removesuffix("/")
    if not _ORIGIN.fullmatch(origin):
        cause = f"--allow-origin takes one such as https://app.example.org, not {quoted(listed)}"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    return origin.removesuffix(_DEFAULT_PORTS.get(origin.partition(":")[0], ""))
