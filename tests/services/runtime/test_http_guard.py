"""Silent, large, tokenless and departing HTTP callers, against servers on loopback."""

import json
import logging
import socket
import threading
import tracemalloc
from contextlib import ExitStack
from http.client import HTTPResponse

import grpc
import pytest

from arduo_api import interfaces
from arduo_api.errors import ArduoError, Reason
from arduo_api.security import Security
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.regression_pb2_grpc import RegressionServiceStub
from arduo_services.runtime import arrivals, capacity, http_adapter, json_replies
from arduo_services.runtime.listening import Listening
from arduo_services.runtime.server import Server
from tests.contract.common import failure
from tests.helpers import fetch, soon

TOKEN = {"Authorization": "Bearer open-sesame"}
MIB = 1 << 20


class Scripted:
    """A scorer that does what the request's `language` says."""

    def __init__(self):
        self.released = threading.Event()

    def score(self, request, call):
        yield pb.ScoreResponse(header={"reader": "B2"})
        while request.language == "hold" and not self.released.wait(0.02):
            call.check()
        if request.language == "fail":
            raise ArduoError(Reason.UNAVAILABLE, "the parser left")
        for number in range(400 if request.language == "long" else 0):
            row = {"input": number, "reasons": "a" * 50_000}
            yield pb.ScoreResponse(words=[row], sentences=[row], finished_inputs=number)


class Site(ExitStack):
    def __init__(self):
        super().__init__()
        self.scorer = Scripted()
        listening = Listening(security=Security(token="open-sesame"), max_calls=2, http_port=0)
        self.server = Server({interfaces.REGRESSION: self.scorer}, listening)
        self.callback(self.server.stop, 0)
        self.address, self.guard = self.server.http_address, self.server._guard

    def score(self, language="", headers=TOKEN, size=0):
        return fetch(
            self.address, "/v1/score", {"language": language, "reader": "a" * size}, headers
        )

    def connect(self):
        host, port = self.address.split(":")
        return self.enter_context(socket.create_connection((host, int(port)), 30))

    def begin(self, body=b"", headers=TOKEN):
        """Sends a call, or its start, and does not wait for the reply."""
        headers = {"Host": self.address, **headers}
        if "Transfer-Encoding" not in headers:
            headers.setdefault("Content-Length", len(body) or 100)
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        connection = self.connect()
        connection.sendall(f"POST /v1/score HTTP/1.1\r\n{lines}\r\n".encode() + body)
        return connection

    def hold(self, size=0):
        running = self.guard.capacity.calls.used
        connection = self.begin(json.dumps({"language": "hold", "reader": "a" * size}).encode())
        soon(lambda: self.guard.capacity.calls.used > running)
        return connection

    def counted(self, code):
        labels = {"service": "RegressionService", "method": "Score", "code": code}
        return self.guard.metrics.registry.get_sample_value("arduo_calls_total", labels)


def reply_on(connection):
    reply = HTTPResponse(connection)
    reply.begin()
    return reply


def refusal_on(connection):
    with reply_on(connection) as reply:
        return reply.status, json.load(reply)["error"]["reason"]


@pytest.fixture
def site():
    with Site() as opened:
        yield opened


@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer é"}, {"Expect": "100-continue"}])
def test_the_token_is_checked_before_a_body_is_read_or_asked_for(site, headers):
    assert site.begin(headers=headers).recv(12) == b"HTTP/1.1 401"
    assert site.counted("UNAUTHENTICATED") == 1


def test_a_caller_with_the_token_is_asked_for_its_body(site):
    connection = site.begin(headers={**TOKEN, "Expect": "100-continue"})
    assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    connection.sendall(b"{}".ljust(100))
    assert connection.recv(12) == b"HTTP/1.1 200"


def test_both_transports_share_the_slots_and_a_caller_who_leaves_frees_its_own(site):
    held = [site.hold(), site.hold()]
    refused = site.score()
    assert (refused.status, refused.reason) == (429, "OVERLOADED")
    assert refused.headers["Retry-After"] == "1"
    with grpc.insecure_channel(site.server.address) as channel:
        metadata = [("authorization", TOKEN["Authorization"])]
        call = RegressionServiceStub(channel).Score(pb.ScoreRequest(), metadata=metadata)
        assert failure(call) == (grpc.StatusCode.RESOURCE_EXHAUSTED, "OVERLOADED")
    held[0].close()
    soon(lambda: site.counted("CANCELLED") == 1)
    assert [site.score().status for _ in range(20)] == [200] * 20


