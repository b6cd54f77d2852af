"""A model as a folder: a manifest and the files that it lists. Opening one runs no code from it."""

import hashlib
import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from arduo_api.errors import ArduoError, Reason
from arduo_api.scratch import scratch_folder
from arduo_api.v1.common_pb2 import Model, ModelRef

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
FINGERPRINT = re.compile(r"[0-9a-f]{32}")
BUNDLED = Path(__file__).parents[1] / "bundled"
SHARED = "shared"
"""A folder beside models, for files that several of them list."""

WORD_SPLITTER = ModelRef(name="none", fingerprint="word-splitter-1")
"""How a predictor records `--parser none`."""
STANZA_PREFIX = "stanza-"
"""Before its language, in the name of a parser of Stanza's."""

_IDENTITY = ("format_version", "kind", "settings", "files")


@dataclass(frozen=True, eq=False)
class StoredModel:
    """Two are equal when their fingerprints are, so that a cache loads each once."""

    name: str
    folder: Path
    manifest: dict[str, Any]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StoredModel) and other.fingerprint == self.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    @classmethod
    def open(cls, folder: Path, name: str | None = None) -> "StoredModel":
        try:
            manifest = json.loads((folder / MANIFEST).read_bytes())
            version, *_ = (manifest[key] for key in _IDENTITY)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ArduoError(
                Reason.BAD_MODEL, f"{folder} has no valid {MANIFEST}: {error}"
            ) from None
        if version != FORMAT_VERSION:
            raise ArduoError(
                Reason.BAD_MODEL,
                f"{folder} has format version {version}, and this release reads "
                f"{FORMAT_VERSION}; upgrade Arduo",
            )
        return cls(name or folder.name, folder, manifest)

    @property
    def kind(self) -> str:
        return str(self.manifest["kind"])

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.manifest["settings"])

    @property
    def encoders(self) -> list[dict[str, str]]:
        """Those that a predictor reads. A manifest may give a lone one as "encoder"."""
        settings = self.settings
        return [settings["encoder"]] if "encoder" in settings else settings.get("encoders", [])

    @property
    def exported(self) -> list[dict[str, str]]:
        """The encoders and the language model that a predictor reads, each with its precision."""
        language_model = self.settings.get("language_model")
        return self.encoders + ([{"precision": "fp32", **language_model}] if language_model else [])

    @property
    def parser(self) -> ModelRef:
        """The one that a predictor was trained with. It is empty for given trees, and release
        0.2.0 recorded no name.
        """
        settings = self.settings
        return ModelRef(
            name=settings.get("parser_name", ""), fingerprint=settings.get("parser", "")
        )

    @property
    def has_first_lexicon(self) -> bool:
        """Whether `train` of release 0.2.0 fitted it, which recorded no parser's name."""
        return "training" in self.manifest and "parser_name" not in self.manifest["settings"]

    @property
    def needs(self) -> set[str]:
        """The fingerprints of the other models that it runs with."""
        found = {model["fingerprint"] for model in self.exported} | {self.parser.fingerprint}
        return found - {""}

    @property
    def bundled(self) -> bool:
        return self.folder.parent == BUNDLED

    @cached_property
    def fingerprint(self) -> str:
        """Covers what decides the model's results, and so not its credits or metrics."""
        identity = json.dumps([self.manifest[key] for key in _IDENTITY], sort_keys=True)
        return hashlib.sha256(identity.encode()).hexdigest()[:32]

    def file(self, name: str) -> Path:
        """A listed file, checked against its digest."""
        for path in (self.folder / name, self.folder.parent / SHARED / name):
            if Path(name).name == name and path.is_file():
                if digest(path) == self.manifest["files"].get(name):
                    return path
                break
        raise ArduoError(Reason.BAD_MODEL, f"the model {self.name!r} has lost or changed {name!r}")

    def is_whole(self) -> bool:
        try:
            return all(map(self.file, self.manifest["files"]))
        except ArduoError:
            return False

    def copy_to(self, folder: Path) -> "StoredModel":
        files = {name: self.file(name) for name in self.manifest["files"]}
        return write_model(folder, self.kind, self.settings, files, self.manifest)

    def ref(self) -> ModelRef:
        return ModelRef(name=self.name, fingerprint=self.fingerprint)

    def message(self) -> Model:
        return Model(
            ref=self.ref(),
            kind=self.kind,
            bundled=self.bundled,
            description=self.manifest.get("description", ""),
            manifest=json.dumps(self.manifest),
            open=self.manifest.get("open"),
        )


def write_model(
    folder: Path,
    kind: str,
    settings: Mapping[str, Any],
    files: Mapping[str, bytes | Path],
    about: Mapping[str, Any],
) -> StoredModel:
    """Creates `folder`, whole or not at all. `about` holds description, data and metrics."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(folder.parent, ".writing-") as scratch:
        draft = scratch / "model"
        draft.mkdir()
        for name, content in files.items():
            if isinstance(content, Path):
                shutil.copyfile(content, draft / name)
            else:
                (draft / name).write_bytes(content)
        digests = {name: digest(draft / name) for name in files}
        manifest = {"format_version": FORMAT_VERSION, "kind": kind, **about}
        manifest |= {"settings": settings, "files": digests}
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
        draft.rename(folder)
    return StoredModel.open(folder)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
