"""The regressors that a user may name. Each fits one label."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TensorProto
from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, KFold

from arduo_services.inference.batching import cores
from arduo_services.regression.fitting.kernels import KernelMachine, gaussian_process
from arduo_services.regression.fitting.layout import Fitted, Indices, Layout, Matrix, Values
from arduo_services.regression.fitting.scaling import Scaler
from arduo_services.training.graph import OPSETS, Graph

Regressor = Callable[[Matrix, Values, Layout, int], Fitted]
"""From rows, a label's values, the rows' layout and a seed."""

_TREES_FROM = 500
_TREES_SHARE = 0.3
_LARGEST_GRAM = 15_000


@dataclass
class Linear:
    slopes: Values
    bias: float

    def predict(self, rows: Matrix) -> Values:
        return rows @ self.slopes + self.bias

    def graph(self, graph: Graph, rows: str) -> str:
        exact = graph.op("Cast", rows, to=TensorProto.DOUBLE)
        products = graph.op("MatMul", exact, graph.exact(self.slopes[:, None]))
        return graph.op("Add", graph.op("Cast", products, to=TensorProto.FLOAT), self.bias)


@dataclass
class _Estimator:
    """One of scikit-learn's, on the first `width` columns."""

    estimator: Any
    width: int

    def predict(self, rows: Matrix) -> Values:
        return np.asarray(self.estimator.predict(rows[:, : self.width]), np.float64)

    def graph(self, graph: Graph, rows: str) -> str:
        from skl2onnx import to_onnx  # slow to import, and evaluating does without it

        knn = isinstance(self.estimator, neighbors.KNeighborsRegressor)
        model = to_onnx(
            self.estimator,
            np.zeros((1, self.width), np.float32),
            target_opset=OPSETS,
            options={"optim": "cdist"} if knn else None,
        )
        (scores,) = graph.inline(model, X=graph.op("Slice", rows, [0], [self.width], [1]))
        return graph.op("Reshape", scores, [-1, 1])


@dataclass
class _Sum:
    parts: list[tuple[float, Fitted]]

    def predict(self, rows: Matrix) -> Values:
        return np.asarray(sum(share * part.predict(rows) for share, part in self.parts))

    def graph(self, graph: Graph, rows: str) -> str:
        return graph.op("Sum", *(graph.op("Mul", p.graph(graph, rows), s) for s, p in self.parts))


@dataclass
class _Standardised:
    scaler: Scaler
    inner: Fitted
    mean: float
    deviation: float

    def predict(self, rows: Matrix) -> Values:
        return self.inner.predict(self.scaler(rows)) * self.deviation + self.mean

    def graph(self, graph: Graph, rows: str) -> str:
        scores = self.inner.graph(graph, self.scaler.graph(graph, rows))
        return graph.op("Add", graph.op("Mul", scores, self.deviation), self.mean)


