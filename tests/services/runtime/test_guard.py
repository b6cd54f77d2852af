"""Silent, large, tokenless and malformed calls, against servers on loopback."""

import math
import socket
import threading
from contextlib import ExitStack, suppress

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from arduo_api import interfaces
from arduo_api.security import Security
from arduo_api.v1 import parser_pb2, parser_pb2_grpc
from arduo_services.runtime import arrivals, capacity, guard
from arduo_services.runtime.listening import Listening
from arduo_services.runtime.server import Server
from benchmarks.processes import server
from tests.contract.common import failure
from tests.helpers import soon

PARSE = "/arduo_api.v1.ParserService/Parse"
EMBED = "/arduo_api.v1.EmbeddingService/Embed"
HEALTH = "/grpc.health.v1.Health/Check"
REFLECTION = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
TOKEN = [("authorization", "Bearer open-sesame")]
OVERLOADED = grpc.StatusCode.RESOURCE_EXHAUSTED, "OVERLOADED"
MIB = 1 << 20


class Holding:
    """A parser that answers at once, and ends a call about "hold" only when its caller leaves."""

    def parse(self, request, call):
        yield parser_pb2.ParseResponse()
        if request.language == "hold":
            left = threading.Event()
            with call.stopping(left.set):
                left.wait(60)


class Site(ExitStack):
    def __init__(self):
        super().__init__()
        listening = Listening(security=Security(token="open-sesame"), max_calls=4, health_port=0)
        self.server = Server({interfaces.PARSER: Holding()}, listening)
        self.callback(self.server.stop, 0)
        self.server.watch({})
        self.channel = self.enter_context(grpc.insecure_channel(self.server.address))
        self.stub = parser_pb2_grpc.ParserServiceStub(self.channel)
        self.over = threading.Event()
        self.callback(self.over.set)

    def parse(self, size=1, language=""):
        request = parser_pb2.ParseRequest(texts=["a" * size], language=language)
        return self.stub.Parse(request, metadata=TOKEN, timeout=60)

    def silent(self, path, metadata=()):
        def nothing():
            self.over.wait()
            yield from ()

        return self.channel.stream_stream(path)(nothing(), metadata=metadata, timeout=60)

    def alive(self):
        request = health_pb2.HealthCheckRequest(service="liveness")
        reply = health_pb2_grpc.HealthStub(self.channel).Check(request, timeout=30)
        return reply.status == reply.SERVING


@pytest.fixture
def site():
    with Site() as opened:
        yield opened


@pytest.mark.parametrize("metadata", [(), [("authorization", "Bearer guess")]])
def test_the_token_is_checked_before_a_request_is_read(site, metadata):
    for call in [site.silent(PARSE, metadata) for _ in range(160)]:
        assert failure(call) == (grpc.StatusCode.UNAUTHENTICATED, "UNAUTHENTICATED")
    assert len(list(site.parse())) == 1


@pytest.mark.parametrize("path", [PARSE, HEALTH, REFLECTION])
def test_calls_that_never_send_lock_nobody_out(site, path):
    calls = [site.silent(path, TOKEN) for _ in range(160)]
    soon(lambda: sum(call.done() for call in calls) >= 160 - 132)
    assert len(list(site.parse())) == 1
    assert site.alive()
    assert failure(next(call for call in calls if call.done())) == OVERLOADED


def test_a_full_server_lets_in_no_more_calls_than_it_has_freed_slots(site, monkeypatch):
    monkeypatch.setattr(arrivals, "_IDLE_SECONDS", 600)  # so a silent call stays on its way
    monkeypatch.setattr(guard, "_OVERLOAD_SECONDS", 600)
    inside = site.server._guard
    held = [site.parse(language="hold") for _ in range(4)]
    for call in held:
        next(call)
    held[0].cancel()
    soon(lambda: inside.capacity.calls.used == 3)
    on_its_way = site.silent(PARSE, TOKEN)
    soon(lambda: inside.arrivals.calls_on_their_way() == 1)
    assert failure(site.silent(PARSE, TOKEN)) == OVERLOADED
    on_its_way.cancel()
    soon(lambda: inside.arrivals.calls_on_their_way() == 0)
    assert len(list(site.parse())) == 1


