"""What runs in each of Ray's long-lived actors."""

import gc
import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa

from arduo.batch.cluster import imported_ray
from arduo.batch.job import Job
from arduo.readers.items import Item
from arduo.wiring import Services, stored_files
from arduo_api.errors import ArduoError
from arduo_api.scratch import scratch_folder

Shipment = Mapping[str, Any]
"""By their paths under a store, references to files in Ray's object store."""


def shipment(job: Job) -> Shipment:
    ray, found = imported_ray(), stored_files(job.options.setup, job.models)
    return {name: ray.put(path.read_bytes()) for name, path in found.items()}


class Worker:
    """Errors of Arduo's own are returned, so that whatever is raised is a crash."""

    def __init__(self, job: Job, files: Shipment | None, cpus: int, gpus: float) -> None:
        """With no `files`, it is on the driver's machine, and reads the same store."""
        self._job, self._files, self._gpus = job, files, gpus
        os.environ["ARDUO_THREADS"] = str(cpus)
        gc.set_threshold(50_000)

    def ready(self) -> ArduoError | None:
        try:
            self._job.check(self._services)
        except ArduoError as error:
            return error
        return None

    def run(self, items: Sequence[Item]) -> pa.Table | ArduoError:
        try:
            table = self._job.table(self._services, items)
        except ArduoError as error:
            return error
        return self.ready() or table

    @cached_property
    def _services(self) -> Services:
        setup = self._job.options.setup
        if self._gpus and not (setup.server or setup.embedding):
            setup = replace(setup, device="cuda")
        if self._files is not None:
            os.environ["ARDUO_HOME"] = str(home := _unpacked(self._files))
            for folder in home.glob("parser/*"):
                setup = replace(setup, parser=str(folder))
        return Services(setup)


def _unpacked(files: Shipment) -> Path:
    """Once on each node, among the files of Ray's session."""
    ray = imported_ray()
    key = hashlib.sha256(b"".join(reference.binary() for reference in files.values())).hexdigest()
    home = Path(ray._private.worker._global_node.get_session_dir_path(), f"arduo-{key[:16]}")
    if not home.exists():
        with scratch_folder(home.parent, ".unpacking-") as scratch:
            draft = scratch / "home"
            draft.mkdir()
            for name, reference in files.items():
                (path := draft / name).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(ray.get(reference))
            with suppress(OSError):  # another worker came first
                draft.rename(home)
    return home
