"""Rebuilds `word-gaze`: how long the eyes stay on each word, from GECO's word means.

It is an additive model: one piecewise linear curve for each feature. The features and knots were
chosen by cross-validation on GECO, and by how well they carry over to ZuCo and UCL. Boosted trees
fit GECO better, and both of those worse. MECO is for reporting only.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold

from arduo.options import LabelOptions, ReadOptions
from arduo.readers.examples import read_examples
from arduo.readers.objects import read_objects
from arduo_services.inference.session import Session
from arduo_services.regression.features.graph_inputs import GraphInputs
from arduo_services.regression.inputs.dataset import Dataset
from arduo_services.regression.scoring.predictor import GRAPH_FILE, Label, predictor_settings
from arduo_services.runtime.seen import ROWS_FILE, digests, rows_file
from arduo_services.training.graph import Graph
from recipes import datasets
from recipes.bundle import bundle
from recipes.data import data

LABELS = [
    Label("word_fpd_ms", "First-pass time on the word, in milliseconds", 0, document="sum"),
    Label("word_tfd_ms", "Total fixation time on the word, in milliseconds", 0, document="sum"),
]

Knots = Mapping[str, Sequence[float]]
"""By feature, where its curve may bend. It is flat beyond the first and the last."""

_YES_OR_NO = (
    "marks_before marks_after follows_mark is_last_word title_case upper_case has_digit inflected "
    "is_NOUN is_PROPN is_VERB is_ADJ is_ADV is_NUM"
)
_KNOTS: Knots = {
    "lex_characters": (1, 2, 3, 4, 6, 9, 60),
    "zipf": (1, 2.5, 4, 5.5, 6.5, 8),
    "lex_characters_before": (1, 3, 6, 14),
    "lex_zipf_before": (1, 4, 6, 8),
    "lex_characters_after": (1, 4, 14),
    "lex_zipf_after": (1, 8),
    "lex_position": (0, 1, 3, 8, 20),
    "log_words": (0, 2),
    **dict.fromkeys(_YES_OR_NO.split(), (0, 1)),
}
_SPILL_OVER: Knots = dict.fromkeys(
    ("lex_characters", "zipf", "lex_characters_before", "lex_zipf_before"), (0, 100)
)
"""The usual regression, to measure against."""
_PENALTY = 10
_SHORTEST_MS = 15.0
"""Even a word that most readers skip has a mean above 0."""
_LENGTHS = (0, 1000)
"""In tokens. It adds no doubt about a row to that of `complexity`."""


class Words(NamedTuple):
    dataset: Dataset
    table: pd.DataFrame
    """The features of each."""


def read_words(*path: str, word: str, sentence_by: Sequence[str], labels: Sequence[str]) -> Words:
    table = pd.read_csv(data(*path), dtype=str, keep_default_na=False)
    reading = ReadOptions(word_column=word, sentence_by=sentence_by)
    found = read_examples(partial(read_objects, table), reading, LabelOptions(labels))
    dataset = datasets.dataset(found, labels)
    features = dataset.source.features("word", list(_KNOTS)).values
    return Words(dataset, pd.DataFrame(features, columns=list(_KNOTS)))


def fit(table: pd.DataFrame, times: np.ndarray, knots: Knots) -> bytes:
    """A graph from the features that `knots` names. A missing neighbour counts as an average one."""
    pieces = [(n, *ends) for n, own in enumerate(knots.values()) for ends in pairwise(own)]
    columns, lows, highs = map(np.array, zip(*pieces, strict=True))
    basis = table[list(knots)].to_numpy()[:, columns].clip(lows, highs)
    means = np.nanmean(basis, axis=0)
    line = Ridge(_PENALTY).fit(np.where(np.isnan(basis), means, basis), times)

    graph = Graph()
    op = graph.op
    values = op("Gather", graph.input("features", np.float32, "rows", len(knots)), columns, axis=1)
    clipped = op("Min", op("Max", values, lows.astype(float)), highs.astype(float))
    filled = op("Where", op("IsNaN", values), means, clipped)
    (raw,) = graph.linear(filled, (line.coef_.T, line.intercept_))
    first_pass = op("Max", op("Gather", raw, [0], axis=1), _SHORTEST_MS)
    total = op("Max", op("Gather", raw, [1], axis=1), first_pass)
    return graph.serialise({"scores": op("Concat", first_pass, total, axis=1)})


def predict(graph: bytes, table: pd.DataFrame, knots: Knots) -> np.ndarray:
    return Session(graph).run(features=table[list(knots)].to_numpy(np.float32))[0]


def cross_validated(words: Words, knots: Knots) -> np.ndarray:
    """Each fifth of the novel is held out in turn."""
    table, times = words.table, words.dataset.values
    parts = [
        predict(fit(table.iloc[train], times[train], knots), table.iloc[test], knots)
        for train, test in KFold(5).split(times)
    ]
    return np.concatenate(parts)


def figures(words: Words, column: int, own: np.ndarray, usual: np.ndarray) -> dict[str, float]:
    gold = words.dataset.values[:, column]
    predictions = {
        "pearson": own[:, column],
        "pearson_of_length": words.table["lex_characters"],
        "pearson_of_regression": usual[:, column],
    }
    found = {
        name: round(np.corrcoef(gold, one)[0, 1].item(), 3) for name, one in predictions.items()
    }
    return {"rows": len(gold), **found, "mae": round(abs(gold - own[:, column]).mean().item(), 1)}


def main() -> None:
    geco = read_words(
        "geco", "word_means.csv.gz", word="word", sentence_by=["sentence_id"], labels=["FPD", "TFD"]
    )
    meco = read_words(
        "reading-times",
        "meco_en.csv",
        word="ia",
        sentence_by=["trialid", "sentnum"],
        labels=["firstrun_dur", "dur"],
    )
    both = (_KNOTS, _SPILL_OVER)
    graphs = [fit(geco.table, geco.dataset.values, knots) for knots in both]
    of_geco = [cross_validated(geco, knots) for knots in both]
    of_meco = [predict(graph, meco.table, knots) for graph, knots in zip(graphs, both, strict=True)]
    metrics: dict[str, Any] = {
        "method": "GECO by five-fold cross-validation, and MECO English, which had no part in "
        "fitting or choosing it. Parts of two MECO texts have two rows for each word, from readers whose "
        "trials were numbered differently. The regression is on the length and frequency of the word and of "
        "the one before, and is fitted to GECO too"
    }
    for corpus, words, predicted in (("GECO", geco, of_geco), ("MECO", meco, of_meco)):
        for column, label in enumerate(LABELS):
            metrics[f"{label.name}, {corpus}"] = figures(words, column, *predicted)
    print(*metrics.items(), sep="\n")

    inputs = GraphInputs(list(_KNOTS))
    parser = geco.dataset.parser.fingerprint
    settings = predictor_settings("word", "en", parser, LABELS, inputs, _LENGTHS)
    files = {GRAPH_FILE: graphs[0], ROWS_FILE: rows_file(digests(geco.dataset.as_read))}
    bundle("word-gaze", "predictor", settings, files, {"metrics": metrics})


if __name__ == "__main__":
    main()
