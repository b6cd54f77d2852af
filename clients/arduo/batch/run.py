"""Runs a job, or what is left of it."""

import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from arduo.batch import devices
from arduo.batch.cluster import imported_ray, joined
from arduo.batch.folder import Folder
from arduo.batch.job import Job, JobOptions
from arduo.batch.pool import Pool
from arduo.batch.shards import Shard, Survey, shards, survey
from arduo.batch.shipment import Shipment
from arduo.batch.signals import exit_on_sigterm
from arduo.batch.sources import listing
from arduo.batch.worker import Worker
from arduo.jobs.model_defaults import in_language_of
from arduo.jobs.profile import check_language
from arduo.options import RunOptions
from arduo.readers.items import Inputs
from arduo.wiring import Services
from arduo_api import __version__
from arduo_api.errors import ArduoError, Reason


class Progress(NamedTuple):
    done: int
    total: int
    """Both in input rows, those of earlier runs included."""
    rows_a_second: float
    seconds_left: float | None


def run(
    inputs: Sequence[str],
    output: Path,
    options: JobOptions,
    how: RunOptions,
    report: Callable[[Progress], object] | None = None,
) -> dict[str, Any]:
    """The summary."""
    if "://" in str(output) or ":/" in output.as_posix()[2:10]:
        raise ArduoError(
            Reason.CANNOT_WRITE, "the output must be a folder on a local or mounted disk"
        )
    imported_ray()
    started, folder, notes = time.monotonic(), Folder(output), list[str]()
    listed = listing(inputs, output, options.reading, notes)
    setup = devices.for_driver(options.setup)
    with exit_on_sigterm(), folder.held(), closing(Services(setup)) as services:
        earlier = (folder.plan() or {}).get("options", {})
        reading = (
            listed,
            in_language_of(services, options.scoring.model, options.reading),
            options.targets,
            how.shard_rows or earlier.get("shard_rows"),
        )
        found = survey(*reading)
        if not found.shards:
            raise ArduoError(Reason.BAD_INPUT, "the inputs have no rows")
        if options.kind.job == "profile" and options.kind.features != "profiling-ud":
            check_language(services, found.first_items, options.text)
        job = Job(options, services, found.inputs, found.kept_types)
        settings = job.settings() | ({"shard_rows": reading[-1]} if reading[-1] else {})
        columns = {field.name: str(field.type) for field in job.schema}
        folder.begin(
            {"options": settings, "inputs": found.files, "models": job.models, "columns": columns}
        )

        counts = [
            folder.finished(number, digest) for number, (digest, *_) in enumerate(found.shards)
        ]
        left = {number for number, own in enumerate(counts) if not own}
        if not left and (summary := folder.summary()):
            return summary | {"shards_run": 0}
        folder.reopen()
        meter = _Meter(found, left, report)
        wanted = _unfinished(shards(*reading, Inputs()), found, left)
        if left:
            with closing(_worked(job, services, wanted, how, len(left), meter.tell)) as results:
                for shard, table in results:
                    digest = found.shards[shard.number][0]
                    counts[shard.number] = folder.add(shard.number, digest, table)
                    meter.add(shard)

        seconds, parts = time.monotonic() - started, list(filter(None, counts))
        failures = sum((Counter(part["failures"]) for part in parts), Counter[str]())
        summary = {
            "version": __version__,
            "options": settings,
            "input_rows": meter.total,
            "rows": sum(part["rows"] for part in parts),
            "failed": failures.total(),
            "failures": dict(failures.most_common()),
            "first_error": next(filter(None, (part["first_error"] for part in parts)), None),
            "shards": len(parts),
            "shards_run": len(left),
            "seconds": round(seconds, 1),
            "input_rows_a_second": round(meter.rows / seconds, 1),
            "fingerprints": {name: fingerprint for fingerprint, name in job.models.items()},
            "notes": [*notes, *found.inputs.notes[:10]],
        }
        return folder.finish(summary)


def _unfinished(cut: Iterable[Shard], found: Survey, left: set[int]) -> Iterator[Shard]:
    cut = iter(cut)
    for number, (digest, *_) in enumerate(found.shards[: max(left, default=-1) + 1]):
        shard = next(cut, None)
        if not shard or (number in left and shard.digest != digest):
            raise ArduoError(Reason.JOB_CHANGED, "the input changed while the job was running")
        if number in left:
            yield shard


def _worked(
    job: Job,
    services: Services,
    wanted: Iterable[Shard],
    how: RunOptions,
    most: int,
    waiting: Callable[[], object],
) -> Generator[tuple[Shard, pa.Table], None, None]:
    ray, cpus, gpus = imported_ray(), how.cpus_per_worker, how.gpus_per_worker
    with joined(how.ray_address, how.workers and min(how.workers, most) * cpus) as private:
        has = ray.cluster_resources()
        room = int(min(has.get("CPU", 0) / cpus, has.get("GPU", 0) / gpus if gpus else most))
        if private and not room:
            raise ArduoError(
                Reason.NO_DEVICE,
                f"this machine has not {cpus} CPU(s) and {gpus:g} GPU(s) for a worker",
            )
        actor = ray.remote(num_cpus=cpus, num_gpus=gpus)(Worker)
        shipment = None if private else Shipment.of(job, services)
        new_actor = partial(actor.remote, job, shipment, cpus, gpus)
        size = min(how.workers or room or 1, most)
        with closing(Pool(job, new_actor, size, waiting)) as pool:
            yield from pool.results(wanted)


class _Meter:
    def __init__(
        self, found: Survey, left: set[int], report: Callable[[Progress], object] | None
    ) -> None:
        self._report, self._started = report, time.monotonic()
        self.total = sum(rows for _, rows, _ in found.shards)
        self._before = self.total - sum(found.shards[number][1] for number in left)
        self._to_do = sum(found.shards[number][2] for number in left)
        self.rows = self._size = 0

    def add(self, shard: Shard) -> None:
        self.rows += len(shard.items)
        self._size += shard.size
        self.tell()

    def tell(self) -> None:
        seconds = time.monotonic() - self._started
        left = seconds * (self._to_do - self._size) / self._size if self._size else None
        if self._report:
            self._report(Progress(self._before + self.rows, self.total, self.rows / seconds, left))
