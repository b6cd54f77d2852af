"""Overload, health, restarts, logs and swapped services, on real processes."""

import json
import sys
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import arduo
from arduo.wiring import Services, Setup
from arduo_api.call import Call
from arduo_api.v1 import embedding_pb2_grpc, regression_pb2, regression_pb2_grpc
from benchmarks.processes import Served, free_port, server
from tests.contract.common import failure
from tests.helpers import ROOT, TEXTS, assert_same, judged, run, soon

LONG = regression_pb2.ScoreRequest(inputs=[{"text": "Owls hunt at dusk. " * 50_000}])
SHORT = regression_pb2.ScoreRequest(inputs=[{"text": "Wrens sing of xylotomy."}])


def healthy(address):
    with grpc.insecure_channel(address) as channel:
        reply = health_pb2_grpc.HealthStub(channel).Check(
            health_pb2.HealthCheckRequest(), timeout=5
        )
    return reply.status == reply.SERVING


def calls(process):
    return [
        entry
        for line in process.lines
        if line[0] == "{" and (entry := json.loads(line))["event"] == "call"
    ]


class Three(ExitStack):
    """Three processes on fixed ports, any of which can be started anew."""

    def __init__(self):
        super().__init__()
        self.ports = {name: free_port() for name in ("syntax", "embedding", "regression")}
        self.processes = {}
        self.address = f"127.0.0.1:{self.ports['regression']}"
        self.stub = regression_pb2_grpc.RegressionServiceStub(
            self.enter_context(grpc.insecure_channel(self.address))
        )

    def start(self, name, *options, command=None):
        if old := self.processes.get(name):
            old.kill()
            old.wait()
        if name == "regression":
            for other in ("syntax", "embedding"):
                options += (f"--{other}", f"127.0.0.1:{self.ports[other]}")
        started = (
            Served([*command, self.ports[name]])
            if command
            else server(name, *options, port=self.ports[name])
        )
        self.processes[name] = self.enter_context(started)


@pytest.fixture(scope="module")
def started_three():
    with Three() as processes:
        for name in processes.ports:
            processes.start(name)
        yield processes


@pytest.fixture
def three(started_three):
    soon(lambda: parser_name(started_three))
    return started_three


def test_overload_is_refused_at_once_and_counted():
    metrics = free_port()
    with (
        server("--max-calls", 2, "--metrics-port", metrics) as process,
        grpc.insecure_channel(process.address) as channel,
    ):
        stub = regression_pb2_grpc.RegressionServiceStub(channel)
        held = [stub.Score(LONG) for _ in range(2)]
        for stream in held:
            next(stream)
        assert failure(stub.Score(SHORT, timeout=2)) == (
            grpc.StatusCode.RESOURCE_EXHAUSTED,
            "OVERLOADED",
        )
        assert healthy(process.address)
        assert (
            stub.Info(regression_pb2.RegressionServiceInfoRequest()).service.limits[
                "max_concurrent_calls"
            ]
            == 2
        )
        threading.Timer(0.1, held[0].cancel).start()
        soon(lambda: len(calls(process)) == 1)
        assert arduo.connect(process.address).score("Run")["error"].isna().all()
        held[1].cancel()
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"http://127.0.0.1:{metrics}"
        ) as reply:
            page = reply.read().decode()
    assert (
        'arduo_calls_total{code="RESOURCE_EXHAUSTED",method="Score",service="RegressionService"} 1'
        in page
    )
    assert "process_resident_memory_bytes" in page
    assert any('"event": "overloaded"' in line for line in process.lines)


def test_sigterm_finishes_the_calls_in_flight():
    with server() as process, grpc.insecure_channel(process.address) as channel:
        request = regression_pb2.ScoreRequest(inputs=[{"text": "Owls hunt at night. " * 4000}])
        stream = regression_pb2_grpc.RegressionServiceStub(channel).Score(request)
        first = next(stream)
        process.terminate()
        assert sum(len(reply.sentences) for reply in (first, *stream)) == 4000
        assert process.wait(30) == 0


def test_health_waits_for_the_models(monkeypatch):
    from arduo_services.embedding.registry import Registry

    port, seen, load = free_port(), [], Registry.load
    monkeypatch.setattr(
        Registry, "load", lambda *a: seen.append(healthy(f"127.0.0.1:{port}")) or load(*a)
    )
    with arduo.serve("embedding", port=port) as started:
        assert seen == [False] and healthy(started.address)


def test_one_id_runs_through_the_logs_and_leaving_stops_the_work_behind(three):
    stream = three.stub.Score(SHORT, metadata=[("x-request-id", "mine-1")])
    list(stream)
    assert ("x-request-id", "mine-1") in stream.trailing_metadata()
    stream = three.stub.Score(LONG, metadata=[("x-request-id", "mine-2")])
    next(stream)
    stream.cancel()

    def codes(name, request_id, method):
        found = calls(three.processes[name])
        return [c["code"] for c in found if (c["request_id"], c["method"]) == (request_id, method)]

    soon(
        lambda: (
            codes("syntax", "mine-2", "Parse")
            == codes("regression", "mine-2", "Score")
            == ["CANCELLED"]
        )
    )
    assert codes("syntax", "mine-1", "Parse") == ["OK"]
    assert set(codes("embedding", "mine-1", "Embed")) == {"OK"}
    assert not any(
        "xylotomy" in line for process in three.processes.values() for line in process.lines
    )
    own = [psutil.Process(process.pid) for process in three.processes.values()]
    soon(lambda: sum(process.cpu_percent(0.2) for process in own) < 30)


