"""Rebuilds `perceived`, `gaze` and `cefr`: additive models of the profile and the sentence's vector.

Settings are chosen by leave-one-out error on the rows being fitted, so the five-fold figures, which
refit everything in each fold, come from rows that chose nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from arduo_services.regression.fitting.conformal import margin
from arduo_services.regression.fitting.feature_blocks import blocks_of, feature_names
from arduo_services.regression.fitting.measures import fold_numbers
from arduo_services.regression.inputs.dataset import Dataset
from arduo_services.regression.scoring.predictor import GRAPH_FILE, GraphInputs, Label
from arduo_services.runtime.seen import ROWS_FILE, digests, rows_file
from arduo_services.training.graph import Graph
from recipes import datasets
from recipes.additive import Basis, causes, explained
from recipes.bundle import bundle
from recipes.data import cefr_examples, gaze_examples, perceived_examples
from recipes.datasets import coverage, figures

PERCEIVED = [Label("perceived", "Mean rating of complexity, from 1 (very easy) to 7", 1, 7)]
GAZE = [
    Label("fxc", "Fixations on the sentence", 0, document="sum"),
    Label("fpd_ms", "First-pass reading time, in milliseconds", 0, document="sum"),
    Label("tfd_ms", "Total fixation time, in milliseconds", 0, document="sum"),
]
_LEVELS = ("A1", "A2", "B1", "B2", "C1", "C2")
CEFR = [
    Label("cefr", "The level that a learner needs, from 1 (A1) to 6 (C2)", 1, 6, letters=_LEVELS)
]

_GROUPS = {
    "length": (
        "read_words n_tokens log_written_words sum_characters sum_surprise",
        "long",
        "short",
        1,
    ),
    "vocabulary": (
        "sum_uncommon sum_rare read_zipf_* read_*common_share read_rare_share",
        "uncommon words",
        "common words",
        1,
    ),
    "word_length": (
        "read_word_length char_per_tok read_*syllable* sum_long_words",
        "long words",
        "short words",
        1,
    ),
    "numbers": (
        "sum_digits sum_numbers *_NUM *_CD *_nummod *_SYM *_$",
        "numbers",
        "few numbers",
        1,
    ),
    "names": ("sum_capitals sum_names *_PROPN *_NNP* *_flat", "names and capitals", "few names", 1),
    "clauses": (
        "verbal_head_per_sent sum_verbs *subordinate* principal_* *_acl* *_advcl* *_?comp *_mark",
        "several clauses",
        "few clauses",
        1,
    ),
    "structure": (
        "max_links_len avg_links_len avg_max_depth *prep* read_nonprojective_arcs",
        "far-reaching or nested phrases",
        "compact phrases",
        1,
    ),
    "punctuation": (
        "sum_marks sum_commas *_PUNCT *_punct",
        "much punctuation",
        "little punctuation",
        1,
    ),
    "grammar": ("lexical_density *", "its grammatical forms", "its grammatical forms", 0),
}
_UNUSED = ("read_mtld", "read_mattr", "read_flesch")  # undefined, or a mix of two causes
_COUNTS = ("read_words", "n_tokens", "sum_", "max_links_len", "avg_token_per_clause")
_SOFTNESS = 5.0
"""Scores bend towards the ends of their scale, and so keep their order beyond the rated lengths."""


@dataclass
class Rows:
    names: list[str]
    """The number of words comes first."""
    features: np.ndarray
    vectors: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Rows":
        return Rows(self.names, self.features[rows], self.vectors[rows])


class SentenceModel:
    """For a label that adds up, it fits the rate for a word."""

    def __init__(self, rows: Rows, values: np.ndarray, labels: Sequence[Label]) -> None:
        self._label, self._per_word = labels[0], labels[0].document == "sum"
        self._counts = np.flatnonzero([name.startswith(_COUNTS) for name in rows.names])
        names = [*rows.names, *2 * [rows.names[column] for column in self._counts]]
        surface = np.array(
            [name.startswith(("read_", "char_", "log_", *_COUNTS)) for name in names]
        )
        self._basis = Basis(self._derived(rows.features), names, surface)
        self._centre, self._spread = rows.vectors.mean(axis=0), rows.vectors.std(axis=0)

        matrix, words = self._matrix(rows), self._words(rows)
        blocks = [0 if name in np.array(names)[surface] else 1 for name in self._basis.names]
        blocks += [2] * rows.vectors.shape[1]
        fitted = []
        grid = ((0.06,), (0.2, 0.3, 0.4)) if self._per_word else ((0.2, 0.4, 0.8), (0.1, 0.2, 0.4))
        for label in (values / words).T:
            candidates = []
            for syntax, vector in product(*grid):
                weights = np.array([1, syntax, vector])[blocks]
                ridge = RidgeCV(np.logspace(0.5, 3.5, 10))
                ridge.fit(matrix * weights, label, words[:, 0] / words.mean())
                candidates.append((ridge.best_score_, ridge.coef_ * weights, ridge.intercept_))
            fitted.append(max(candidates, key=lambda candidate: candidate[0])[1:])
        self._slopes = np.array([slopes for slopes, _ in fitted], np.float32).T
        self._bias = np.array([bias for _, bias in fitted], np.float32)

    def _derived(self, features: np.ndarray) -> np.ndarray:
        """A count also stands as its logarithm, and as its rate for a word."""
        counts = features[:, self._counts]
        return np.hstack([features, np.log(counts + 1), (counts + 1) / features[:, :1]])

    def _matrix(self, rows: Rows) -> np.ndarray:
        vectors = (rows.vectors - self._centre) / self._spread
        return np.hstack([self._basis(self._derived(rows.features)), vectors]).astype(float)

    def _words(self, rows: Rows) -> np.ndarray:
        return rows.features[:, :1] if self._per_word else np.ones((len(rows.features), 1))

    def predict(self, rows: Rows) -> np.ndarray:
        raw, label = self._matrix(rows) @ self._slopes + self._bias, self._label
        if self._per_word:
            return np.maximum(raw, self._bias / 3) * self._words(rows)
        over, beyond = (
            np.logaddexp(0, _SOFTNESS * (raw - end)) for end in (label.minimum, label.maximum)
        )
        return label.minimum + (over - beyond) / _SOFTNESS

    def graph(self, rows: Rows) -> bytes:
        graph, label, own = Graph(), self._label, len(self._basis.names)
        op = graph.op
        features = graph.input("features", np.float32, "rows", len(rows.names))
        vectors = graph.input("sentence", np.float32, "rows", rows.vectors.shape[1])
        words = op("Slice", features, [0], [1], [1])
        counts = op("Add", op("Gather", features, self._counts, axis=1), 1.0)
        derived = op("Concat", features, op("Log", counts), op("Div", counts, words), axis=1)
        basis = self._basis.graph(graph, derived)
        embedded = op(
            "MatMul", op("Sub", vectors, self._centre), self._slopes[own:] / self._spread[:, None]
        )
        if self._per_word:
            rate = op("Sum", op("MatMul", basis, self._slopes[:own]), embedded, self._bias)
            return graph.serialise({"scores": op("Mul", op("Max", rate, self._bias / 3), words)})
        named = op("MatMul", basis, self._basis.grouped(self._slopes[:own, 0], _GROUPS))
        parts = op("Concat", named, embedded, axis=1)

        def bent(raw: str) -> str:
            ends = (op("Sub", raw, float(end)) for end in (label.minimum, label.maximum))
            over, beyond = (op("Softplus", op("Mul", end, _SOFTNESS)) for end in ends)
            return op("Add", op("Div", op("Sub", over, beyond), _SOFTNESS), float(label.minimum))

        raw = op("Add", op("ReduceSum", parts, [1]), self._bias)
        return explained(graph, float(self._bias[0]), parts, bent(raw))


def gather(data: Dataset, names: Sequence[str] = ()) -> Rows:
    if not names:
        found = feature_names(data, blocks_of(["profile", "readability", "surface"], "sentence"))
        names = list(
            dict.fromkeys(["read_words", *(n for n in found if not n.startswith(_UNUSED))])
        )
    features = data.whole(data.evidence.features("sentence", names))
    return Rows(
        list(names),
        features,
        data.whole(data.evidence.vectors("sentence", *datasets.vector("sentence"))),
    )


def cross_validated(
    data: Dataset, labels: Sequence[Label], studied: np.ndarray
) -> tuple[list[Label], dict[str, Any]]:
    """The labels with their margins, and the figures for the `studied` rows."""
    rows, gold = gather(data), data.values
    folds, predicted = fold_numbers(data.groups, 5, 0), np.zeros(gold.shape)
    for fold in range(5):
        test = folds == fold
        predicted[test] = SentenceModel(rows[~test], gold[~test], labels).predict(rows[test])
    lengths = rows.features[studied][:, [0, rows.names.index("n_tokens")]]
    by_length = cross_val_predict(
        LinearRegression(), lengths, gold[studied], cv=PredefinedSplit(folds[studied])
    )
    metrics: dict[str, Any] = {
        "method": f"five-fold cross-validation on {studied.sum():,} sentences"
    }
    for label, real, own, simple in zip(labels, gold.T, predicted.T, by_length.T, strict=True):
        inside = [
            coverage(real[folds == n], own[folds == n], margin(real[folds != n], own[folds != n]))
            for n in range(5)
        ]
        metrics[label.name] = figures(real[studied], own[studied], "r2", "rmse") | {
            "r2_of_length": figures(real[studied], simple, "r2")["r2"],
            "coverage": round(float(np.concatenate(inside).mean()), 3),
        }
    margins = map(margin, gold.T, predicted.T)
    return [replace(label, margin=own) for label, own in zip(labels, margins, strict=True)], metrics


def build(name: str, data: Dataset, labels: Sequence[Label], metrics: dict[str, Any]) -> None:
    print(name, metrics)
    rows = gather(data)
    worded = causes(_GROUPS, rows.features, rows.names) if len(labels) == 1 else []
    settings = datasets.settings(
        data, labels, GraphInputs(rows.names, [datasets.vector("sentence")]), worded
    )
    graph = SentenceModel(rows, data.values, labels).graph(rows)
    files = {GRAPH_FILE: graph, ROWS_FILE: rows_file(digests(data.as_read))}
    bundle(name, "predictor", settings, files, {"metrics": metrics})


def _cefr_figures(data: Dataset, label: Label) -> dict[str, Any]:
    """Length and Flesch-Kincaid each get a line that is fitted on the training rows."""
    test, rows = datasets.dataset(cefr_examples("test"), ["cefr"]), gather(data)
    gold, own = (
        test.values[:, 0],
        SentenceModel(rows, data.values, CEFR).predict(gather(test, rows.names)),
    )
    predicted = {"cefr": own[:, 0]}
    for name, feature in (
        ("length", "read_words"),
        ("flesch_kincaid", "read_flesch_kincaid_grade"),
    ):
        known, new = (gather(part, [feature]).features for part in (data, test))
        predicted[name] = LinearRegression().fit(known, data.values[:, 0]).predict(new)
    words = gather(test, ["read_words"]).features[:, 0]
    same = (words[:, None] == words) & (gold[:, None] > gold)
    metrics = {
        name: figures(gold, scores, "pearson", "mae")
        | {
            "order_at_equal_length": round(
                float((np.sign(scores[:, None] - scores)[same].mean() + 1) / 2), 3
            )
        }
        for name, scores in predicted.items()
    }
    metrics["cefr"]["coverage"] = round(float(coverage(gold, own[:, 0], label.margin).mean()), 3)
    return {"method": "CEFR-SP's test split, by the mean of its two ratings", **metrics}


def main() -> None:
    data = datasets.dataset(perceived_examples(), ["perceived"])
    build("perceived", data, *cross_validated(data, PERCEIVED, np.ones(len(data.examples), bool)))

    # The study leaves out the shortest and longest sentences. Users do not, so the model has them.
    data = datasets.dataset(gaze_examples(), [label.name for label in GAZE])
    studied = np.array([5 <= len(example.text.split()) <= 45 for example in data.examples])
    build("gaze", data, *cross_validated(data, GAZE, studied))

    data = datasets.dataset(cefr_examples("train", "dev"), ["cefr"])
    labels, metrics = cross_validated(data, CEFR, np.ones(len(data.examples), bool))
    print("cefr", metrics)
    build("cefr", data, labels, _cefr_figures(data, labels[0]))


if __name__ == "__main__":
    main()
