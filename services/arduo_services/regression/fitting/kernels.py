"""Kernel machines: a linear part, and radial basis functions around some training rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto
from scipy import linalg, optimize
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from arduo_services.regression.fitting.layout import Layout, Matrix, Values
from arduo_services.training.graph import Graph

_TUNING_ROWS = 1200
_MOST_CENTRES = 2000
_CHUNK_ROWS = 4096
_JITTER = 1e-3


@dataclass
class KernelMachine:
    """rows · slopes + Σ weights · exp(-|(row - centre) · reach|²) + bias."""

    slopes: Values
    centres: Matrix
    reach: Values
    weights: Values
    bias: float

    def __post_init__(self) -> None:
        self.centres = self.centres.astype(np.float16).astype(np.float32)  # as they are stored

    def similarities(self, rows: Matrix) -> Values:
        found: Values = rbf_kernel(rows * self.reach, self.centres * self.reach, gamma=1)
        return found

    def predict(self, rows: Matrix) -> Values:
        parts = np.array_split(rows, 1 + len(rows) // _CHUNK_ROWS)
        curved = np.concatenate([self.similarities(part) @ self.weights for part in parts])
        return curved + rows @ self.slopes + self.bias

    def graph(self, graph: Graph, rows: str) -> str:
        """In float64, since large weights of both signs would magnify float32's last bit."""
        op, exact = graph.op, graph.exact
        rows = op("Cast", rows, to=TensorProto.DOUBLE)
        centres = op("Cast", graph.compact(self.centres.T), to=TensorProto.DOUBLE)
        products = op("MatMul", rows, op("Mul", centres, exact(2 * self.reach[:, None] ** 2)))
        own = op("ReduceSumSquare", op("Mul", rows, exact(self.reach)), [1])
        theirs = exact(((self.centres * self.reach) ** 2).sum(axis=1))
        similar = op("Exp", op("Sub", op("Sub", products, own), theirs))
        curved = op("MatMul", similar, exact(self.weights[:, None]))
        straight = op("Add", op("MatMul", rows, exact(self.slopes[:, None])), exact(self.bias))
        return op("Cast", op("Add", curved, straight), to=TensorProto.FLOAT)


def gaussian_process(rows: Matrix, values: Values, layout: Layout, seed: int) -> KernelMachine:
    """The posterior mean, for standardised rows and values, with each block's weight learnt.

    Past `_MOST_CENTRES` rows it is the subset-of-regressors approximation, whose cost is linear.
    """
    order = np.random.default_rng(seed).permutation(len(rows))
    names, block, sizes = np.unique(layout.blocks, return_inverse=True, return_counts=True)
    tuning = order[:_TUNING_ROWS]
    parts = [rows[np.ix_(tuning, block == n)] / size**0.5 for n, size in enumerate(sizes)]
    straight, curved, height, noise = _most_likely(parts, values[tuning], names)

    slope, reach = (np.sqrt(weights / sizes)[block] for weights in (straight, curved))
    machine = KernelMachine(slope, rows[order[:_MOST_CENTRES]], reach, np.zeros(0), 0)
    among = machine.similarities(machine.centres) + _JITTER * np.eye(len(machine.centres))
    whiten = height**0.5 * linalg.lapack.dtrtri(linalg.cholesky(among))[0]
    basis = np.empty((len(rows), len(slope) + len(whiten)), np.float32)
    for first in range(0, len(rows), _CHUNK_ROWS):
        part = rows[first : first + _CHUNK_ROWS]
        basis[first : first + len(part)] = np.hstack(
            [part * slope, machine.similarities(part) @ whiten]
        )
    ridge = Ridge(noise, copy_X=False).fit(basis, values)
    machine.slopes, machine.weights = (
        slope * ridge.coef_[: len(slope)],
        whiten @ ridge.coef_[len(slope) :],
    )
    machine.bias = float(ridge.intercept_)
    return machine


def _most_likely(
    parts: list[Matrix], values: Values, names: NDArray[np.str_]
) -> tuple[Values, Values, float, float]:
    """Each block's linear variance and inverse squared length scale, the curve's variance and
    the noise: those of greatest marginal likelihood, under priors that decide when rows are few.
    """
    count, size = len(parts), len(values)
    grams = np.stack([part @ part.T for part in parts]).astype(np.float32).reshape(count, -1)
    squares = grams[:, :: size + 1]
    rest = 0.3 if "base" in names else 1  # a model that is adapted explains the most
    expected = np.where(names == "base", 0.7, 0.3 * rest / count)
    prior = np.log([*expected, *[0.25 / count] * count, 0.3 * rest, 0.3])
    spread = 1.5

    def cost(logs: Values) -> tuple[float, Values]:
        straight, curved, (height, noise) = np.split(np.exp(logs).astype("f"), [count, 2 * count])
        own = curved @ squares
        curve = height * np.exp(2 * (curved @ grams).reshape(size, size) - own - own[:, None])
        covariance = (straight @ grams).reshape(size, size) + curve + 1
        covariance.flat[:: size + 1] += noise + _JITTER
        factor = linalg.cholesky(covariance.astype(np.float64), lower=True, check_finite=False)
        solved = linalg.cho_solve((factor, True), values, check_finite=False)
        inverse = np.tril(linalg.lapack.dpotri(factor, lower=True)[0]).astype(np.float32)
        pull = inverse + np.tril(inverse, -1).T - np.outer(solved, solved).astype(np.float32)
        bent = pull * curve
        by_reach = 2 * (grams @ bent.ravel() - squares @ bent.sum(axis=1))
        slopes = np.array([*(grams @ pull.ravel()), *by_reach, bent.sum() / height, pull.trace()])
        away = (logs - prior) / spread
        total = 0.5 * (values @ solved + away @ away) + np.log(factor.diagonal()).sum()
        return total, 0.5 * slopes * np.exp(logs) + away / spread

    limits = [(centre - 7, centre + 5) for centre in prior]
    options = {"maxfun": 25, "ftol": 1e-3}
    best = np.exp(optimize.minimize(cost, prior, jac=True, bounds=limits, options=options).x)
    return best[:count], best[count : 2 * count], best[-2], best[-1] + _JITTER
