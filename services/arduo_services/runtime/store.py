"""The user's models: `models/FINGERPRINT/` holds each, and `names/KIND/NAME` holds an alias."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock
from platformdirs import user_data_path

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.scratch import scratch_folder
from arduo_services.runtime.models import BUNDLED, MANIFEST, StoredModel

EXPORTS = "exports"
"""Beside them, `exports/FINGERPRINT/` caches an encoder's ONNX graphs."""
IMPORTED = "imported"
"""The same, for graphs that came in a model file. Nothing shows that they are of the weights that
the fingerprint stands for, so they never answer for an encoder's name."""

_NOTES = "notes"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


def home() -> Path:
    return Path(os.environ.get("ARDUO_HOME") or user_data_path("arduo")).expanduser()


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        cause = f"{quoted(name)} cannot name a model; use letters, digits, '.', '_' and '-'"
        raise ArduoError(Reason.BAD_REQUEST, cause)


class Store:
    """Bundled models and stored ones. Each kind has its own names. Processes may share a root."""

    def __init__(self, root: Path | None = None) -> None:
        self.root = root or home()
        self._models, self._names = self.root / "models", self.root / "names"
        folders = sorted(path.parent for path in BUNDLED.glob(f"*/{MANIFEST}"))
        self.bundled = [StoredModel.open(folder) for folder in folders]

    def all(self, kind: str) -> list[StoredModel]:
        """Bundled first. A damaged model is left out here, and refused by name in `find`."""
        stored = filter(None, map(self._readable, self._aliases(kind)))
        return [model for model in (*self.bundled, *stored) if model.kind == kind]

    def get(self, key: str, kind: str) -> StoredModel | None:
        """By name or fingerprint. The user's name wins over one that a later release bundles."""
        found = [model for model in self.bundled if key in (model.name, model.fingerprint)]
        if _NAME.fullmatch(key):
            alias = self._names / kind / key
            if alias.is_file() and self.has_name(key, kind):  # some disks ignore letter case
                found.insert(0, self._stored(alias))
            elif (self._models / key).is_dir():
                found.append(StoredModel.open(self._models / key))
        return next((model for model in found if model.kind == kind), None)

    def find(self, key: str, kind: str) -> StoredModel:
        if model := self.get(key, kind):
            return model
        names = ", ".join(model.name for model in self.all(kind))
        raise ArduoError(
            Reason.MODEL_NOT_FOUND, f"no {kind} is named {quoted(key)}; there are: {names}"
        )

    def has_name(self, name: str, kind: str) -> bool:
        return any(alias.name == name for alias in self._aliases(kind))

    def check_free(self, name: str, kind: str, replace: bool) -> None:
        check_name(name)
        if any(name == model.name for model in self.bundled):
            raise ArduoError(
                Reason.MODEL_EXISTS, f"{name!r} is a bundled model; choose another name"
            )
        if self.has_name(name, kind):
            if replace:
                return
            cause = f"another {kind} is already named {name!r}; --replace takes the name"
            raise ArduoError(Reason.MODEL_EXISTS, cause)
        for alias in self._aliases(kind):
            if _folded(alias.name) == _folded(name):
                cause = (
                    f"another {kind} is named {alias.name!r}, which some disks cannot tell "
                    f"from {name!r}; choose another name"
                )
                raise ArduoError(Reason.MODEL_EXISTS, cause)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder to prepare a model in, on the store's own disk."""
        self.root.mkdir(parents=True, exist_ok=True)
        with scratch_folder(self.root, ".scratch-") as folder:
            yield folder

    def add(self, model: StoredModel, name: str, *, replace: bool = False) -> StoredModel:
        """Copies a model in, with the bundled encoder that it needs, so that it outlives upgrades."""
        with self._lock():
            self.check_free(name, model.kind, replace)
            encoders = {encoder["fingerprint"] for encoder in model.encoders}
            needed = [other for other in self.bundled if other.fingerprint in encoders]
            for source in (*needed, model):
                if not (folder := self._models / source.fingerprint).exists():
                    source.copy_to(folder)
            self._release(self._give_name(model, name))
        return self._stored(self._names / model.kind / name)

    def install(
        self,
        parts: Mapping[str, StoredModel],
        named: Sequence[StoredModel],
        name: str,
        replace: bool,
    ) -> StoredModel:
        """Moves another store's `parts` in, from this one's scratch. The first of `named` gets the
        name last, so it is not seen before it is whole.
        """
        check_name(name)
        present = self._named(name, named[0].kind)
        if present and present.bundled and present == named[0]:
            return present
        with self._lock():
            new = [model for model in named if self._named(name, model.kind) != model]
            for model in new:
                self.check_free(name, model.kind, replace)
            for path, part in parts.items():
                self._move_in(part, self.root / path.replace(EXPORTS, IMPORTED, 1))
            released: set[str] = set()
            for model in reversed(new):
                released |= self._give_name(model, name)
            self._release(released)
        return self.find(name, named[0].kind)

    def keep(self, model: StoredModel) -> None:
        """Copies a model in with no name. It goes with the last named one that needs it."""
        folder = self._models / model.fingerprint
        if model not in self.bundled and not folder.exists():
            with self._lock():
                if not folder.exists():
                    model.copy_to(folder)

    def write_note(self, name: str, content: str) -> None:
        """Of where something is on this machine. Notes are no part of any model."""
        with self.scratch() as scratch:
            (draft := scratch / "note").write_text(content)
            (self.root / _NOTES).mkdir(exist_ok=True)
            draft.replace(self.root / _NOTES / name)

    def read_note(self, name: str) -> str | None:
        path = self.root / _NOTES / name
        return path.read_text() if _NAME.fullmatch(name) and path.is_file() else None

    def export_of(
        self, fingerprint: str, precision: str, *, imported: bool = True
    ) -> StoredModel | None:
        """The graphs of an encoder or a language model: this machine's own, or else imported ones.

        A traced model has fp32 alone, which then stands for every precision.
        """
        if not (_NAME.fullmatch(fingerprint) and _NAME.fullmatch(precision)):
            return None
        for wanted in (precision, "fp32"):
            for parent in (EXPORTS, IMPORTED) if imported else (EXPORTS,):
                folder = self.root / parent / fingerprint / wanted
                if folder.is_dir():
                    export = StoredModel.open(folder)
                    if wanted == precision or export.settings.get("traced"):
                        return export
        return None

    def parts(self, model: StoredModel) -> dict[str, StoredModel]:
        """A model and all that it needs, but the bundled parser, by their folders under a root."""
        found = {f"models/{model.fingerprint}": model}
        for fingerprint in sorted(model.needs):
            part = self.get(fingerprint, "encoder") or self.get(fingerprint, "parser")
            if part and not (part.kind == "parser" and part.bundled):
                found[f"models/{fingerprint}"] = part
        for needed in self._exports_needed(model):
            if export := self.export_of(needed["fingerprint"], needed["precision"]):
                found[f"{EXPORTS}/{needed['fingerprint']}/{export.folder.name}"] = export
        return found

    def lacking(self, model: StoredModel) -> list[dict[str, str]]:
        """The encoders and language models that it needs, and whose graphs are not here."""
        needed = self._exports_needed(model)
        return [one for one in needed if not self.export_of(one["fingerprint"], one["precision"])]

    def portable(self, fingerprints: Iterable[str]) -> dict[str, Path]:
        """The files of these models and of all that they need, by their paths under the root."""
        wanted = set(fingerprints)
        for fingerprint in list(wanted):
            if predictor := self.get(fingerprint, "predictor"):
                # A manifest may be someone else's, and a fingerprint must not lead out of the store.
                wanted.update(filter(_NAME.fullmatch, predictor.needs))
        wanted -= {model.fingerprint for model in self.bundled}
        parents = self._models, self.root / EXPORTS, self.root / IMPORTED
        folders = [parent / name for name in wanted for parent in parents]
        if wanted:
            folders.append(self.root / EXPORTS / "sources")
        paths = (path for folder in folders for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path for path in paths}

    def remove(self, name: str, kind: str) -> None:
        if not self.has_name(name, kind):
            if any(name == model.name for model in self.bundled):
                raise ArduoError(Reason.MODEL_PROTECTED, f"{name!r} is bundled with Arduo")
            raise ArduoError(Reason.MODEL_NOT_FOUND, f"no stored model is named {quoted(name)}")
        with self._lock():
            released = self._holds(alias := self._names / kind / name)
            alias.unlink()
            self._release(released)

    def _exports_needed(self, model: StoredModel) -> list[dict[str, str]]:
        """A bundled encoder runs as it is. A fine-tuned one is stored as weights, and needs one."""
        own = {"name": model.name, "fingerprint": model.fingerprint, "precision": "fp32"}
        needed = []
        for one in [own] if model.kind == "encoder" else model.exported:
            stored = self.get(one["fingerprint"], "encoder")
            if not (stored and "layers" in stored.settings):
                needed.append(one)
        return needed

    def _named(self, name: str, kind: str) -> StoredModel | None:
        """None for a damaged one too."""
        try:
            return self.get(name, kind)
        except ArduoError:
            return None

    def _move_in(self, model: StoredModel, folder: Path) -> None:
        """What is there already stays, unless it is damaged."""
        if folder.exists():
            with suppress(ArduoError):
                if StoredModel.open(folder).is_whole():
                    return
            with self.scratch() as wastebasket:
                folder.rename(wastebasket / folder.name)
        folder.parent.mkdir(parents=True, exist_ok=True)
        model.folder.rename(folder)

    def _give_name(self, model: StoredModel, name: str) -> set[str]:
        """Returns what the name held before."""
        aliases = self._names / model.kind
        aliases.mkdir(parents=True, exist_ok=True)
        released = self._holds(aliases / name)
        draft = aliases / ".writing"
        draft.write_text(model.fingerprint)
        draft.replace(aliases / name)
        return released

    def _lock(self) -> BaseFileLock:
        self.root.mkdir(parents=True, exist_ok=True)
        return FileLock(self.root / "lock")

    def _release(self, fingerprints: set[str]) -> None:
        """Deletes those of these models, and their exports, that no name needs any longer."""
        postponed = self.root / "released"
        if postponed.exists():
            fingerprints = fingerprints | set(postponed.read_text().split())
        for alias in self._aliases("*"):
            if not self._readable(alias):
                return  # what it needs is unknown, so all files stay
            fingerprints -= self._holds(alias)
        in_use = []
        for folder in [*self._models.glob("*"), *self.root.glob(f"{IMPORTED}/*")]:
            if folder.name in fingerprints:
                try:
                    self._delete(folder)
                except PermissionError:  # Windows moves no file that a process has loaded
                    in_use.append(folder.name)
        if in_use:
            postponed.write_text("\n".join(in_use))
        else:
            postponed.unlink(missing_ok=True)

    def _delete(self, folder: Path) -> None:
        """Each folder is moved away first, so that none is ever seen half deleted."""
        with self.scratch() as wastebasket:
            exports = self.root / EXPORTS / folder.name
            if folder.parent == self._models and exports.exists():
                exports.rename(wastebasket / EXPORTS)
            folder.rename(wastebasket / folder.name)

    def _aliases(self, kind: str) -> list[Path]:
        return sorted(path for path in self._names.glob(f"{kind}/*") if _NAME.fullmatch(path.name))

    def _stored(self, alias: Path) -> StoredModel:
        return StoredModel.open(self._models / alias.read_text().strip(), alias.name)

    def _readable(self, alias: Path) -> StoredModel | None:
        try:
            return self._stored(alias)
        except (ArduoError, OSError):
            return None

    def _holds(self, alias: Path) -> set[str]:
        model = self._readable(alias)
        return {model.folder.name, *model.needs} if model else set()


def _folded(name: str) -> str:
    """As a file's name on macOS and Windows, which ignore letter case, and Windows a last dot."""
    return name.lower().rstrip(".")
