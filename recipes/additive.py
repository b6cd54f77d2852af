"""The part of a bundled model that can be put into words: a sum of one curve for each feature."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

import numpy as np

from arduo_services.regression.fitting.layout import Layout
from arduo_services.regression.fitting.scaling import Scaler
from arduo_services.regression.scoring.predictor import Cause
from arduo_services.training.graph import Graph

Groups = Mapping[str, tuple[str, str, str, int]]
"""By a cause's name: patterns of its features, the first of which decides between its two wordings;
those; and `Cause.sign`."""


class Basis:
    """Each feature as a z-score; those that `bend` also have a second slope above their mean."""

    def __init__(self, features: np.ndarray, names: Sequence[str], bend: np.ndarray) -> None:
        blocks = np.full(len(names), "whole")
        self._scaler = Scaler(features, Layout(blocks, len(names)))
        kept = self._scaler.columns
        self._bent = np.flatnonzero(bend[kept])
        self._lift = self._scaler(features)[:, self._bent].clip(0).mean(axis=0)
        self.names = np.array(names)[[*kept, *kept[self._bent]]]
        """The feature behind each column."""

    def __call__(self, features: np.ndarray) -> np.ndarray:
        standard = self._scaler(features)
        return np.hstack([standard, standard[:, self._bent].clip(0) - self._lift])

    def graph(self, graph: Graph, features: str) -> str:
        standard = self._scaler.graph(graph, features)
        above = graph.op("Relu", graph.op("Gather", standard, self._bent, axis=1))
        return graph.op("Concat", standard, graph.op("Sub", above, self._lift), axis=1)

    def _matching(self, patterns: str) -> list[bool]:
        return [any(fnmatchcase(name, p) for p in patterns.split()) for name in self.names]

    def grouped(self, slopes: np.ndarray, groups: Groups) -> np.ndarray:
        """[columns, causes]: each slope under the first group that matches its feature."""
        matches = np.transpose([self._matching(patterns) for patterns, *_ in groups.values()])
        assert np.any(matches, axis=1).all()
        return slopes[:, None] * np.eye(len(groups))[np.argmax(matches, axis=1)]


def causes(groups: Groups, features: np.ndarray, names: Sequence[str]) -> list[Cause]:
    indicators = [patterns.split()[0] for patterns, *_ in groups.values()]
    return [
        Cause(name, feature, round(float(np.nanmean(features[:, names.index(feature)])), 3), *words)
        for (name, (_, *words)), feature in zip(groups.items(), indicators, strict=True)
    ]


def explained(graph: Graph, base: float, parts: str, score: str, **outputs: str) -> bytes:
    """For one label. Where `score` was bent to stay in range, `parts` shrink alike to add up to it."""
    op = graph.op
    raw, wanted = op("ReduceSum", parts, [1]), op("Sub", score, base)
    factor = op("Where", op("Less", op("Abs", raw), 1e-3), 1.0, op("Div", wanted, raw))
    shares = op("Concat", op("Add", op("Mul", score, 0.0), base), op("Mul", parts, factor), axis=1)
    return graph.serialise({"scores": score, "parts": op("Unsqueeze", shares, [1]), **outputs})
