"""A model keeps a digest of each example that it learnt from, so that a test on it can be refused."""

import hashlib
from collections.abc import Iterable
from io import BytesIO

import numpy as np
from numpy.typing import NDArray

from arduo_api.v1.embedding_pb2 import TuningExample
from arduo_services.runtime.models import StoredModel

ROWS_FILE = "rows.npy"


def digests(examples: Iterable[TuningExample]) -> NDArray[np.uint64]:
    contents = (f"{e.span.start} {e.span.end} {e.text}".encode() for e in examples)
    return np.array([int.from_bytes(hashlib.sha256(c).digest()[:8]) for c in contents], np.uint64)


def rows_file(*parts: NDArray[np.uint64]) -> bytes:
    np.save(content := BytesIO(), np.unique(np.concatenate(parts)))
    return content.getvalue()


def recorded(model: StoredModel) -> NDArray[np.uint64]:
    listed = ROWS_FILE in model.manifest["files"]
    return np.load(model.file(ROWS_FILE)) if listed else np.zeros(0, np.uint64)


def seen_by(model: StoredModel, examples: Iterable[TuningExample]) -> NDArray[np.bool_]:
    return np.isin(digests(examples), recorded(model))
