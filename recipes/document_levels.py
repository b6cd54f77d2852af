"""Fits the `cefr` and `grade` of a whole document.

Each sentence gives a short summary, and the scorer takes the mean of those, weighted by words. So a
document's level does not depend on its length, and needs no second pass. The regressions learn from
model-labelled passages. Texts that people graded set only `Scale`.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from arduo_services.regression.scoring.predictor import Label
from arduo_services.training.graph import Graph
from recipes.corpus import Corpus, read_documents
from recipes.curves import Curve, Design, DesignGraph, interpolated, ridge
from recipes.data import graded, model_labelled, model_written
from recipes.datasets import figures

GRADE = Label("grade", "The US school grade at which a native reader could read it alone", 0, 18)

_SCALES = {"punctuation_* names_*": 1e-4, "*": 1}
"""Publishers punctuate differently, and the passages' labels leave names aside."""
_SENTENCE_WEIGHT = 0.02
"""Some single sentences among the passages keep the scores of very short texts sensible."""
_FEATURES = (
    "vocabulary_log_above_b1",
    "vocabulary_log_rarity",
    "grammar_share_verb",
    "names_unfamiliarity",
)
"""A summary is the sentence's level, the regressions' index and grade, and these features, which the
people who graded texts weigh otherwise than the model-made labels do."""
_MOST_UNFAMILIARITY = 0.1
_FIRST_READERS = 1.65
"""ELG has no A1. Passages that were labelled below this stand for it."""
_LETTERS_WEIGHT = 0.33
"""Of right and nearly right letters on ELG, against Pearson on CLEAR."""

_FLATTENED: Curve = ([0, 1.5, 5.5, 7, 10.5], [1, 1.5, 5.5, 5.92, 6])
"""The scale is flattened within A1 and C2, so that texts keep their order there."""
_CEFR_BOUNDS: tuple[Curve, Curve] = (
    ([1, 1.3, 2.4, 6], [1, 1.1, 2.5, 5.9]),
    ([1, 1.3, 3.5, 6], [1.05, 1.35, 6, 6]),
)
_GRADE_BOUNDS: tuple[Curve, Curve] = (([1, 1.5, 6], [0, 0, 13]), ([1, 5, 6], [1.5, 18, 18]))
"""By the mean level of its sentences, the least and the most that a document may have. Passages
seldom reach them. They hold a text of a sentence or two, in which errors do not cancel out."""


class Scale(NamedTuple):
    """From a document's summary to teachers' levels."""

    offset: float
    weights: np.ndarray
    """Of `_terms`."""

    def __call__(self, summaries: np.ndarray) -> np.ndarray:
        """As `graph`, for `cefr`, and quick enough to fit."""
        levels = np.interp(_terms(summaries) @ self.weights + self.offset, *_FLATTENED)
        return levels.clip(*(np.interp(summaries[:, 0], *bound) for bound in _CEFR_BOUNDS))

    def graph(self) -> bytes:
        graph = Graph()
        op = graph.op
        summary = graph.input("summary", np.float32, "rows", 1 + len(self.weights))
        mean, index, grade, names = (op("Gather", summary, [n], axis=1) for n in (0, 1, 2, -1))
        of_names = op("Mul", op("Min", names, _MOST_UNFAMILIARITY), index)
        terms = op("Concat", op("Slice", summary, [1], [-1], [1]), of_names, axis=1)
        raw = op("Add", op("MatMul", terms, self.weights[:, None]), self.offset)
        level = interpolated(graph, raw, _FLATTENED)
        scores = []
        for value, bounds in ((level, _CEFR_BOUNDS), (grade, _GRADE_BOUNDS)):
            lowest, highest = (interpolated(graph, mean, bound) for bound in bounds)
            scores.append(op("Min", op("Max", value, lowest), highest))
        return graph.serialise({"scores": op("Concat", *scores, axis=1)})


def _terms(summaries: np.ndarray) -> np.ndarray:
    """Unfamiliar names count up to a limit, and in proportion to how hard the text is already."""
    of_names = summaries[:, -1].clip(max=_MOST_UNFAMILIARITY) * summaries[:, 1]
    return np.column_stack([summaries[:, 1:-1], of_names])


class Rated(NamedTuple):
    summaries: np.ndarray
    gold: np.ndarray

    def at(self, rows: np.ndarray) -> "Rated":
        return Rated(self.summaries[rows], self.gold[rows])


