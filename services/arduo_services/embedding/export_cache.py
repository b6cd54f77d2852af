"""The cache of exported encoders and language models. Reading it needs no torch; adding to it does.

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
from arduo_services.runtime.models import FINGERPRINT, MANIFEST, StoredModel
from arduo_services.runtime.store import EXPORTS, IMPORTED, Store
from arduo_services.training.source import ENCODER, LANGUAGE_MODEL, Source

NO_SOURCE = Source("", offline=True)
"""For graphs whose weights are not here. What their manifest says of them is never taken for a path."""


class Known(NamedTuple):
    """A model whose weights have been seen."""

    name: str
    fingerprint: str
    source: Source


class Exports:
    """Those of one kind of model."""

    def __init__(self, store: Store, kind: str = ENCODER) -> None:
        self._store, self._kind = store, kind
        self._root = store.root / EXPORTS

    def known(self, name: str) -> Known | None:
        """A hub name stays at the revision that it first had. A folder is seen anew when it changes."""
        record = self._record(name)
        return _read(record)._replace(name=name) if record.exists() else None

    def all_known(self) -> Iterator[Known]:
        for record in sorted(self._root.glob("sources/*.json")):
            if json.loads(record.read_text()).get("kind", ENCODER) == self._kind:
                yield _read(record)

    def without_source(self, fingerprint: str) -> Known | None:
        """By its export alone, as when that came with an imported model."""
        if not FINGERPRINT.fullmatch(fingerprint):
            return None
        for parent in (self._root, self._store.root / IMPORTED):
            for manifest in sorted(parent.glob(f"{fingerprint}/[!.]*/{MANIFEST}")):
                stored = StoredModel.open(manifest.parent)
                if stored.kind == self._kind:
                    name = stored.manifest.get("description", fingerprint)
                    return Known(name, fingerprint, NO_SOURCE)
        return None

    def exported(self, model: Known, precision: str) -> StoredModel | None:
        """On this machine."""
        return self._store.export_of(model.fingerprint, precision, imported=False)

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
            content = {
                "name": name,
                "kind": self._kind,
                "fingerprint": known.fingerprint,
                "source": known.source[:2],
            }
            (draft := record.with_suffix(".writing")).write_text(json.dumps(content))
            draft.replace(record)
        return known

    def export(self, model: Known, precision: str) -> StoredModel:
        with self._lock():
            if not self.exported(model, precision):  # another process may have come first
                self._export(model.name, model.source, model.fingerprint, precision)
        exported = self.exported(model, precision)
        assert exported
        return exported

    def _export(self, name: str, source: Source, fingerprint: str | None, precision: str) -> Known:
        with needs_extra("torch", f"exporting {quoted(name, 200)} in {precision}"):
            from arduo_services.embedding.export import export_encoder
            from arduo_services.embedding.language_model_export import export_language_model
            from arduo_services.embedding.traced_encoder_export import export_traced_encoder
            from arduo_services.training.hub import load_pretrained
            from arduo_services.training.transformer import in_bert_family

        pretrained = load_pretrained(source, kind=self._kind)
        tuned = fingerprint and self._store.get(fingerprint, ENCODER)  # the store checks its files
        found = tuned.fingerprint if tuned else pretrained.fingerprint()
        if fingerprint not in (None, found):
            raise ArduoError(
                Reason.ENCODER_MISMATCH, f"{quoted(name, 200)} has changed since it was first used"
            )
        known = Known(name, found, Source(source.name, pretrained.revision))
        if not self.exported(known, precision):
            with self._store.scratch() as scratch:
                about = {"description": name}
                if self._kind == LANGUAGE_MODEL:
                    draft = export_language_model(pretrained, scratch, about)
                elif in_bert_family(pretrained.model.config):
                    draft = export_encoder(pretrained, precision, scratch, about)
                else:
                    draft = export_traced_encoder(pretrained, scratch, about)
                del pretrained
                # Checking the draft mapped its files, and Windows neither moves nor deletes those.
                draft.copy_to(self._root / found / draft.settings["precision"])
                gc.collect()  # which unmaps them
        return known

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
        if self._kind != ENCODER:
            identity.append(self._kind)
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]
        return self._root / "sources" / f"{digest}.json"


def _read(record: Path) -> Known:
    content = json.loads(record.read_text())
    return Known(content["name"], content["fingerprint"], Source(*content["source"]))