def test_each_service_is_killed_and_restarted_under_load(client, three):
    texts, answered, stop = judged(8)["text"].tolist(), [], threading.Event()
    wanted = client.score(texts, "document")["cefr"]

    def keep_calling(number):
        with arduo.connect(three.address) as remote:
            while not stop.is_set():
                try:
                    assert remote.score(texts[number], "document")["cefr"][0] == pytest.approx(
                        wanted[number], abs=1e-5
                    )
                    answered.append(number)
                except arduo.ArduoError as error:
                    assert error.reason is arduo.Reason.UNAVAILABLE, error
                stop.wait(0.05)

    with ThreadPoolExecutor(4) as pool:
        callers = [pool.submit(keep_calling, number) for number in range(4)]
        try:
            for name in three.ports:
                soon(lambda: len(set(answered)) == 4 and healthy(three.address))
                three.processes[name].kill()
                if name != "regression":
                    soon(lambda: not healthy(three.address))
                    with pytest.raises(
                        arduo.ArduoError, match=rf"Service at 127.0.0.1:{three.ports[name]} cannot"
                    ):
                        arduo.score("Run", server=three.address)
                three.start(name)
                answered.clear()
            soon(lambda: len(set(answered)) == 4)
        finally:
            stop.set()
    assert [caller.result() for caller in callers] == [None] * 4


def test_a_long_job_leaves_room_for_scoring(addresses):
    examples = [{"text": row.text, "values": [row.effort]} for row in judged(600).itertuples()]
    request = regression_pb2.EvaluateRequest(
        data={"labels": ["y"], "examples": examples}, folds=100
    )
    with grpc.insecure_channel(addresses["regression"]) as channel:
        stub = regression_pb2_grpc.RegressionServiceStub(channel)
        jobs = [stub.Evaluate(request) for _ in range(2)]
        for job in jobs:
            next(reply for reply in job if reply.progress.stage == "fitting")
        assert failure(stub.Evaluate(request))[1] == "OVERLOADED"
        assert all(next(stub.Score(SHORT, timeout=20)).sentences for _ in range(5))
        assert all(job.cancel() for job in jobs)


@pytest.mark.parametrize(
    "odd",
    [
        "The e" + "\u0301\u0323" * 50_000 + " cat.",
        "a" * 1_000_000,
        "a" + " \n" * 500_000 + "b",
        "a " + "\U0001f468\u200d" * 100_000,
    ],
    ids=["combining marks", "one word", "blank lines", "joined emoji"],
)
def test_an_odd_text_stalls_neither_liveness_nor_other_callers(addresses, odd):
    """The deadlines are those of the Kubernetes probes. A stall lasts minutes."""
    liveness = health_pb2.HealthCheckRequest(service="liveness")
    with ExitStack() as stack:
        channels = {n: stack.enter_context(grpc.insecure_channel(a)) for n, a in addresses.items()}
        stub = regression_pb2_grpc.RegressionServiceStub(channels["regression"])
        request = regression_pb2.ScoreRequest(inputs=[{"text": odd}])
        scoring = stack.enter_context(ThreadPoolExecutor(1)).submit(
            list, stub.Score(request, timeout=60)
        )
        while not wait([scoring], timeout=0.02).done:
            for channel in channels.values():
                health_pb2_grpc.HealthStub(channel).Check(liveness, timeout=10)
            assert next(stub.Score(SHORT, timeout=10)).sentences
        assert scoring.result()


def test_the_parser_is_swapped_under_a_running_regression(three, stanza_models):
    before = arduo.score(TEXTS, server=three.address)
    example = [sys.executable, ROOT / "docs/examples/parser_service.py"]
    stanza = ["--parser", stanza_models("en")]
    for name, options, command in (("chain", [], example), ("stanza", stanza, None)):
        three.start("syntax", *options, command=command)
        soon(lambda: parser_name(three))
        after = arduo.score(TEXTS, "document", server=three.address)
        assert after["error"].isna().sum() == 5
        assert f"another parser than '{name}" in after.attrs["notes"][-1]
        address = f"127.0.0.1:{three.ports['syntax']}"
        suite = run(
            "-m",
            "pytest",
            "-q",
            "tests/contract/test_parser.py",
            command=[sys.executable],
            env={"ARDUO_TEST_ADDRESS": address},
        )
        assert suite.returncode == 0, suite.stdout
    three.start("syntax")
    soon(lambda: parser_name(three))
    assert_same(arduo.score(TEXTS, server=three.address), before)


def parser_name(three):
    try:
        return next(three.stub.Score(SHORT)).header.parser.name
    except grpc.RpcError:
        return ""


def test_another_encoder_is_refused(encoders):
    other = Services(Setup()).embedding

    class Impostor(embedding_pb2_grpc.EmbeddingServiceServicer):
        def Embed(self, request, context):
            request.encoder = encoders["bert"]
            return other.embed(request, Call())

    impostor = grpc.server(ThreadPoolExecutor(2))
    embedding_pb2_grpc.add_EmbeddingServiceServicer_to_server(Impostor(), impostor)
    address = f"127.0.0.1:{impostor.add_insecure_port('127.0.0.1:0')}"
    impostor.start()
    with (
        arduo.serve("regression", port=0, embedding=address) as started,
        pytest.raises(arduo.ArduoError, match=r"needs the encoder 'minilm-3'.* but was given"),
    ):
        arduo.score("Owls hunt.", server=started.address)
    impostor.stop(0)
