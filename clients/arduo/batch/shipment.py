"""The user's own models and parser, on their way from the driver to a cluster's nodes."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arduo.batch.cluster import imported_ray
from arduo.batch.job import Job
from arduo.options import Setup
from arduo.wiring import Services, parser_files, stored_files
from arduo_api.call import Call
from arduo_api.scratch import scratch_folder

_PARSER_FOLDER = "job-parser"


def files_to_ship(job: Job, services: Services) -> tuple[dict[str, Path], str | None]:
    """By their paths under a store; and the language of the parser among them, if there is one.

    `services` are those with which the driver made the job.
    """
    paths = {} if job.options.setup.server else stored_files(job.models)
    if job.parser is None:
        return paths, None
    parser = parser_files(services, job.parser)
    if set(parser.values()) <= set(paths.values()):  # it has none, or is in the store
        return paths, None
    paths |= {f"{_PARSER_FOLDER}/{name}": path for name, path in parser.items()}
    return paths, services.parser.info(job.parser, Call()).language


@dataclass(frozen=True)
class Shipment:
    files: dict[str, Any]
    """By their paths under a store, references to their bytes in Ray's object store."""
    parser_language: str | None
    """It is set if a parser is among the files."""

    @classmethod
    def of(cls, job: Job, services: Services) -> "Shipment":
        paths, language = files_to_ship(job, services)
        ray = imported_ray()
        return cls({name: ray.put(path.read_bytes()) for name, path in paths.items()}, language)

    def unpack(self) -> Path:
        """A store with the files, written once on each node, among those of Ray's session."""
        ray = imported_ray()
        context = ray.get_runtime_context()
        key = hashlib.sha256(b"".join(reference.binary() for reference in self.files.values()))
        home = Path(
            context.get_temp_dir(), context.get_session_name(), f"arduo-{key.hexdigest()[:16]}"
        )
        if home.exists():
            return home
        with scratch_folder(home.parent, ".unpacking-") as scratch:
            draft = scratch / "home"
            draft.mkdir()
            for name, reference in self.files.items():
                path = draft / name
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(ray.get(reference))
            with suppress(OSError):  # another worker came first
                draft.rename(home)
        return home

    def setup_on_node(self, setup: Setup, home: Path) -> Setup:
        """The driver's `setup`, with the parser that was unpacked in `home`."""
        if self.parser_language is None:
            return setup
        folder = str(home / _PARSER_FOLDER)
        return replace(setup, parser=folder, lang=self.parser_language, download=False)
