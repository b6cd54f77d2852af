"""The form of every bundled sentence model: a curve for each feature, and a line in a vector."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from arduo_services.inference.session import Session
from arduo_services.regression.features.graph_inputs import GraphInputs
from arduo_services.training.graph import Graph
from recipes import datasets
from recipes.additive import Basis, Groups
from recipes.corpus import WORDS, Corpus

CAUSES: Groups = {
    "length": (
        "length_log_words log_written_words sum_characters sum_surprise count_syllables",
        "long",
        "short",
        1,
    ),
    "vocabulary": (
        "vocabulary_soft_maximum vocabulary_* sum_rare",
        "advanced words",
        "easy words",
        1,
    ),
    "idiom": ("phrase_level", "an idiom or phrasal verb", "no idiom", 1),
    "word_length": (
        "spelling_mean_letters spelling_* sum_long_words",
        "long words",
        "short words",
        1,
    ),
    "numbers": (
        "numbers_log_count sum_digits sum_numbers count_symbols",
        "numbers",
        "few numbers",
        1,
    ),
    "names": ("names_log_count names_* count_abbreviations", "names", "few names", 1),
    "clauses": ("clauses_log_finite clauses_* sum_verbs", "several clauses", "few clauses", 1),
    "structure": (
        "structure_log_longest_link structure_*",
        "far-reaching or nested phrases",
        "compact phrases",
        1,
    ),
    "punctuation": (
        "punctuation_log_commas punctuation_* sum_marks sum_commas",
        "much punctuation",
        "little punctuation",
        1,
    ),
    "grammar": ("grammar_level grammar_*", "advanced grammar", "simple grammar", 1),
}

Curve = tuple[list[float], list[float]]
"""Knots, and the values there."""

_COUNTS = ("sum_", "count_")
_SOFTNESS = 5.0


def matching(names: Sequence[str], patterns: str) -> list[str]:
    return [name for name in names if any(fnmatchcase(name, p) for p in patterns.split())]


class Design:
    """Turns sentences into the columns that a ridge regression reads.

    Those are the features' z-scores, a second slope for the ones that match `bent`, and the vector.
    A count also stands as its logarithm, and as its rate for a word.
    """

    def __init__(self, corpus: Corpus, features: str, bent: str, vector: str) -> None:
        self.features = matching(list(corpus.features), f"{WORDS} {features}")
        self.vector = vector
        self.inputs = GraphInputs(self.features, [datasets.vector(vector)])
        self._words = self.features.index(WORDS)
        self._counts = np.flatnonzero([name.startswith(_COUNTS) for name in self.features])
        counts = [self.features[column] for column in self._counts]
        names = [*self.features, *counts, *counts]
        self.basis = Basis(self._derived(corpus), names, np.isin(names, matching(names, bent)))
        self._centre = corpus.vectors[vector].mean(axis=0)
        self._spread = corpus.vectors[vector].std(axis=0).mean()

    def __call__(self, corpus: Corpus) -> np.ndarray:
        vectors = (corpus.vectors[self.vector] - self._centre) / self._spread
        return np.hstack([self.basis(self._derived(corpus)), vectors]).astype(float)

    def _derived(self, corpus: Corpus) -> np.ndarray:
        features = corpus.features[self.features].to_numpy(np.float32)
        counts = features[:, self._counts] + 1
        words = np.exp(features[:, [self._words]])
        return np.hstack([features, np.log(counts), counts / words])

    def scales(self, by_pattern: Mapping[str, float], of_vector: float) -> np.ndarray:
        """The prior scale of each column's slope, from the first pattern that matches it."""
        scales = [
            next(scale for patterns, scale in by_pattern.items() if matching([name], patterns))
            for name in self.basis.names
        ]
        return np.r_[scales, np.full(len(self._centre), of_vector)]

    def graph(self) -> "DesignGraph":
        graph = Graph()
        op = graph.op
        features = graph.input("features", np.float32, "rows", len(self.features))
        vectors = graph.input(self.inputs.names[0], np.float32, "rows", len(self._centre))
        words = op("Exp", op("Gather", features, [self._words], axis=1))
        counts = op("Add", op("Gather", features, self._counts, axis=1), 1.0)
        derived = op("Concat", features, op("Log", counts), op("Div", counts, words), axis=1)
        vectors = op("Div", op("Sub", vectors, self._centre), self._spread)
        return DesignGraph(self, graph, features, self.basis.graph(graph, derived), vectors)

    def run(self, model: bytes, corpus: Corpus) -> list[np.ndarray]:
        """The outputs of a graph that was built on `graph`."""
        features = corpus.features[self.features].to_numpy(np.float32)
        vectors = corpus.vectors[self.vector]
        return Session(model).run(features=features, **{self.inputs.names[0]: vectors})


class Line(NamedTuple):
    slopes: np.ndarray
    """[columns, labels]."""
    bias: np.ndarray


class DesignGraph(NamedTuple):
    """A `Design` in ONNX. Methods return the names of values."""

    design: Design
    graph: Graph
    features: str
    basis: str
    vectors: str

    def feature(self, name: str) -> str:
        return self.graph.op("Gather", self.features, [self.design.features.index(name)], axis=1)

    def value(self, line: Line) -> str:
        columns = self.graph.op("Concat", self.basis, self.vectors, axis=1)
        return self.graph.op("Add", self.graph.op("MatMul", columns, line.slopes), line.bias)

    def parts(self, line: Line) -> str:
        """For one label, [rows, `CAUSES` and then the vector]. With the bias, they add up to it."""
        op, basis = self.graph.op, self.design.basis
        named, embedded = np.split(line.slopes, [len(basis.names)])
        by_cause = op("MatMul", self.basis, basis.grouped(named[:, 0], CAUSES))
        return op("Concat", by_cause, op("MatMul", self.vectors, embedded), axis=1)

    def bent(self, value: str, lowest: float, highest: float) -> str:
        """The value, bent towards the ends of a scale, so that scores keep their order there."""
        op = self.graph.op
        over, beyond = (
            op("Softplus", op("Mul", op("Sub", value, end), _SOFTNESS)) for end in (lowest, highest)
        )
        return op("Add", op("Div", op("Sub", over, beyond), _SOFTNESS), lowest)


def interpolated(graph: Graph, value: str, curve: Curve) -> str:
    """`np.interp`, for a value [rows, 1]."""
    op, (knots, values) = graph.op, np.array(curve, float)
    steps = op("Clip", op("Div", op("Sub", value, knots[:-1]), np.diff(knots)), 0.0, 1.0)
    return op("Add", op("MatMul", steps, np.diff(values)[:, None]), values[0])


def ridge(
    matrix: np.ndarray, values: ArrayLike, weights: np.ndarray, scales: np.ndarray, penalty: float
) -> Line:
    """Weighted least squares, with `penalty` on the square of each slope over its scale."""
    targets = np.asarray(values, float)
    centre, mean = np.average(matrix, 0, weights), np.average(targets, 0, weights)
    centred = matrix - centre
    weighted = centred.T * weights
    slopes = np.linalg.solve(
        weighted @ centred + np.diag(penalty / scales**2), weighted @ (targets - mean)
    )
    return Line(slopes, mean - centre @ slopes)
