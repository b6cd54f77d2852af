"""A job's folder. Only the driver writes it, and each file appears whole or not at all.

_job.json               what the job is; written first
part-NNNNNN.parquet     a finished shard, with its digest and counts in its metadata
_summary.json           written last

Readers of Parquet pass over names that start with "_" or ".".
"""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from filelock import FileLock, Timeout
from pyarrow import parquet

from arduo_api.errors import ArduoError, Reason

FORMAT_VERSION = 1
_PLAN, _SUMMARY, _LOCK, _DRAFT = "_job.json", "_summary.json", "_lock", ".draft"
_KEY = b"arduo"


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._columns: dict[str, str] = {}
        """For a job that an earlier release began: by its columns, their names in new results."""

    @contextmanager
    def held(self) -> Iterator[None]:
        """The system lets go of the lock when its process dies."""
        with self._writing():
            self._path.mkdir(parents=True, exist_ok=True)
            names = {path.name for path in self._path.iterdir()}
            if _PLAN not in names and any(n != _LOCK and not n.startswith(".") for n in names):
                cause = f"{self._path} holds other files than a job's; name an empty or new folder"
                raise ArduoError(Reason.CANNOT_WRITE, cause)
            try:
                lock = FileLock(self._path / _LOCK)
                lock.acquire(blocking=False)
            except Timeout:
                raise ArduoError(
                    Reason.JOB_RUNNING, f"another run is writing {self._path}"
                ) from None
        try:
            yield
        finally:
            lock.release()

    def plan(self) -> dict[str, Any] | None:
        if not (path := self._path / _PLAN).exists():
            return None
        try:
            plan: dict[str, Any] = json.loads(path.read_bytes())
            version = plan["format_version"]
        except (ValueError, KeyError, TypeError) as error:
            raise ArduoError(Reason.JOB_CHANGED, f"{path} is damaged: {error}") from None
        if version != FORMAT_VERSION:
            raise ArduoError(
                Reason.JOB_CHANGED, f"{path} has format version {version}; upgrade Arduo"
            )
        return plan

    def begin(self, plan: Mapping[str, Any]) -> None:
        """Writes the plan, or refuses one that is not the folder's."""
        new = json.loads(json.dumps({"format_version": FORMAT_VERSION, **plan}))
        old = self.plan()
        if not old:
            self._commit(_PLAN, lambda file: file.write(json.dumps(new, indent=1).encode()))
            return
        self._columns = _current_names(old["columns"], list(new["columns"]))
        if self._columns:
            types = new["columns"]
            new["columns"] = {
                name: types.get(now, old["columns"][name]) for name, now in self._columns.items()
            }
        if change := next(_changes(old, new), None):
            cause = f"{self._path} is of another job: {change}; undo that, or name another folder"
            raise ArduoError(Reason.JOB_CHANGED, cause)

    def finished(self, number: int, digest: str) -> dict[str, Any] | None:
        """A shard's counts, if its part is there and sound."""
        try:
            counts: dict[str, Any] = json.loads(
                parquet.read_schema(self._path / _part(number)).metadata[_KEY]
            )
        except (OSError, pa.ArrowException, KeyError, TypeError):
            return None
        return counts if counts["digest"] == digest else None

    def add(self, number: int, digest: str, table: pa.Table) -> dict[str, Any]:
        if self._columns:
            empty = pa.nulls(len(table), pa.float64())
            columns = dict(zip(table.column_names, table.columns, strict=True))
            table = pa.table({name: columns.get(now, empty) for name, now in self._columns.items()})
        errors = table["error"].drop_null().to_pylist()
        counts = {"digest": digest, "rows": len(table), "first_error": next(iter(errors), None)}
        counts["failures"] = Counter(error.partition(":")[0] for error in errors)
        marked = table.replace_schema_metadata({_KEY: json.dumps(counts)})
        self._commit(
            _part(number), lambda file: parquet.write_table(marked, file, compression="zstd")
        )
        return counts

    def summary(self) -> dict[str, Any] | None:
        path = self._path / _SUMMARY
        return json.loads(path.read_bytes()) if path.exists() else None

    def reopen(self) -> None:
        (self._path / _SUMMARY).unlink(missing_ok=True)

    def finish(self, summary: Mapping[str, Any]) -> dict[str, Any]:
        """The summary as it was written, which is how a later run reads it."""
        content = json.dumps(summary, indent=1).encode()
        self._commit(_SUMMARY, lambda file: file.write(content))
        return dict(json.loads(content))

    def _commit(self, name: str, write: Callable[[IO[bytes]], object]) -> None:
        draft = self._path / _DRAFT
        with self._writing():
            try:
                with draft.open("wb") as file:
                    write(file)
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(self._path / name)
            finally:
                draft.unlink(missing_ok=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = f"cannot write to {self._path}: {error.strerror or error}; the same command will resume"
            raise ArduoError(Reason.CANNOT_WRITE, cause) from None


def _part(number: int) -> str:
    return f"part-{number:06}.parquet"


def _current_names(types: Mapping[str, str], current: Sequence[str]) -> dict[str, str]:
    """Columns change from release to release, but all parts of a job keep its first schema.

    `types` are the stored columns'. A measure that results no longer have stays, and is null in new
    parts. If any other column cannot be found, the result is empty. The kept ones, after `error`,
    go by their order, since a new column may have taken the name of one.
    """
    stored = list(types)
    own = stored[: stored.index("error") + 1]
    kept, now_kept = stored[len(own) :], current[current.index("error") + 1 :]
    lost = [name for name in own if name not in current and types[name] != "double"]
    if lost or len(kept) != len(now_kept):
        return {}
    return dict(zip(stored, [*own, *now_kept], strict=True))


def _changes(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    def differing(key: str) -> list[str]:
        return [name for name in old[key] | new[key] if old[key].get(name) != new[key].get(name)]

    for name in differing("options"):
        was, now = (plan["options"].get(name, "not given") for plan in (old, new))
        yield f"--{name.replace('_', '-')} was {was}, and is {now}"
    for name in differing("inputs"):
        if name not in old["inputs"]:
            yield f"the input {name} is new"
        elif name not in new["inputs"]:
            yield f"the input {name} is gone"
        else:
            yield f"the input {name} has changed"
    if list(old["inputs"]) != list(new["inputs"]):
        yield "the inputs are in another order"
    if old["models"].keys() != new["models"].keys():
        was, now = (
            ", ".join(
                f"{name} ({key[:8]})"
                for key, name in one["models"].items()
                if key not in other["models"]
            )
            for one, other in ((old, new), (new, old))
        )
        yield f"the model was {was or 'none'}, and is {now or 'none'}"
    for name in differing("columns"):
        yield f"the column {name!r} differs"