@pytest.mark.parametrize("path", [PARSE, HEALTH, REFLECTION])
def test_a_call_that_never_sends_is_timed_out(site, monkeypatch, path):
    monkeypatch.setattr(arrivals, "FIRST_REQUEST_SECONDS", 0.05)
    call = site.silent(path, TOKEN)
    assert failure(call) == (grpc.StatusCode.DEADLINE_EXCEEDED, "DEADLINE_EXCEEDED")
    assert "no whole request came" in call.details()


def test_the_bytes_of_running_calls_are_counted_and_given_back(monkeypatch):
    monkeypatch.setattr(capacity, "MAX_HELD_BYTES", 5 * MIB)
    with Site() as site:
        held = [site.parse(2 * MIB, "hold") for _ in range(2)]
        for call in held:
            next(call)
        assert failure(site.parse(2 * MIB)) == OVERLOADED
        assert len(list(site.parse())) == 1
        held[0].cancel()
        soon(lambda: site.server._guard.capacity.bytes.used < 3 * MIB)
        assert len(list(site.parse(2 * MIB))) == 1


def stalling_relay(stack, address, limit):
    """A port that passes a connection on to `address`, but only the first `limit` bytes sent."""
    listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))

    def copy(source, target, left):
        with suppress(OSError):
            while left > 0 and (block := source.recv(MIB)):
                target.sendall(block)
                left -= len(block)

    def relay():
        caller = stack.enter_context(listener.accept()[0])
        host, port = address.split(":")
        server = stack.enter_context(socket.create_connection((host, int(port))))
        threading.Thread(target=copy, args=(server, caller, math.inf), daemon=True).start()
        copy(caller, server, limit)

    threading.Thread(target=relay, daemon=True).start()
    return f"127.0.0.1:{listener.getsockname()[1]}"


def test_requests_that_are_still_arriving_are_counted_too():
    """Four callers send 90 MiB each of a larger request, and then stall."""
    request = parser_pb2.ParseRequest(texts=["a" * (100 * MIB)]).SerializeToString()
    with server("embedding") as process, ExitStack() as stack:
        calls = []
        for _ in range(4):
            address = stalling_relay(stack, process.address, 90 * MIB)
            channel = stack.enter_context(grpc.insecure_channel(address))
            calls.append(channel.unary_stream(EMBED)(request, timeout=60))
        soon(lambda: sum(call.done() for call in calls) >= 2, 25)
        refused = next(call for call in calls if call.done())
        assert failure(refused) == OVERLOADED
        assert "max_concurrent_bytes" in refused.details()


def test_a_malformed_request_is_named(site):
    not_utf8 = b"\x0a\x01\xff"
    call = site.channel.unary_stream(PARSE)(not_utf8, metadata=TOKEN)
    assert failure(call) == (grpc.StatusCode.INVALID_ARGUMENT, "BAD_REQUEST")
    assert "not UTF-8" in call.details()
    call = site.channel.stream_stream(PARSE)(iter(()), metadata=TOKEN)
    assert failure(call) == (grpc.StatusCode.INVALID_ARGUMENT, "BAD_REQUEST")


def test_health_can_be_watched_and_takes_only_small_requests(site):
    health = health_pb2_grpc.HealthStub(site.channel)
    watching = health.Watch(health_pb2.HealthCheckRequest())
    assert next(watching).status == health_pb2.HealthCheckResponse.SERVING
    for service, code in (("a", "NOT_FOUND"), ("a" * MIB, "INVALID_ARGUMENT")):
        assert (
            health.Check.future(health_pb2.HealthCheckRequest(service=service)).code().name == code
        )
    site.server._health.stop()
    assert next(watching).status == health_pb2.HealthCheckResponse.NOT_SERVING