class DocumentModel:
    def __init__(self, design: Design, sentences: Corpus) -> None:
        self._design = design
        self._passages = [
            read_documents(model_labelled("passages")),
            read_documents(model_written("passages")),
        ]
        matrix = np.vstack([corpus.means(design(corpus)) for corpus in self._passages])
        levels, grades = (
            np.concatenate([corpus.rated[label] for corpus in self._passages])
            for label in ("level", "grade")
        )
        # A sentence has no grade, so it gets the usual one of passages at its level.
        own = sentences.rated["level"].to_numpy()
        usual = np.polyval(np.polyfit(levels, grades, 2), own)
        weights = np.r_[np.ones(len(levels)), np.full(len(own), _SENTENCE_WEIGHT)]
        # People find more difference between two hard texts than the labels' scale does.
        indexes = 2 * np.exp((np.r_[levels, own] - 3.5) / 2)
        values = np.column_stack([indexes, np.r_[grades, usual]])
        scales = design.scales(_SCALES, of_vector=1.4)
        self._line = ridge(np.vstack([matrix, design(sentences)]), values, weights, scales, 300)

    def summary(self, built: DesignGraph, level: str) -> str:
        """A sentence's summary, given its own level."""
        features = map(built.feature, _FEATURES)
        return built.graph.op("Concat", level, built.value(self._line), *features, axis=1)

    def calibrated(self, graph: bytes, cefr: Label) -> tuple[bytes, list[Label], dict[str, Any]]:
        """The document's graph, labels and figures, from the graph of a sentence."""

        def rated(corpus: Corpus, label: str) -> Rated:
            summaries = corpus.means(self._design.run(graph, corpus)[2])
            return Rated(summaries, corpus.rated[label].to_numpy(float))

        elg = rated(read_documents(graded("elg")), "level")
        clear = rated(read_documents(graded("clear")), "easiness")
        passages = [rated(corpus, "level") for corpus in self._passages]
        first_readers = np.vstack([p.summaries[p.gold < _FIRST_READERS] for p in passages])

        of_elg, of_clear = np.zeros(len(elg.gold)), np.zeros(len(clear.gold))
        for fold in range(5):
            in_elg, in_clear = (np.arange(len(own)) % 5 == fold for own in (of_elg, of_clear))
            scale = _fit_scale(elg.at(~in_elg), clear.at(~in_clear), first_readers)
            of_elg[in_elg] = scale(elg.summaries[in_elg])
            of_clear[in_clear] = scale(clear.summaries[in_clear])

        misses = abs(of_elg.round() - elg.gold)
        widest = round(float(np.quantile(abs(of_elg - elg.gold), 0.92)), 2)
        metrics = {
            "documents of ELG": figures(elg.gold, of_elg, "pearson", "mae")
            | {
                "right_letter": round(float(np.mean(misses == 0)), 3),
                "within_one_letter": round(float(np.mean(misses <= 1)), 3),
            },
            "documents of CLEAR": figures(-clear.gold, of_clear, "pearson"),
            "documents of CLEAR, by grade": figures(-clear.gold, clear.summaries[:, 2], "pearson"),
        }
        scale = _fit_scale(elg, clear, first_readers)
        print("the documents' scale:", scale)
        return scale.graph(), [replace(cefr, margin=(widest, 0, 0)), GRADE], metrics


def _fit_scale(elg: Rated, clear: Rated, first_readers: np.ndarray) -> Scale:
    """For the most right letters, with each letter weighted alike, and the best order on CLEAR."""
    terms = _terms(elg.summaries)
    centre, spread = terms.mean(axis=0), terms.std(axis=0)

    def scale_of(constants: np.ndarray) -> Scale:
        weights = constants[1:] / spread
        return Scale(float(constants[0] - centre @ weights), weights)

    def within(reach: float, errors: np.ndarray) -> float:
        """A smooth stand-in for the share of errors that are below `reach`."""
        return float(expit(6 * (reach - abs(errors))).mean())

    def loss(constants: np.ndarray) -> float:
        scale = scale_of(constants)
        errors = scale(elg.summaries) - elg.gold
        letters = 5 * (within(0.5, errors) + within(1.5, errors))
        letters += within(0.5, scale(first_readers) - 1)
        order = np.corrcoef(scale(clear.summaries), -clear.gold)[0, 1]
        return float(-order - _LETTERS_WEIGHT * letters / 6)

    start = np.r_[elg.gold.mean(), elg.gold.std(), np.zeros(len(centre) - 1)]
    return scale_of(minimize(loss, start, method="SLSQP", options={"ftol": 1e-6}).x)
