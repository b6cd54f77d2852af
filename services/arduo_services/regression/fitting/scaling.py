"""Puts columns on one scale, learnt from the training rows alone."""

import numpy as np

from arduo_services.regression.fitting.layout import Layout, Matrix
from arduo_services.training.graph import Graph

_FARTHEST = 4.0
"""In standard deviations. Nothing is known of what lies further out, so it counts as this far."""
_RARE = 0.02


class Scaler:
    """z-scores, with a missing value at the mean. A share that few rows have is dropped."""

    def __init__(self, rows: Matrix, layout: Layout) -> None:
        present = np.isfinite(rows)
        counts = np.maximum(present.sum(axis=0), 1)
        mean = np.where(present, rows, 0).sum(axis=0, dtype=np.float64) / counts
        centred = np.where(present, rows - mean.astype(np.float32), 0)
        deviation = np.sqrt(np.einsum("rc,rc->c", centred, centred, dtype=np.float64) / counts)
        useful = deviation > 1e-6 * np.maximum(abs(mean), 1e-3)
        shares = np.char.endswith(layout.blocks, "-shares")
        useful &= ~shares | (np.count_nonzero(rows, axis=0) >= _RARE * len(rows))
        useful[0] |= not useful.any()  # a regressor needs a column, if only of zeros
        self.columns = np.flatnonzero(useful)
        self.mean = mean[useful].astype(np.float32)
        self.scale = (1 / np.where(deviation > 0, deviation, np.inf))[useful].astype(np.float32)
        kept = layout.blocks[useful]
        self.layout = layout._replace(blocks=kept, features=int(useful[: layout.features].sum()))
        self.limit = np.where(kept == "length", np.inf, _FARTHEST).astype(np.float32)

    def __call__(self, rows: Matrix) -> Matrix:
        standard = (rows[:, self.columns] - self.mean) * self.scale
        clipped: Matrix = np.nan_to_num(standard, copy=False).clip(-self.limit, self.limit)
        return clipped

    def graph(self, graph: Graph, rows: str) -> str:
        kept = graph.op("Gather", rows, self.columns, axis=1)
        standard = graph.op("Mul", graph.op("Sub", kept, self.mean), self.scale)
        standard = graph.op("Where", graph.op("IsNaN", standard), 0.0, standard)
        return graph.op("Max", graph.op("Min", standard, self.limit), -self.limit)
