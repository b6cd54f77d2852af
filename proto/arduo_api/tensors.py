"""NumPy arrays to and from the `Tensor` message, and the names of precisions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arduo_api.v1.common_pb2 import DATA_TYPE_FLOAT32, DATA_TYPE_FLOAT64, Tensor
from arduo_api.v1.embedding_pb2 import PRECISION_FP16, PRECISION_FP32, PRECISION_INT8

PRECISIONS = {"fp32": PRECISION_FP32, "fp16": PRECISION_FP16, "int8": PRECISION_INT8}
PRECISION_NAMES = {number: name for name, number in PRECISIONS.items()}

_LAYOUTS = {DATA_TYPE_FLOAT32: "<f4", DATA_TYPE_FLOAT64: "<f8"}


def to_tensor(array: NDArray[np.floating]) -> Tensor:
    kind = DATA_TYPE_FLOAT64 if array.dtype == np.float64 else DATA_TYPE_FLOAT32
    data = array.astype(_LAYOUTS[kind], copy=False).tobytes()
    return Tensor(type=kind, shape=array.shape, data=data)


def from_tensor(tensor: Tensor) -> NDArray[Any]:
    """A read-only array."""
    return np.frombuffer(tensor.data, _LAYOUTS[tensor.type]).reshape(tuple(tensor.shape))
