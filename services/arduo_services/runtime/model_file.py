"""One file with a model and all that it needs: a ZIP archive, laid out as a store is.

arduo-model.json                  the model's name and fingerprint, and each manifest's digest
models/FINGERPRINT/               the model; its bundled or fine-tuned encoder; its own parser
exports/FINGERPRINT/PRECISION/    an encoder or a language model in ONNX

Each folder's manifest has the digests of its files.
"""

import json
import re
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from arduo_api import __version__
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_services.runtime.model_checks import check_contents, check_file_name
from arduo_services.runtime.models import FINGERPRINT, MANIFEST, StoredModel, digest
from arduo_services.runtime.store import Store

INDEX = "arduo-model.json"
_VERSION = 1
_FOLDER = re.compile(
    rf"models/{FINGERPRINT.pattern}|exports/{FINGERPRINT.pattern}/(?:fp32|fp16|int8)"
)
_NAMED_KINDS = (["predictor"], ["encoder"], ["predictor", "encoder"])
_LARGEST_JSON = 16 << 20
_MOST_ENTRIES = 10_000
_MOST_GROWTH = 10
"""Of the whole when unpacked. Arduo compresses nothing, and weights hardly shrink."""


class Contents(NamedTuple):
    name: str
    named: list[StoredModel]
    """What has the name: the model, and then any encoder that was fine-tuned with it."""
    parts: dict[str, StoredModel]
    """All the models, as `Store.parts` gives them."""


def write_model_file(path: Path, contents: Contents) -> None:
    index = {
        "format_version": _VERSION,
        "written_by": f"Arduo {__version__}",
        "name": contents.name,
        "named": [model.fingerprint for model in contents.named],
        "manifests": {
            folder: digest(part.folder / MANIFEST) for folder, part in contents.parts.items()
        },
    }
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as archive:
        archive.writestr(INDEX, json.dumps(index, indent=1))
        for folder, part in contents.parts.items():
            archive.write(part.folder / MANIFEST, f"{folder}/{MANIFEST}")
            for name in part.manifest["files"]:
                check_file_name(name)
                archive.write(part.file(name), f"{folder}/{name}")


@contextmanager
def unpacked(path: Path, store: Store) -> Iterator[Contents]:
    """The file's models, checked, in a scratch folder of the store."""
    with _opened(path) as archive, store.scratch() as scratch:
        try:
            contents = _unpack(archive, scratch, path.stat().st_size)
        except ArduoError as error:
            raise _refusal(path, error.message) from None
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise _refusal(path, f"it is damaged ({error}); copy it again") from None
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
            cause = f"its index or a manifest is malformed ({type(error).__name__}: {error})"
            raise _refusal(path, cause) from None
        except OSError as error:
            cause = f"cannot unpack {path} into {store.root}: {error.strerror or error}"
            raise ArduoError(Reason.CANNOT_WRITE, cause) from None
        yield contents


def _opened(path: Path) -> zipfile.ZipFile:
    try:
        with path.open("rb") as file:
            begins_well = INDEX.encode() in file.read(64)
        archive = zipfile.ZipFile(path)
    except OSError as error:
        cause = f"cannot read {path}: {error.strerror or error}"
        raise ArduoError(Reason.BAD_INPUT, cause) from None
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        if begins_well:
            raise _refusal(path, "it is cut short or damaged; copy it again") from None
        archive = None
    if archive and INDEX in archive.namelist():
        return archive
    if archive:
        archive.close()
    raise _refusal(path, "it is not a file that `arduo models export` wrote")


def _refusal(path: Path, cause: str) -> ArduoError:
    return ArduoError(Reason.BAD_MODEL, f"cannot import {path}: {cause}")


def _bad(cause: str) -> ArduoError:
    return ArduoError(Reason.BAD_MODEL, cause)


def _unpack(archive: zipfile.ZipFile, root: Path, size: int) -> Contents:
    """Only what the index and the manifests list is written, under names that were checked."""
    entries = _entries(archive, size)
    index = _json(archive, entries.pop(INDEX))
    if index["format_version"] != _VERSION:
        raise _bad(f"its format version is {quoted(index['format_version'])}; upgrade Arduo")

    def extract(name: str, expected_digest: str) -> None:
        if name not in entries:
            raise _bad(f"it lacks {name}")
        with archive.open(entries.pop(name)) as source, (root / name).open("xb") as target:
            shutil.copyfileobj(source, target, 1 << 20)
        if digest(root / name) != expected_digest:
            raise _bad(f"{name} does not match its digest, so the file was changed or damaged")

    parts = {}
    for folder, manifest_digest in index["manifests"].items():
        if not _FOLDER.fullmatch(folder):
            raise _bad(f"{quoted(folder)} is no folder of a store")
        (root / folder).mkdir(parents=True)
        extract(f"{folder}/{MANIFEST}", manifest_digest)
        part = parts[folder] = StoredModel.open(root / folder)
        if folder.startswith("models/") and part.fingerprint != part.folder.name:
            raise _bad(f"{folder} does not match its fingerprint, so the file was changed")
        for name, file_digest in part.manifest["files"].items():
            check_file_name(name)
            extract(f"{folder}/{name}", file_digest)
        check_contents(part)
    if entries:
        raise _bad(f"it holds {quoted(min(entries), 200)}, which is no part of a model")

    model, *others = [parts[f"models/{fingerprint}"] for fingerprint in index["named"]]
    if [part.kind for part in (model, *others)] not in _NAMED_KINDS:
        raise _bad("it names no predictor or encoder")
    store = Store(root)
    lacking, needless = store.lacking(model), parts.keys() - store.parts(model).keys()
    if lacking:
        raise _bad(f"it lacks {quoted(lacking[0]['name'], 200)}, which the model needs")
    if needless:
        raise _bad(f"it holds {min(needless)}, which the model does not need")
    return Contents(str(index["name"]), [model, *others], parts)


def _entries(archive: zipfile.ZipFile, size: int) -> dict[str, zipfile.ZipInfo]:
    listed = archive.infolist()
    if len(listed) > _MOST_ENTRIES:
        raise _bad(f"it has more than {_MOST_ENTRIES:,} entries")
    unpacked_size = sum(entry.file_size for entry in listed)
    if unpacked_size > _MOST_GROWTH * size + _LARGEST_JSON:
        raise _bad(f"its {size:,} bytes would unpack to {unpacked_size:,}, as no model's do")
    entries = {}
    for entry in listed:
        name = quoted(entry.filename, 200)
        if stat.S_ISLNK(entry.external_attr >> 16):
            raise _bad(f"{name} is a link")
        is_encrypted = entry.flag_bits & 1
        if is_encrypted or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _bad(f"{name} is encrypted, or compressed otherwise than by Deflate")
        if entry.filename.endswith((INDEX, MANIFEST)) and entry.file_size > _LARGEST_JSON:
            raise _bad(f"{name} is larger than {_LARGEST_JSON >> 20} MiB")
        if entry.header_offset < 0:
            raise _bad("it is damaged; copy it again")
        if entry.filename in entries:
            raise _bad(f"it holds {name} twice")
        if not entry.is_dir():
            entries[entry.filename] = entry
    return entries


def _json(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Any:
    with archive.open(entry) as file:
        return json.loads(file.read(_LARGEST_JSON))
