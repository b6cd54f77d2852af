"""What runs in each of Ray's long-lived actors."""

import gc
import os
import socket
from collections.abc import Sequence
from functools import cached_property

import pyarrow as pa

from arduo.batch import devices
from arduo.batch.job import Job
from arduo.batch.shipment import Shipment
from arduo.readers.items import Item
from arduo.wiring import Services
from arduo_api.errors import ArduoError


class Worker:
    """Errors of Arduo's own are returned, so that whatever is raised is a crash."""

    def __init__(self, job: Job, shipment: Shipment | None, cpus: int, gpus: float) -> None:
        """With no `shipment`, it is on the driver's machine, and reads the same store."""
        self._job, self._shipment, self._gpus = job, shipment, gpus
        os.environ["ARDUO_THREADS"] = str(cpus)
        gc.set_threshold(50_000)

    def ready(self) -> ArduoError | None:
        try:
            self._job.check(self._services)
        except ArduoError as error:
            return self._located(error)
        return None

    def run(self, items: Sequence[Item]) -> pa.Table | ArduoError:
        try:
            table = self._job.table(self._services, items)
        except ArduoError as error:
            return self._located(error)
        return self.ready() or table

    @cached_property
    def _services(self) -> Services:
        setup = devices.for_worker(self._job.options.setup, self._gpus)
        if self._shipment:
            home = self._shipment.unpack()
            os.environ["ARDUO_HOME"] = str(home)
            setup = self._shipment.setup_on_node(setup, home)
        return Services(setup)

    def _located(self, error: ArduoError) -> ArduoError:
        """A file or a package that a node lacks may well be on the user's own machine."""
        if not self._shipment:
            return error
        return ArduoError(error.reason, f"on the node {socket.gethostname()}: {error}")
