"""What must hold of someone else's model before it enters the store."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError, Message

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_services.runtime.models import FINGERPRINT, MANIFEST, StoredModel

_FILE_NAME = re.compile(
    r"[A-Za-z0-9_][A-Za-z0-9._-]{0,99}\.(?:onnx|data|safetensors|npy|json|json\.gz|txt|model|jinja)"
)
"""Graphs, weights, tables and the files of a tokeniser: no program, pickle or folder."""
_LARGEST_TABLE = 256 << 20
"""Unpacked. The tables of a parser take a few megabytes."""


def check_file_name(name: str) -> None:
    if not _FILE_NAME.fullmatch(name) or name.lower() == MANIFEST:
        raise ArduoError(Reason.BAD_MODEL, f"a model cannot hold a file named {quoted(name, 200)}")


def check_contents(model: StoredModel) -> None:
    """A manifest with a value of the wrong type raises TypeError or the like."""
    model.message()  # or listing the store would fail
    files = model.manifest["files"]
    for needed in model.exported:
        if not FINGERPRINT.fullmatch(needed["fingerprint"]):
            raise ArduoError(Reason.BAD_MODEL, f"{quoted(needed['fingerprint'])} is no fingerprint")
    if "layers" in model.settings and isinstance(model.settings["layers"], list):
        for name in model.settings["layers"]:
            if not name.endswith(".onnx"):  # it would be run without the check below
                raise ArduoError(Reason.BAD_MODEL, f"the layer {quoted(name)} is no ONNX file")
    for name in files:
        if name.endswith(".gz"):
            _check_table(model.folder / name)
        if name.endswith(".onnx"):
            for location in _external_locations(_graph(model.folder / name)):
                if location not in files:
                    cause = f"{name} reads {quoted(location, 200)}, which is no file of its model"
                    raise ArduoError(Reason.BAD_MODEL, cause)


def _check_table(path: Path) -> None:
    try:
        with gzip.open(path) as file:
            size = file.seek(_LARGEST_TABLE + 1)  # which stops at the end, and keeps nothing
    except gzip.BadGzipFile:
        raise ArduoError(Reason.BAD_MODEL, f"{path.name} is no gzip file") from None
    if size > _LARGEST_TABLE:
        cause = f"{path.name} would unpack to more than {_LARGEST_TABLE >> 20} MiB"
        raise ArduoError(Reason.BAD_MODEL, cause)


def _graph(path: Path) -> onnx.ModelProto:
    try:
        return onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        raise ArduoError(Reason.BAD_MODEL, f"{path.name} is no ONNX graph") from None


def _external_locations(message: Message) -> Iterator[str]:
    """Of every tensor, wherever it is: in an attribute, a subgraph or a function too."""
    if isinstance(message, onnx.TensorProto):
        yield from (entry.value for entry in message.external_data if entry.key == "location")
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in value if field.is_repeated else [value]:
                yield from _external_locations(part)
