"""The client's side of a call, against stock gRPC servers on loopback."""

import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest

import arduo
from arduo.cli.main import main
from arduo.wiring import Services, Setup
from arduo_api import remote
from arduo_api.call import Call
from arduo_api.v1 import parser_pb2, parser_pb2_grpc, profile_pb2, profile_pb2_grpc

FAR = "arduo.invalid:50051"


class Parser(parser_pb2_grpc.ParserServiceServicer):
    def __init__(self, work):
        self.work, self.calls = work, 0

    def Parse(self, request, context):
        self.calls += 1
        self.work(context)
        yield parser_pb2.ParseResponse()


class Recorder(grpc.ServerInterceptor):
    def __init__(self):
        self.methods = []

    def intercept_service(self, continuation, details):
        self.methods.append(details.method.rpartition("/")[2])
        return continuation(details)


@pytest.fixture
def stock():
    """Starts a server with gRPC's default settings. Gives services that use it, and its calls."""
    servers = []

    def start(add, servicer):
        recorder = Recorder()
        servers.append(server := grpc.server(ThreadPoolExecutor(4), interceptors=[recorder]))
        add(servicer, server)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        return Services(Setup(syntax=f"127.0.0.1:{port}")), recorder.methods

    yield start
    for server in servers:
        server.stop(0)


def parse(stock, parser):
    services, _ = stock(parser_pb2_grpc.add_ParserServiceServicer_to_server, parser)
    return list(services.parser.parse(parser_pb2.ParseRequest(), Call(60)))


def test_a_call_that_fails_at_once_is_tried_four_times(stock):
    parser = Parser(lambda context: context.abort(grpc.StatusCode.UNAVAILABLE, "starting"))
    with pytest.raises(arduo.ArduoError, match="starting"):
        parse(stock, parser)
    assert parser.calls == 4


def test_pings_are_rarer_than_a_stock_server_allows_and_a_dropped_call_is_sent_once(
    stock, monkeypatch
):
    assert remote.KEEPALIVE_SECONDS > 300
    monkeypatch.setattr(remote, "KEEPALIVE_SECONDS", 0.1)
    monkeypatch.setattr(remote, "RETRY_WITHIN_SECONDS", 0.1)

    def until_dropped(context):
        context.add_callback((dropped := threading.Event()).set)
        dropped.wait(60)

    parser = Parser(until_dropped)
    with pytest.raises(arduo.ArduoError, match=r"(?i)too.many.pings"):
        parse(stock, parser)
    assert parser.calls == 1


class Profiler(profile_pb2_grpc.ProfileServiceServicer):
    def Info(self, request, context):
        return profile_pb2.ProfileServiceInfoResponse()

    def Profile(self, requests, context):
        return (profile_pb2.ProfileResponse() for _ in requests)


@pytest.mark.parametrize(
    ("add", "servicer", "wanted"),
    [
        (parser_pb2_grpc.add_ParserServiceServicer_to_server, Parser(None), ["Info"]),
        (
            profile_pb2_grpc.add_ProfileServiceServicer_to_server,
            Profiler(),
            ["Info", "Profile", "Profile"],
        ),
    ],
)
def test_a_syntax_service_is_asked_once_whether_it_profiles(stock, add, servicer, wanted):
    services, methods = stock(add, servicer)
    for _ in range(2):
        list(services.profile.profile(iter([profile_pb2.ProfileRequest()]), Call()))
    assert methods == wanted


@pytest.fixture
def no_channels(monkeypatch):
    """Gives the addresses of the channels that would have been opened, and opens none."""
    addresses = []

    def refuse(address, *_):
        addresses.append(address)
        raise arduo.ArduoError(arduo.Reason.UNAVAILABLE, "no channel")

    monkeypatch.setattr(grpc, "insecure_channel", refuse)
    monkeypatch.setattr(grpc, "secure_channel", refuse)
    return addresses


@pytest.mark.parametrize("option", ["server", "syntax", "embedding"])
def test_text_does_not_leave_loopback_in_the_clear(no_channels, option, tmp_path, capsys):
    (path := tmp_path / "a.txt").write_text("Owls hunt.")
    with pytest.raises(arduo.ArduoError, match=f"text would go to {FAR} unencrypted"):
        arduo.score("Owls hunt.", **{option: FAR})
    for command in (["score", path], ["batch", path, "-o", tmp_path / "out"]):
        assert main([*map(str, command), f"--{option}", FAR]) == 1
        assert "or --insecure" in capsys.readouterr().err
    assert no_channels == []
    for choice in ("insecure", "tls"):
        with pytest.raises(arduo.ArduoError, match="no channel"):
            arduo.score("Owls hunt.", **{option: FAR, choice: True})
    assert no_channels == [FAR, FAR]


@pytest.mark.parametrize(
    "address", ["localhost.invalid:1", "127.0.0.1.invalid:1", "ipv4:192.0.2.1:1,127.0.0.1:1"]
)
def test_an_address_that_only_looks_local_is_refused(no_channels, address):
    with pytest.raises(arduo.ArduoError, match="unencrypted"):
        arduo.score("Owls hunt.", server=address)
