"""A server under load: latency, concurrency, HTTP, overload, restarts, training and a long run.

The callers share the server's cores. Name parts to run just those.
"""

import asyncio
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import count

import aiohttp
import grpc
import numpy as np
import orjson
import psutil

from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, LEVEL_WORD
from arduo_api.v1.regression_pb2_grpc import RegressionServiceStub
from benchmarks.corpus import spliced
from benchmarks.flood import flood
from benchmarks.processes import free_port, server

TEXTS = spliced(125_000)
SCORE = "/arduo_api.v1.RegressionService/Score"
HTTP_PORT = free_port()
_NEW: Iterator[int] = count()


def new(size: int = 1) -> list[str]:
    return [TEXTS[next(_NEW) % len(TEXTS)] for _ in range(size)]


def values_in(replies: Iterable[pb.ScoreResponse]) -> list[float]:
    of_words, of_documents = [], []
    for reply in replies:
        of_words += [score.value for row in reply.words for score in row.scores]
        of_documents += [score.value for row in reply.documents for score in row.scores]
    return of_words + of_documents


class Caller:
    """With no retries, so that it sees each refusal."""

    def __init__(self, address: str, level: int = LEVEL_DOCUMENT) -> None:
        self.levels = sorted({level, LEVEL_DOCUMENT})
        backoff = [("grpc.max_reconnect_backoff_ms", 1000)]
        self.stub = RegressionServiceStub(grpc.aio.insecure_channel(address, backoff))
        self.answers: list[tuple[float, float, Sequence[str], list[float]]] = []
        self.failures: list[tuple[float, str]] = []

    def request(self, texts: Sequence[str]) -> pb.ScoreRequest:
        return pb.ScoreRequest(inputs=[{"text": t} for t in texts], levels=self.levels)

    async def score(self, texts: Sequence[str]) -> list[float]:
        return values_in(
            [reply async for reply in self.stub.Score(self.request(texts), timeout=60)]
        )

    async def timed(self, texts: Sequence[str]) -> None:
        started = time.perf_counter()
        try:
            values = await self.score(texts)
            self.answers.append((time.perf_counter(), time.perf_counter() - started, texts, values))
        except grpc.RpcError as error:
            self.failures.append((time.perf_counter() - started, error.code().name))
            await asyncio.sleep(0.05)

    async def looping(self, callers: int, seconds: float, size: int = 1) -> float:
        """Calls answered in a second."""
        self.answers, started = [], time.perf_counter()

        async def one() -> None:
            while time.perf_counter() < started + seconds:
                await self.timed(new(size))

        await asyncio.gather(*(one() for _ in range(callers)))
        return len(self.answers) / (time.perf_counter() - started)

    def delays(self) -> str:
        p50, p99 = 1000 * np.percentile([answer[1] for answer in self.answers], [50, 99])
        return f"p50 {p50:.1f} ms, p99 {p99:.1f} ms"

    def codes(self) -> dict[str, int]:
        return dict(Counter(code for _, code in self.failures))

    async def wrong(self) -> int:
        """How many of the answers a calm server does not repeat."""
        again = [value for *_, texts, _ in self.answers for value in await self.score(texts)]
        given = [value for *_, values in self.answers for value in values]
        return int((~np.isclose(given, again, rtol=1e-5, atol=1e-5)).sum())


class HttpCaller(Caller):
    def __init__(self, process, session: aiohttp.ClientSession, level: int) -> None:
        super().__init__(process.address, level)
        self.session = session

    async def score(self, texts: Sequence[str]) -> list[float]:
        body = orjson.dumps({"inputs": [{"text": t} for t in texts], "levels": self.levels})
        async with self.session.post("/v1/score", data=body, raise_for_status=True) as reply:
            found = orjson.loads(await reply.read())
        rows = [*found.get("words", ()), *found["documents"]]
        return [score.get("value", 0) for row in rows for score in row.get("scores", ())]


def cpu_seconds(process) -> float:
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def megabytes(process) -> int:
    return psutil.Process(process.pid).memory_info().rss >> 20


async def concurrency(process) -> None:
    caller = Caller(process.address)
    await caller.score(new(1000))
    bulk = 3000 * await caller.looping(1, 8, 3000)
    print(f"bulk: {bulk:.0f} sentences a second, {1000 / bulk:.2f} ms each")
    for callers in (1, 32):
        rate = await caller.looping(callers, 4 if callers == 1 else 10)
        print(
            f"{callers} caller(s): {rate:.0f} a second ({rate / bulk:.0%} of bulk); {caller.delays()}"
        )


