"""Fits `perceived` and `gaze`: how complex readers find a sentence, and how long they look at it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from arduo_services.regression.fitting.conformal import margin
from arduo_services.regression.fitting.measures import fold_numbers, group_numbers
from arduo_services.regression.scoring.predictor import Label
from recipes.additive import explained
from recipes.corpus import WORDS, Corpus, joined, read_sentences
from recipes.curves import Design, ridge
from recipes.data import as_table, geco_sentences, meco_sentences, perceived_examples
from recipes.datasets import coverage, figures
from recipes.fitted import Fitted

PERCEIVED = Label("perceived", "Mean rating of complexity, from 1 (very easy) to 7", 1, 7)
GAZE = [
    Label("fxc", "Fixations on the sentence", 0, document="sum"),
    Label("fpd_ms", "First-pass reading time, in milliseconds", 0, document="sum"),
    Label("tfd_ms", "Total fixation time, in milliseconds", 0, document="sum"),
]

_SURFACE = (
    f"{WORDS} count_* grammar_verbless sum_characters sum_long_words sum_digits sum_numbers "
    "sum_commas sum_marks sum_verbs sum_surprise sum_rare"
)
_FEATURES = (
    f"{_SURFACE} length_* vocabulary_* phrase_* spelling_* numbers_* names_* clauses_* "
    "structure_* punctuation_* grammar_*"
)
_OTHER_CORPORA = 1.5
"""No second corpus has ratings of perceived complexity. Its interval is widened by about as much as
the interval of `cefr` must be, from the corpus that it was fitted to, to hold on another."""

Fit = Callable[[Corpus], tuple[Design, bytes]]


def perceived() -> Fitted:
    corpus = read_sentences(as_table(perceived_examples(), "perceived"))
    # The study leaves out the sentences that raters disagreed on. They are only learnt from.
    every = as_table(perceived_examples(agreement=None), "perceived")
    disputed = read_sentences(every[~every["text"].isin(corpus.rated["text"])])
    predicted = _cross_validated(corpus, lambda part: _fit_perceived(joined(part, disputed)))[:, 0]
    gold = corpus.rated["perceived"].to_numpy()
    own = margin(gold, predicted)
    assert own is not None
    widened = [_OTHER_CORPORA * part for part in own]
    metrics = {
        "method": f"five-fold cross-validation on {len(gold):,} sentences",
        "perceived": _figures(corpus, "perceived", predicted)
        | {"coverage": round(float(coverage(gold, predicted, widened).mean()), 3)},
    }
    design, graph = _fit_perceived(joined(corpus, disputed))
    return Fitted(design, graph, [replace(PERCEIVED, margin=widened)], [corpus, disputed], metrics)


def gaze() -> Fitted:
    corpus = read_sentences(geco_sentences())
    # The study leaves out the shortest and longest sentences. Users do not, so the model has them.
    studied = corpus.rated["text"].str.split().str.len().between(5, 45).to_numpy()
    predicted = _cross_validated(corpus, _fit_gaze)[studied]
    design, graph = _fit_gaze(corpus)
    meco = read_sentences(meco_sentences())
    (of_meco,) = design.run(graph, meco)

    labels = []
    metrics: dict[str, Any] = {
        "method": f"five-fold cross-validation on {studied.sum():,} sentences of GECO; `coverage` "
        f"is of MECO's {len(of_meco)} sentences, each by an interval that was set on its other texts"
    }
    for column, label in enumerate(GAZE):
        errors = abs(meco.rated[label.name].to_numpy() / of_meco[:, column] - 1)
        texts = meco.rated["trialid"].to_numpy()
        held = [
            error <= _widest(errors[texts != text])
            for error, text in zip(errors, texts, strict=True)
        ]
        labels.append(replace(label, margin=(0, 0, _widest(errors))))
        metrics[label.name] = _figures(corpus[studied], label.name, predicted[:, column])
        metrics[label.name]["coverage"] = round(float(np.mean(held)), 3)
    return Fitted(design, graph, labels, [corpus], metrics)


def _widest(errors: np.ndarray) -> float:
    """With a margin over 90%, since MECO is small and other readers differ again."""
    return round(float(np.quantile(errors, 0.93, method="higher")), 3)


def _fit_perceived(corpus: Corpus) -> tuple[Design, bytes]:
    design = Design(corpus, _FEATURES, _SURFACE, "sentence")
    scales = design.scales({_SURFACE: 1, "*": 0.25}, of_vector=0.2)
    values = corpus.rated[["perceived"]]
    line = ridge(design(corpus), values, np.ones(len(values)), scales, 100)
    built = design.graph()
    score = built.bent(built.value(line), 1.0, 7.0)
    return design, explained(built.graph, float(line.bias[0]), built.parts(line), score)


def _fit_gaze(corpus: Corpus) -> tuple[Design, bytes]:
    """These labels add up, so it fits their rate for a word."""
    design = Design(corpus, _FEATURES, _SURFACE, "sentence")
    scales = design.scales({_SURFACE: 1, "*": 0.15}, of_vector=0.25)
    rates = corpus.rated[[label.name for label in GAZE]].div(corpus.words, axis=0)
    line = ridge(design(corpus), rates, corpus.words / corpus.words.mean(), scales, 100)
    built = design.graph()
    op = built.graph.op
    rate = op("Max", built.value(line), line.bias / 3)
    total = op("Mul", rate, op("Exp", built.feature(WORDS)))
    return design, built.graph.serialise({"scores": total})


def _cross_validated(corpus: Corpus, fit: Fit) -> np.ndarray:
    folds = fold_numbers(group_numbers(corpus.rated["text"].str.lower()), 5, 0)
    parts = []
    for fold in range(5):
        design, graph = fit(corpus[folds != fold])
        parts.append(design.run(graph, corpus[folds == fold])[0])
    predicted = np.empty((len(folds), parts[0].shape[1]))
    predicted[np.argsort(folds, kind="stable")] = np.concatenate(parts)
    return predicted


def _figures(corpus: Corpus, label: str, predicted: np.ndarray) -> dict[str, float]:
    gold = corpus.rated[label].to_numpy()
    by_length = float(np.corrcoef(corpus.words, gold)[0, 1] ** 2)
    return figures(gold, predicted, "r2", "rmse") | {"r2_of_length": round(by_length, 4)}
