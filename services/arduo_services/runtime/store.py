"""The user's models: `models/FINGERPRINT/` holds each, and `names/NAME` holds an alias."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_services.runtime.models import BUNDLED, MANIFEST, StoredModel, write_model

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


def home() -> Path:
    return Path(os.environ.get("ARDUO_HOME") or user_data_path("arduo")).expanduser()


class Store:
    """Bundled models and stored ones, under one set of names. Processes may share a root."""

    def __init__(self, root: Path | None = None) -> None:
        self._root = root or home()
        self._models, self._names = self._root / "models", self._root / "names"
        folders = sorted(path.parent for path in BUNDLED.glob(f"*/{MANIFEST}"))
        self.bundled = [StoredModel.open(folder) for folder in folders]

    def all(self, kind: str) -> list[StoredModel]:
        """Bundled first. A damaged model is left out here, and refused by name in `find`."""
        models = list(self.bundled)
        for name in self._aliases():
            try:
                models.append(self._stored(name))
            except ArduoError:
                continue
        return [model for model in models if model.kind == kind]

    def find(self, key: str, kind: str) -> StoredModel:
        """By name or fingerprint. The user's name wins over one that a later release bundles."""
        found = [model for model in self.bundled if key in (model.name, model.fingerprint)]
        if _NAME.fullmatch(key):
            if (self._names / key).is_file():
                found.insert(0, self._stored(key))
            elif (self._models / key).is_dir():
                found.append(StoredModel.open(self._models / key))
        for model in found:
            if model.kind == kind:
                return model
        names = ", ".join(model.name for model in self.all(kind))
        raise ArduoError(
            Reason.MODEL_NOT_FOUND, f"no {kind} is named {quoted(key)}; there are: {names}"
        )

    def add(self, model: StoredModel, name: str, *, replace: bool = False) -> StoredModel:
        """Copies a model in, with the bundled encoder that it needs, so that it outlives upgrades."""
        if not _NAME.fullmatch(name):
            raise ArduoError(
                Reason.BAD_REQUEST,
                f"{quoted(name)} cannot name a model; use letters, digits, '.', '_' and '-'",
            )
        self._names.mkdir(parents=True, exist_ok=True)
        with FileLock(self._root / "lock"):
            taken = (self._names / name).exists() and not replace
            if taken or any(name == other.name for other in self.bundled):
                raise ArduoError(Reason.MODEL_EXISTS, f"a model is already named {name!r}")
            needed = [other for other in self.bundled if other.fingerprint == _encoder_of(model)]
            for source in (*needed, model):
                if not (folder := self._models / source.fingerprint).exists():
                    files = {file: source.file(file) for file in source.manifest["files"]}
                    write_model(folder, source.kind, source.settings, files, source.manifest)
            draft = self._names / ".writing"
            draft.write_text(model.fingerprint)
            draft.replace(self._names / name)
        return self._stored(name)

    def remove(self, name: str) -> None:
        """Removes a name, then the files of its model and that one's encoder, unless needed."""
        if name not in self._aliases():
            if any(name == model.name for model in self.bundled):
                raise ArduoError(Reason.MODEL_PROTECTED, f"{name!r} is bundled with Arduo")
            raise ArduoError(Reason.MODEL_NOT_FOUND, f"no stored model is named {quoted(name)}")
        with FileLock(self._root / "lock"):
            released = self._holds(name) or {(self._names / name).read_text().strip()}
            (self._names / name).unlink()
            for other in self._aliases():
                if not (held := self._holds(other)):
                    return  # what an unreadable model needs is unknown, so all files stay
                released -= held
            for folder in self._models.glob("*"):
                if folder.name in released:
                    with tempfile.TemporaryDirectory(prefix=".removing-", dir=self._models) as bin_:
                        shutil.move(folder, bin_)

    def _aliases(self) -> list[str]:
        return sorted(path.name for path in self._names.glob("*") if _NAME.fullmatch(path.name))

    def _stored(self, name: str) -> StoredModel:
        return StoredModel.open(self._models / (self._names / name).read_text().strip(), name)

    def _holds(self, name: str) -> set[str]:
        try:
            model = self._stored(name)
        except ArduoError:
            return set()
        return {model.folder.name, _encoder_of(model)}


def _encoder_of(model: StoredModel) -> str:
    return str(model.settings.get("encoder", {}).get("fingerprint", ""))
