"""Rebuilds `perceived` and `gaze`: ridge regressions on the profile and the sentence's vector.

Settings are chosen by leave-one-out error on the rows being fitted, so the five-fold figures, which
refit everything in each fold, come from rows that chose nothing.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.model_selection import KFold, cross_val_predict

from arduo_services.regression.predictor import GRAPH_FILE, Label
from arduo_services.syntax.profile.catalogue import PROFILING_UD, READABILITY
from arduo_services.training.graph import Graph
from recipes import evidence
from recipes.bundle import bundle
from recipes.data import CREDITS, gaze_sentences, perceived_sentences

PERCEIVED = [Label("perceived", "Mean rating of complexity, from 1 (very easy) to 7", 1, 7)]
GAZE = [
    Label("fxc", "Fixations on the sentence", 0, document="sum"),
    Label("fpd_ms", "First-pass reading time, in milliseconds", 0, document="sum"),
    Label("tfd_ms", "Total fixation time, in milliseconds", 0, document="sum"),
]
FOLDS = KFold(5, shuffle=True, random_state=0)

_LENGTHS = ["read_words", "n_tokens"]
_UNUSED = {"n_sentences", "tokens_per_sent", "avg_max_links_len", "read_mtld", "read_mattr"}
_WHOLE = {feature.name for feature in (*PROFILING_UD, *READABILITY) if feature.value}
_FARTHEST = 4.0
"""In standard deviations. Nothing is known of what lies further out, so it counts as this far."""


@dataclass
class Rows:
    features: np.ndarray
    """`_LENGTHS` come first."""
    vectors: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Rows":
        return Rows(self.features[rows], self.vectors[rows])


class SentenceModel:
    """With `per_word`, it fits the label's rate for a word, since gaze adds up word by word."""

    def __init__(self, names: list[str], per_word: bool) -> None:
        self.per_word = per_word
        surface = [
            name.startswith("read_") or name in ("n_tokens", "char_per_tok") for name in names
        ]
        self._blocks = np.where(surface, 0, 1)

    def _raw(self, rows: Rows) -> np.ndarray:
        lengths = rows.features[:, : len(_LENGTHS)]
        return np.hstack([np.log(lengths), 1 / lengths, rows.features, rows.vectors])

    def _standard(self, rows: Rows) -> np.ndarray:
        standard = np.nan_to_num((self._raw(rows) - self.mean) / self.deviation)
        return standard.clip(-_FARTHEST, _FARTHEST)

    def fit(self, rows: Rows, labels: np.ndarray) -> "SentenceModel":
        raw = self._raw(rows)
        self.mean, self.deviation = np.nanmean(raw, axis=0), np.nanstd(raw, axis=0) + 1e-6
        standard = self._standard(rows)
        blocks = np.concatenate(
            [[0] * 2 * len(_LENGTHS), self._blocks, [2] * rows.vectors.shape[1]]
        )
        words = rows.features[:, 0] if self.per_word else np.ones(len(labels))
        fitted = []
        for label in (labels / words[:, None]).T:
            candidates = []
            for syntax, vector in product((0.1, 0.2, 0.4), (0.05, 0.1, 0.2)):
                weights = np.array([1, syntax, vector])[blocks]
                ridge = RidgeCV(np.logspace(0, 3, 10)).fit(
                    standard * weights, label, words / words.mean()
                )
                candidates.append((ridge.best_score_, ridge.coef_ * weights, ridge.intercept_))
            fitted.append(max(candidates, key=lambda candidate: candidate[0])[1:])
        self.weights = np.array([weights for weights, _ in fitted], np.float32).T
        self.bias = np.array([bias for _, bias in fitted], np.float32)
        return self

    def predict(self, rows: Rows) -> np.ndarray:
        scores = self._standard(rows) @ self.weights + self.bias
        return scores * rows.features[:, :1] if self.per_word else scores

    def graph(self, rows: Rows) -> bytes:
        graph = Graph()
        features = graph.input("features", np.float32, "rows", rows.features.shape[1])
        vectors = graph.input("sentence", np.float32, "rows", rows.vectors.shape[1])
        lengths = graph.op("Slice", features, [0], [len(_LENGTHS)], [1])
        derived = graph.op("Log", lengths), graph.op("Reciprocal", lengths)
        raw = graph.op("Concat", *derived, features, vectors, axis=1)
        standard = graph.op("Div", graph.op("Sub", raw, self.mean), self.deviation)
        standard = graph.op("Where", graph.op("IsNaN", standard), 0.0, standard)
        standard = graph.op("Clip", standard, -_FARTHEST, _FARTHEST)
        (scores,) = graph.linear(standard, (self.weights, self.bias))
        if self.per_word:
            scores = graph.op("Mul", scores, graph.op("Slice", features, [0], [1], [1]))
        return graph.serialise({"scores": scores})


