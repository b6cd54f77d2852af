"""What a regressor is told of its matrix, and what it gives back."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from arduo_services.training.graph import Graph

Matrix = NDArray[np.float32]
Values = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Layout(NamedTuple):
    blocks: NDArray[np.str_]
    """The block of each column. That of the length, if it is there, is "length"."""
    features: int
    """How many columns come before the vectors."""
    bin_width: int = 5


class Fitted(Protocol):
    """A regressor for one label."""

    def predict(self, rows: Matrix) -> Values: ...

    def graph(self, graph: Graph, rows: str) -> str:
        """The same as `predict`, as float32 [rows, 1]."""