@dataclass
class _ByLength:
    """The mean of each bin of length, which is the first column."""

    means: Values
    width: int

    def predict(self, rows: Matrix) -> Values:
        return self.means.take(_bin(rows, self.width), mode="clip")

    def graph(self, graph: Graph, rows: str) -> str:
        length = graph.op("Cast", graph.op("Slice", rows, [0], [1], [1]), to=TensorProto.INT64)
        place = graph.op("Div", graph.op("Add", length, self.width // 2), self.width)
        return graph.op("Gather", self.means, graph.op("Min", place, len(self.means) - 1))


def _bin(rows: Matrix, width: int) -> Indices:
    return (rows[:, 0].astype(np.int64) + width // 2) // width


def _mean(rows: Matrix, values: Values, layout: Layout, seed: int) -> Fitted:
    return _ByLength(values.mean(keepdims=True), 1)


def _length_bin(rows: Matrix, values: Values, layout: Layout, seed: int) -> Fitted:
    """A bin with no training rows lies between its neighbours."""
    filled, place, counts = np.unique(_bin(rows, layout.bin_width), False, True, True)
    means = np.bincount(place, values) / counts
    return _ByLength(np.interp(np.arange(filled[-1] + 1), filled, means), layout.bin_width)


def _standardised(fit: Regressor) -> Regressor:
    """So that no result depends on the unit of a feature or a label."""

    def fitted(rows: Matrix, values: Values, layout: Layout, seed: int) -> Fitted:
        scaler, mean, deviation = Scaler(rows, layout), values.mean(), values.std() or 1.0
        with warnings.catch_warnings(action="ignore"):  # of convergence and conditioning
            inner = fit(scaler(rows), (values - mean) / deviation, scaler.layout, seed)
        return _Standardised(scaler, inner, float(mean), float(deviation))

    return fitted


def _auto(rows: Matrix, values: Values, layout: Layout, seed: int) -> Fitted:
    """A Gaussian process; with enough rows, blended with boosted trees on the features alone."""
    process = gaussian_process(rows, values, layout, seed)
    if len(rows) < _TREES_FROM or layout.features < 2:
        return process
    # Trees are flat beyond what they saw, so a line carries the trend with length.
    leading = np.isin(layout.blocks, ("length", "base"))
    slopes = np.zeros(len(leading))
    slopes[leading] = np.linalg.lstsq(rows[:, leading], values)[0]
    line = Linear(slopes, 0.0)
    trees = ensemble.HistGradientBoostingRegressor(
        learning_rate=0.03,
        max_iter=min(400, 50 + len(rows) // 8),
        max_leaf_nodes=12,
        max_features=0.3,
        early_stopping=False,
        random_state=seed,
    ).fit(rows[:, : layout.features], values - line.predict(rows))
    boosted = _Estimator(trees, layout.features)
    return _Sum([(1 - _TREES_SHARE, process), (_TREES_SHARE, line), (_TREES_SHARE, boosted)])


def _svr(rows: Matrix, values: Values, layout: Layout, seed: int) -> Fitted:
    """scikit-learn's defaults. BLAS makes the kernel many times faster than libsvm does."""
    gamma = 1 / (rows.shape[1] * float(rows.var()) or 1)
    if len(rows) <= _LARGEST_GRAM:
        machine = svm.SVR(kernel="precomputed").fit(rbf_kernel(rows, gamma=gamma), values)
    else:
        machine = svm.SVR(gamma=gamma, cache_size=1000).fit(rows, values)
    bias, width = float(machine.intercept_[0]), rows.shape[1]
    if not len(machine.support_):
        return Linear(np.zeros(width), bias)
    reach = np.full(width, gamma**0.5)
    return KernelMachine(
        np.zeros(width), rows[machine.support_], reach, machine.dual_coef_[0], bias
    )


def _linear(make: Callable[[int], Any]) -> Regressor:
    def fit(rows: Matrix, values: Values, layout: Layout, seed: int) -> Fitted:
        found = make(seed).fit(rows, values)
        found = getattr(found, "best_estimator_", found)
        return Linear(found.coef_.astype(np.float64), float(np.ravel(found.intercept_)[0]))

    return fit


def _linear_svm(seed: int) -> Any:
    machine = svm.LinearSVR(epsilon=0.1, max_iter=2000, random_state=seed)
    folds = KFold(3, shuffle=True, random_state=seed)
    return GridSearchCV(
        machine, {"C": [0.001, 0.01, 0.1]}, scoring="neg_mean_squared_error", cv=folds
    )


def _sgd(rows: Matrix, values: Values, layout: Layout, seed: int) -> Fitted:
    """A row's squared length is about its width, and a step above the inverse of that diverges."""
    step = min(0.01, 1 / rows.shape[1])
    make = _linear(lambda seed: linear_model.SGDRegressor(eta0=step, random_state=seed))
    return make(rows, values, layout, seed)


def _passive_aggressive(seed: int) -> Any:
    """What scikit-learn's `PassiveAggressiveRegressor` became."""
    return linear_model.SGDRegressor(
        "epsilon_insensitive", penalty=None, learning_rate="pa1", eta0=1.0, random_state=seed
    )


def _stock(kind: Any) -> Regressor:
    def fit(rows: Matrix, values: Values, layout: Layout, seed: int) -> Fitted:
        estimator = kind()
        ours = {"random_state": seed, "n_jobs": cores(), "n_neighbors": min(5, len(rows))}
        estimator.set_params(**{k: v for k, v in ours.items() if k in estimator.get_params()})
        return _Estimator(estimator.fit(rows, values), rows.shape[1])

    return fit


_least_squares = _standardised(_linear(lambda _: linear_model.LinearRegression()))

BASELINES: dict[str, tuple[Regressor, tuple[str, ...]]] = {
    "mean": (_mean, ("length",)),
    "length-bin": (_length_bin, ("length",)),
    "flesch-kincaid": (_least_squares, ("read_flesch_kincaid_grade",)),
    "word-and-sentence-length": (_least_squares, ("read_word_length", "tokens_per_sent")),
}
"""Each has its own features."""

_LEARNERS: dict[str, Regressor] = {
    "auto": _auto,
    "ridge": _linear(lambda _: linear_model.RidgeCV(np.logspace(-1, 5, 19))),
    "linear-svm": _linear(_linear_svm),
    "svr": _svr,
    "random-forest": _stock(ensemble.RandomForestRegressor),
    "gradient-boosting": _stock(ensemble.GradientBoostingRegressor),
    "adaboost": _stock(ensemble.AdaBoostRegressor),
    "decision-tree": _stock(tree.DecisionTreeRegressor),
    "knn": _stock(neighbors.KNeighborsRegressor),
    "sgd": _sgd,
    "passive-aggressive": _linear(_passive_aggressive),
}
ON_ONE_CORE = ("gradient-boosting", "adaboost", "decision-tree")
"""They are slow and release the GIL, so several can be fitted at once."""
REGRESSORS = {name: _standardised(fit) for name, fit in _LEARNERS.items()}
REGRESSORS |= {name: fit for name, (fit, _) in BASELINES.items()}