def gather(texts: list[str]) -> tuple[list[str], Rows]:
    """The features that at least 2% of the sentences have, and the sentences' vectors."""
    found = evidence.evidence(evidence.readings(texts))
    names = [name for name in found.feature_names("sentence") if name not in {*_UNUSED, *_LENGTHS}]
    shares = (found.features("sentence", names).values != 0).mean(axis=0)
    names = _LENGTHS + [
        n for n, share in zip(names, shares, strict=True) if share >= 0.02 or n in _WHOLE
    ]
    vectors = found.vectors("sentence", "sentence", evidence.default_encoder())
    assert len(vectors.values) == len(texts) and not vectors.errors
    return names, Rows(found.features("sentence", names).values.astype(float), vectors.values)


def cross_validated(names: list[str], rows: Rows, labels: pd.DataFrame, per_word: bool) -> dict:
    predicted = np.zeros(labels.shape)
    for train, test in FOLDS.split(labels):
        model = SentenceModel(names, per_word).fit(rows[train], labels.to_numpy()[train])
        predicted[test] = model.predict(rows[test])
    length = cross_val_predict(
        LinearRegression(), rows.features[:, : len(_LENGTHS)], labels, cv=FOLDS
    )
    return {
        name: {
            "r2": round(r2_score(labels[name], predicted[:, column]), 4),
            "rmse": round(root_mean_squared_error(labels[name], predicted[:, column]), 3),
            "r2_of_length_alone": round(r2_score(labels[name], length[:, column]), 4),
        }
        for column, name in enumerate(labels)
    }


def build(
    name: str, description: str, table: pd.DataFrame, labels: list[Label], credit: str
) -> None:
    per_word = labels[0].document == "sum"
    names, rows = gather(table["text"].tolist())
    gold = table[[label.name for label in labels]]
    # The study leaves out the shortest and longest sentences. Users do not, so the model has them.
    studied = table["words"].between(5, 45).to_numpy() if per_word else np.ones(len(table), bool)
    metrics = cross_validated(names, rows[studied], gold[studied], per_word)
    metrics = {"method": f"five-fold cross-validation on {studied.sum():,} sentences", **metrics}
    print(name, metrics)
    model = SentenceModel(names, per_word).fit(rows, gold.to_numpy())
    about = {"description": description, "data": [CREDITS[credit]], "metrics": metrics}
    settings = evidence.settings("sentence", labels, names, ["sentence"])
    bundle(name, "predictor", settings, {GRAPH_FILE: model.graph(rows)}, about)


def main() -> None:
    build(
        "perceived",
        "How complex readers find a sentence",
        perceived_sentences(),
        PERCEIVED,
        "perceived",
    )
    gaze = gaze_sentences()
    gaze = gaze[gaze["text"].str.contains(r"\w")]
    build("gaze", "How long the eyes stay on a sentence: fxc, fpd_ms, tfd_ms", gaze, GAZE, "geco")


if __name__ == "__main__":
    main()
