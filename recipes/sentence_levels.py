"""Fits the `cefr` of a sentence.

Two regressions are averaged: one of model-made labels from many genres, and one of CEFR-SP's human
ratings of Wikipedia. Pooling their rows does worse, since their scales differ. A line that is set
on ReadMe++ puts the mean on teachers' scale. Then a hard construction or phrase lifts an otherwise
easy sentence towards its own level: such sentences are too rare in prose for a regression to learn.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from arduo_services.regression.fitting.conformal import margin
from arduo_services.regression.scoring.predictor import Label
from recipes.additive import explained
from recipes.corpus import Corpus, joined, read_sentences
from recipes.curves import CAUSES, Design, Line, interpolated, ridge
from recipes.data import (
    CEFR_LETTERS,
    as_table,
    cefr_examples,
    graded,
    model_labelled,
    model_written,
)
from recipes.datasets import coverage, figures
from recipes.document_levels import DocumentModel
from recipes.fitted import Fitted

CEFR = Label(
    "cefr", "The level that a learner needs, from 1 (A1) to 6 (C2)", 1, 6, letters=CEFR_LETTERS
)

_FEATURES = (
    "length_* vocabulary_* phrase_* spelling_* numbers_* names_* clauses_* structure_* "
    "punctuation_* grammar_*"
)
_SCALES = {"names_unfamiliarity": 1e-4, "names_any_unfamiliar": 0.15, "names_*": 0.3, "*": 1}
"""Which names a sentence has must barely move its level, whatever the raters of Wikipedia did."""
_CEFR_SP_SHARE = 0.75
_PER_WORD = 0.011
"""Added to CEFR-SP's ratings. Its raters minded length less than those of other corpora."""
_GRAMMAR_WEIGHT = 0.1
"""Those sentences were written to be hard in easy words. At full weight they lift all short ones."""
_FLOORS = {
    "grammar": ("grammar_level", ([1.8, 4.5], [1, 4.4])),
    "idiom": ("phrase_level", ([2.5, 3.7], [1, 2.9])),
}
"""By cause: a level, and the sentence's floor as a curve in it. Raters pass over most phrases in
their context, so a phrase takes a sentence no further than B1."""
_LIFT = 0.85
"""How far a sentence moves towards its floor."""


def cefr() -> Fitted:
    prose = read_sentences(model_labelled("sentences"))
    everyday, grammar = (read_sentences(model_written(name)) for name in ("everyday", "grammar"))
    wikipedia = read_sentences(as_table(cefr_examples("train", "dev"), "level"))
    readme = read_sentences(graded("readme"))
    design = Design(joined(prose, everyday, grammar), _FEATURES, "*", "words")

    by_model = _fit(design, [(prose, 1), (everyday, 1), (grammar, _GRAMMAR_WEIGHT)])
    lengthened = wikipedia.rated.assign(
        level=wikipedia.rated["level"] + _PER_WORD * wikipedia.words
    )
    by_people = _fit(design, [(replace(wikipedia, rated=lengthened), 1)])
    pairs = zip(by_model, by_people, strict=True)
    mean = Line(*((1 - _CEFR_SP_SHARE) * one + _CEFR_SP_SHARE * other for one, other in pairs))
    documents = DocumentModel(design, everyday)

    gold, folds = readme.rated["level"].to_numpy(), np.arange(len(readme.rated)) % 5
    held_out, held = np.zeros(len(gold)), np.zeros(len(gold), bool)
    for fold in range(5):
        test = folds == fold
        graph = _graph(design, _calibrated(design, mean, readme[~test]), documents)
        scores = design.run(graph, readme)[0][:, 0]
        held_out[test] = scores[test]
        held[test] = coverage(gold, scores, _margin(gold[~test], scores[~test]))[test]

    graph = _graph(design, _calibrated(design, mean, readme), documents)
    label = replace(CEFR, margin=_margin(gold, held_out))
    document_graph, document_labels, document_metrics = documents.calibrated(graph, CEFR)
    metrics = {
        "method": "ReadMe++, CLEAR and ELG, which set only the scales' constants, by five-fold "
        "cross-validation of those; and CEFR-SP's test split, by the mean of its two ratings",
        "sentences of ReadMe++": figures(gold, held_out, "pearson", "mae")
        | {"coverage": round(float(held.mean()), 3)},
        "sentences of CEFR-SP": _test_figures(design, graph, label),
        **document_metrics,
    }
    seen = [prose, everyday, grammar, wikipedia]
    return Fitted(design, graph, [label], seen, metrics, document_graph, document_labels)


def _fit(design: Design, sources: list[tuple[Corpus, float]]) -> Line:
    corpus = joined(*(source for source, _ in sources))
    weights = np.concatenate([np.full(len(source.rated), weight) for source, weight in sources])
    scales = design.scales(_SCALES, of_vector=0.28)
    return ridge(design(corpus), corpus.rated[["level"]], weights, scales, 100)


def _calibrated(design: Design, line: Line, rated: Corpus) -> Line:
    raw = design(rated) @ line.slopes + line.bias
    slope, offset = np.polyfit(raw[:, 0], rated.rated["level"], 1)
    return Line(slope * line.slopes, slope * line.bias + offset)


def _margin(gold: np.ndarray, predicted: np.ndarray) -> tuple[float, float, float]:
    found = margin(gold, predicted.astype(float))
    assert found is not None
    return found


def _graph(design: Design, line: Line, documents: DocumentModel) -> bytes:
    built = design.graph()
    op = built.graph.op
    level = built.value(line)
    parts = built.parts(line)
    for cause, (feature, curve) in _FLOORS.items():
        floor = interpolated(built.graph, built.feature(feature), curve)
        lift = op("Mul", op("Relu", op("Sub", floor, op("Max", level, 1.0))), _LIFT)
        column = np.eye(len(CAUSES) + 1)[list(CAUSES).index(cause)]
        level, parts = op("Add", level, lift), op("Add", parts, op("Mul", lift, column))
    score = built.bent(level, 1.0, 6.0)
    summary = documents.summary(built, score)
    return explained(built.graph, float(line.bias[0]), parts, score, summary=summary)


def _test_figures(design: Design, graph: bytes, label: Label) -> dict[str, Any]:
    test = read_sentences(as_table(cefr_examples("test"), "level"))
    gold, scores = test.rated["level"].to_numpy(), design.run(graph, test)[0][:, 0]
    assert label.margin is not None
    held = coverage(gold, scores, label.margin)
    return figures(gold, scores, "pearson", "mae") | {"coverage": round(float(held.mean()), 3)}
