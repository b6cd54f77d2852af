"""The cache of exported encoders. Reading it needs no torch; adding to it does.

exports/FINGERPRINT/PRECISION/    a model folder with the ONNX graphs
exports/sources/DIGEST.json       which fingerprint a hub name or a folder stands for
"""

import gc
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.extras import needs_extra
from arduo_services.runtime.models import StoredModel
from arduo_services.runtime.store import EXPORTS, Store
from arduo_services.training.source import Source


class Known(NamedTuple):
    """An encoder whose weights have been seen."""

    name: str
    fingerprint: str
    source: Source


class Exports:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._root = store.root / EXPORTS

    def known(self, name: str) -> Known | None:
        """A hub name stays at the revision that it first had. A folder is seen anew when it changes."""
        record = self._record(name)
        return _read(record)._replace(name=name) if record.exists() else None

    def all_known(self) -> Iterator[Known]:
        return map(_read, sorted(self._root.glob("sources/*.json")))

    def exported(self, encoder: Known, precision: str) -> StoredModel | None:
        folder = self._root / encoder.fingerprint / precision
        return StoredModel.open(folder) if folder.exists() else None

    def introduce(self, name: str, precision: str) -> Known:
        """Fetches NAME, NAME@REVISION or a folder, and exports it."""
        with self._lock():
            if known := self.known(name):  # another process came first
                return known
            folder = Path(name).expanduser()
            repository, _, revision = name.partition("@")
            source = (
                Source(str(folder.resolve()))
                if folder.is_dir()
                else Source(repository, revision or None)
            )
            known = self._export(name, source, None, precision)
            (record := self._record(name)).parent.mkdir(exist_ok=True)
            content = {"name": name, "fingerprint": known.fingerprint, "source": known.source[:2]}
            (draft := record.with_suffix(".writing")).write_text(json.dumps(content))
            draft.replace(record)
        return known

    def export(self, encoder: Known, precision: str) -> StoredModel:
        if not self.exported(encoder, precision):
            with self._lock():
                if not self.exported(encoder, precision):
                    self._export(encoder.name, encoder.source, encoder.fingerprint, precision)
        return StoredModel.open(self._root / encoder.fingerprint / precision)

    def _export(self, name: str, source: Source, fingerprint: str | None, precision: str) -> Known:
        with needs_extra("torch", f"exporting {quoted(name, 200)} in {precision}"):
            from arduo_services.embedding.export import export_encoder
            from arduo_services.training.hub import load_pretrained

        pretrained = load_pretrained(source)
        tuned = fingerprint and self._store.get(
            fingerprint, "encoder"
        )  # the store checks its files
        found = tuned.fingerprint if tuned else pretrained.fingerprint()
        if fingerprint not in (None, found):
            raise ArduoError(
                Reason.ENCODER_MISMATCH, f"{quoted(name, 200)} has changed since it was first used"
            )
        if not (folder := self._root / found / precision).exists():
            with self._store.scratch() as scratch:
                draft = export_encoder(pretrained, precision, scratch, {"description": name})
                # Checking the draft mapped its files, and Windows neither moves nor deletes those.
                draft.copy_to(folder)
                gc.collect()  # which unmaps them
        return Known(name, found, Source(source.name, pretrained.revision))

    def _lock(self) -> FileLock:
        """One export at a time: each takes gigabytes of memory, and all the cores."""
        self._root.mkdir(parents=True, exist_ok=True)
        return FileLock(self._root / "lock")

    def _record(self, name: str) -> Path:
        identity: list[object] = [name]
        if (folder := Path(name).expanduser()).is_dir():
            files = [
                (path.name, path.stat()) for path in sorted(folder.iterdir()) if path.is_file()
            ]
            identity = [str(folder.resolve()), [(n, s.st_size, s.st_mtime_ns) for n, s in files]]
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]
        return self._root / "sources" / f"{digest}.json"


def _read(record: Path) -> Known:
    content = json.loads(record.read_text())
    return Known(content["name"], content["fingerprint"], Source(*content["source"]))
