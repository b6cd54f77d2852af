"""NumPy arrays to and from the `Tensor` message."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from arduo_api.v1.common_pb2 import DATA_TYPE_FLOAT32, DATA_TYPE_FLOAT64, Tensor

_LAYOUTS = {DATA_TYPE_FLOAT32: "<f4", DATA_TYPE_FLOAT64: "<f8"}


def to_tensor(array: NDArray[np.floating]) -> Tensor:
    kind = DATA_TYPE_FLOAT64 if array.dtype == np.float64 else DATA_TYPE_FLOAT32
    data = array.astype(_LAYOUTS[kind], copy=False).tobytes()
    return Tensor(type=kind, shape=array.shape, data=data)


def from_tensor(tensor: Tensor) -> NDArray[Any]:
    """A read-only array."""
    return np.frombuffer(tensor.data, _LAYOUTS[tensor.type]).reshape(tuple(tensor.shape))