def test_bytes_are_counted_and_given_back(monkeypatch):
    monkeypatch.setattr(capacity, "MAX_HELD_BYTES", 3 * MIB)
    with Site() as site:
        held = site.hold(2 * MIB)
        assert "max_concurrent_bytes" in site.score(size=2 * MIB).json["error"]["message"]
        held.close()
        soon(lambda: site.guard.capacity.bytes.used == 0)
        assert site.score(size=MIB).status == 200


def test_a_body_over_the_limit_is_refused_whether_or_not_it_says_its_size(site, monkeypatch):
    announced = site.begin(headers={**TOKEN, "Content-Length": 129 * MIB})
    assert refusal_on(announced) == (413, "TOO_LARGE")
    monkeypatch.setattr(http_adapter, "MAX_REQUEST_BYTES", 10)
    endless = site.begin(b"10\r\n" + b" " * 16, {**TOKEN, "Transfer-Encoding": "chunked"})
    assert refusal_on(endless) == (413, "TOO_LARGE")
    assert site.score(headers={**TOKEN, "Content-Encoding": "gzip"}).status == 400


def test_silent_callers_are_timed_out(monkeypatch):
    monkeypatch.setattr(arrivals, "FIRST_REQUEST_SECONDS", 0.5)
    with Site() as site:
        no_body, no_headers, half_headers = site.begin(), site.connect(), site.connect()
        half_headers.sendall(b"POST /v1/score HTTP/1.1\r\n")
        assert refusal_on(no_body) == (408, "DEADLINE_EXCEEDED")
        assert no_headers.recv(1) == half_headers.recv(1) == b""


def test_callers_that_never_send_lock_nobody_out(site):
    for _ in range(140):
        site.begin()
    soon(lambda: site.counted("RESOURCE_EXHAUSTED") == 140 - site.guard.arrivals.max_waiting)
    assert site.score().status == 200


def test_a_long_reply_is_one_object_that_is_never_whole_in_memory(site, tmp_path):
    tracemalloc.start()
    try:
        connection = site.begin(b'{"language": "long"}')
        with reply_on(connection) as reply, (tmp_path / "reply").open("wb") as file:
            file.writelines(iter(lambda: reply.read(MIB), b""))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 20 * MIB < (tmp_path / "reply").stat().st_size
    merged = json.loads((tmp_path / "reply").read_bytes())
    assert (merged["header"], merged["finishedInputs"]) == ({"reader": "B2"}, 399)
    for rows in (merged["words"], merged["sentences"]):
        assert [row["input"] for row in rows] == list(range(400))


def test_a_caller_who_does_not_read_loses_its_slot(site, monkeypatch):
    monkeypatch.setattr(http_adapter, "SEND_SECONDS", 0.1)
    site.begin(b'{"language": "long"}')
    soon(lambda: site.counted("CANCELLED") == 1)
    assert site.guard.capacity.calls.used == 0


def test_a_failure_after_the_first_response_has_its_status(site, monkeypatch):
    assert site.score("fail").status == 503
    monkeypatch.setattr(json_replies, "MAX_REPLY_BYTES", MIB)
    assert site.score("long").status == 413


def test_a_request_id_is_logged_and_comes_back(site, caplog):
    with caplog.at_level(logging.INFO, "arduo.server"):
        reply = site.score(headers={**TOKEN, "X-Request-Id": "order-7"})
    assert reply.headers["X-Request-Id"] == "order-7"
    assert "order-7" in [record.fields.get("request_id") for record in caplog.records]


def test_health_and_stopping(site):
    assert fetch(site.address, "/health").status == 503
    site.server.watch({})
    assert fetch(site.address, "/health").json == {"status": "SERVING"}
    held = site.hold()
    threading.Timer(0.2, site.scorer.released.set).start()
    site.server.stop()
    assert held.recv(12) == b"HTTP/1.1 200"


def test_stopping_with_no_grace_ends_the_work(site):
    site.hold()
    site.server.stop(0)
    soon(lambda: site.counted("CANCELLED") == 1)
