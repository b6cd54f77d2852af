"""A server's metrics, for Prometheus. They never hold a caller's text."""

from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from arduo_services.runtime.methods import Method

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 600)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        labels = ["service", "method"]
        calls = Counter("arduo_calls", "Finished calls", [*labels, "code"], registry=registry)
        seconds = Histogram(
            "arduo_call_seconds", "Their time", labels, buckets=_SECONDS, registry=registry
        )
        self.running = Gauge("arduo_calls_in_progress", "Calls now running", registry=registry)
        self.serving = Gauge(
            "arduo_serving", "1 while health says SERVING", ["service"], registry=registry
        )
        # Finding a series by its labels costs more than updating it.
        self._calls = cache(calls.labels)
        self._seconds = cache(seconds.labels)

    def count(self, method: Method, code: str) -> None:
        self._calls(method.service, method.name, code).inc()

    def time(self, method: Method, seconds: float) -> None:
        self._seconds(method.service, method.name).observe(seconds)