async def http(process) -> None:
    """gRPC and HTTP take turns, so that a drift in the machine's speed falls on both."""
    loads = [
        ("bulk", LEVEL_DOCUMENT, 1, 1000),
        ("bulk, with word rows", LEVEL_WORD, 1, 1000),
        ("the same, from two callers", LEVEL_WORD, 2, 1000),
        ("32 callers", LEVEL_DOCUMENT, 32, 1),
    ]
    async with aiohttp.ClientSession(f"http://127.0.0.1:{HTTP_PORT}") as session:
        await Caller(process.address).score(new(1000))
        for name, level, callers, size in loads:
            pair = Caller(process.address, level), HttpCaller(process, session, level)
            rates, cpu, sentences = np.zeros((3, 2))
            for side in (0, 1, 1, 0):
                before = cpu_seconds(process)
                rates[side] += size * await pair[side].looping(callers, 4, size) / 2
                cpu[side] += cpu_seconds(process) - before
                sentences[side] += size * len(pair[side].answers)
            cost = 1000 * cpu / sentences
            pair[0].answers = pair[1].answers[:200]
            print(
                f"{name}: gRPC {rates[0]:.0f}, HTTP {rates[1]:.0f} sentences a second "
                f"({rates[1] / rates[0]:.0%}); the server's CPU {cost[0]:.2f}, {cost[1]:.2f} ms each "
                f"({cost[0] / cost[1]:.0%}); {await pair[0].wrong()} numbers differ"
            )


async def overload(process) -> None:
    """For 12 seconds, calls come at five times the rate that 32 callers are answered at."""
    for size in (1, 10):
        caller = Caller(process.address)
        await caller.score(new(1000))
        capacity = await caller.looping(32, 5, size)
        texts = [new(size) for _ in range(int(5 * capacity * 12))]
        requests = [caller.request(own).SerializeToString() for own in texts]
        calls = await asyncio.to_thread(flood, process.address, SCORE, requests, 5 * capacity)
        memory, caller.answers, refusals = megabytes(process), [], []
        for own, call in zip(texts, calls, strict=True):
            delay = call.ended - call.started
            if call.body:
                values = values_in(map(pb.ScoreResponse.FromString, call.responses()))
                caller.answers.append((call.ended, delay, own, values))
            else:
                refusals.append(delay)
        rate = len(caller.answers) / (max(call.ended for call in calls) - calls[0].started)
        p50, p99 = 1000 * np.percentile(refusals, [50, 99])
        delays, caller.answers = caller.delays(), caller.answers[::10]
        print(
            f"{size} sentence(s) a call, capacity {capacity:.0f} a second: answered "
            f"{rate / capacity:.0%}, {delays}; {await caller.wrong()} wrong in every tenth answer; "
            f"refusals' p50 {p50:.0f} ms, p99 {p99:.0f} ms; {memory} MB"
        )


async def training(process) -> None:
    caller, texts = Caller(process.address), new(3000)
    data = {"labels": ["y"], "examples": [{"text": t, "values": [len(t)]} for t in texts]}
    job = caller.stub.Evaluate(pb.EvaluateRequest(data=data, folds=100))
    await job.read()
    await caller.looping(1, 14)
    print(f"one caller beside a long evaluation: {caller.delays()}")
    job.cancel()


async def soak(process) -> None:
    caller, numbers, memory = Caller(process.address), count(1), []

    async def one() -> None:
        while (number := next(numbers)) <= 100_000:
            (text,) = new()
            await caller.score(
                [" ".join(new(22)) if number % 1000 == 0 else f"{text} zx{number:x}q"]
            )
            memory.extend([megabytes(process)] * (number % 10_000 == 0))

    await asyncio.gather(*(one() for _ in range(32)))
    print(f"MB after each 10,000 requests of new text: {memory}")


async def restarts(_) -> None:
    ports = {name: free_port() for name in ("syntax", "embedding", "regression")}
    behind = [f"--{name}=127.0.0.1:{ports[name]}" for name in ("syntax", "embedding")]
    with ExitStack() as stack:

        def start(name: str):
            return stack.enter_context(
                server(name, *behind * (name == "regression"), port=ports[name])
            )

        for name, process in {name: start(name) for name in ports}.items():
            caller = Caller(f"127.0.0.1:{ports['regression']}")
            load = asyncio.create_task(caller.looping(8, 8))
            await asyncio.sleep(1)
            process.kill()
            await asyncio.sleep(1)
            await asyncio.to_thread(start, name)
            ready = time.perf_counter()
            await load
            back = min(at for at, *_ in caller.answers if at > ready) - ready
            print(
                f"{name}: answers {back:.1f} s after it was ready; {await caller.wrong()} wrong; "
                f"{caller.codes()}, in {max(caller.failures)[0]:.1f} s at most"
            )


def main() -> None:
    for part in (concurrency, http, overload, training, restarts, soak):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with server("--http-port", HTTP_PORT) as process:
                asyncio.run(part(process))


if __name__ == "__main__":
    main()
