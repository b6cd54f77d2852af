"""Sends gRPC calls at a fixed rate, as bare HTTP/2 frames.

gRPC's Python client falls seconds behind at a few thousand calls a second, and a benchmark would
then measure the client. This takes a few hundredths of a core. It reads no headers, so a refusal is
a call that ended with no response.
"""

import select
import socket
import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass

_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_DATA, _HEADERS, _RESET, _SETTINGS, _PING, _WINDOW_UPDATE = 0, 1, 3, 4, 6, 8
_END_STREAM = _ACK = 1
_END_HEADERS = 4
_FRAME_HEADER_BYTES = 9
_MESSAGE_HEADER = struct.Struct(">BI")


@dataclass
class SentCall:
    started: float
    ended: float = 0
    body: bytes = b""

    def responses(self) -> Iterator[bytes]:
        rest = self.body
        while rest:
            _, size = _MESSAGE_HEADER.unpack_from(rest)
            end = _MESSAGE_HEADER.size + size
            yield rest[_MESSAGE_HEADER.size : end]
            rest = rest[end:]


def flood(address: str, path: str, requests: list[bytes], rate: float) -> list[SentCall]:
    """One call for each request, `rate` a second, whether or not the earlier ones have ended."""
    host, _, port = address.rpartition(":")
    headers = _request_headers(address, path)
    calls: list[SentCall] = []
    open_calls: dict[int, SentCall] = {}
    received = bytearray()
    with socket.create_connection((host, int(port))) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        window = _frame(_WINDOW_UPDATE, 0, 0, (1 << 30).to_bytes(4))
        link.sendall(_PREFACE + _frame(_SETTINGS, 0, 0) + window)
        select.select([link], [], [])  # the server's own settings
        started = time.perf_counter()
        while len(calls) < len(requests) or open_calls:
            now, frames = time.perf_counter(), []
            for request in requests[len(calls) : int(rate * (now - started))]:
                stream = 2 * len(calls) + 1
                message = _MESSAGE_HEADER.pack(0, len(request)) + request
                frames.append(_frame(_HEADERS, _END_HEADERS, stream, headers))
                frames.append(_frame(_DATA, _END_STREAM, stream, message))
                open_calls[stream] = SentCall(now)
                calls.append(open_calls[stream])
            link.sendall(b"".join(frames))
            time.sleep(0.003)
            if select.select([link], [], [], 0)[0]:
                block = link.recv(1 << 20)
                assert block, "the server closed the connection"
                received += block
                _take_frames(received, link, open_calls)
    return calls


def _take_frames(received: bytearray, link: socket.socket, open_calls: dict[int, SentCall]) -> None:
    while len(received) >= _FRAME_HEADER_BYTES:
        end = _FRAME_HEADER_BYTES + int.from_bytes(received[:3])
        if len(received) < end:
            return
        kind, flags, stream = struct.unpack_from(">BBI", received, 3)
        payload = bytes(received[_FRAME_HEADER_BYTES:end])
        del received[:end]
        is_last = kind == _RESET or (kind == _HEADERS and flags & _END_STREAM)
        if kind == _SETTINGS and not flags & _ACK:
            link.sendall(_frame(_SETTINGS, _ACK, 0))
        elif kind == _PING and not flags & _ACK:
            link.sendall(_frame(_PING, _ACK, 0, payload))
        elif kind == _DATA:
            open_calls[stream].body += payload
        elif is_last and stream in open_calls:
            open_calls.pop(stream).ended = time.perf_counter()


def _frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream) + payload


def _request_headers(address: str, path: str) -> bytes:
    """In HPACK's plainest form, in which a name or a value has at most 126 bytes."""
    headers = {":method": "POST", ":scheme": "http", ":path": path, ":authority": address}
    headers |= {"content-type": "application/grpc", "te": "trailers"}
    encoded = (
        f"\0{chr(len(name))}{name}{chr(len(value))}{value}" for name, value in headers.items()
    )
    return "".join(encoded).encode()
