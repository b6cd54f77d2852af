"""Whether each of a server's services can answer, as health checks and metrics tell it."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence

from grpc_health.v1.health import HealthServicer
from grpc_health.v1.health_pb2 import HealthCheckResponse

from arduo_api.errors import ArduoError
from arduo_services.runtime.logs import log_event
from arduo_services.runtime.metrics import Metrics

LIVENESS = "liveness"
"""A name for health checks that is SERVING for as long as the process answers."""

Check = Callable[[], object]
"""Raises `ArduoError` while its service cannot answer."""

_WHOLE_PROCESS = ""
_WATCH_SECONDS = 1


class Health:
    """Each service is NOT_SERVING until `watch`."""

    def __init__(self, services: Sequence[str], metrics: Metrics) -> None:
        self.servicer = HealthServicer()
        self._services = services
        self._metrics = metrics
        self._stopping = threading.Event()
        self._serving = False
        self._set(LIVENESS, True)
        self._update(dict.fromkeys(services, "warming up"))

    def watch(self, checks: Mapping[str, Check]) -> None:
        """Each service is SERVING from now on, except while its check, if it has one, fails."""

        def keep_checking() -> None:
            while not self._stopping.wait(_WATCH_SECONDS):
                self._update(_failures(checks))

        self._update(_failures(checks))
        if checks:
            threading.Thread(target=keep_checking, name="arduo-health", daemon=True).start()

    def is_serving(self) -> bool:
        return self._serving and not self._stopping.is_set()

    def stop(self) -> None:
        self._stopping.set()
        self.servicer.enter_graceful_shutdown()

    def _update(self, failures: Mapping[str, str]) -> None:
        for service in self._services:
            self._set(service, service not in failures)
            self._metrics.serving.labels(service.rpartition(".")[2]).set(service not in failures)
        serving = not failures
        self._set(_WHOLE_PROCESS, serving)
        if serving != self._serving:
            self._serving = serving
            cause = next(iter(failures.values()), None)
            log_event(logging.INFO, "health", {"serving": serving, "cause": cause})

    def _set(self, name: str, serving: bool) -> None:
        status = HealthCheckResponse.SERVING if serving else HealthCheckResponse.NOT_SERVING
        self.servicer.set(name, status)


def _failures(checks: Mapping[str, Check]) -> dict[str, str]:
    """The cause, for each service whose check fails. Services may share a check, which runs once."""
    causes = {}
    for check in set(checks.values()):
        try:
            check()
        except ArduoError as error:
            causes[check] = str(error)
    return {service: causes[check] for service, check in checks.items() if check in causes}
