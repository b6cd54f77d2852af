"""Rebuilds `complexity`. recipes/complexity_model.py describes its parts."""

import argparse
import random
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

import arduo
from arduo.readers.examples import Examples
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import Span
from arduo_services.inference.session import Session
from arduo_services.lexicon.levels import american_spelling
from arduo_services.regression.features.graph_inputs import GraphInputs
from arduo_services.regression.features.word_rows import by_frequency
from arduo_services.regression.fitting.conformal import margin
from arduo_services.regression.fitting.measures import fold_numbers
from arduo_services.regression.inputs.dataset import Dataset
from arduo_services.regression.scoring.predictor import GRAPH_FILE, Label
from arduo_services.runtime.seen import ROWS_FILE, digests, rows_file
from recipes import datasets
from recipes.bundle import bundle
from recipes.complexity_model import (
    CAUSES,
    FEATURES,
    GENRE_FEATURES,
    Gate,
    LevelCurve,
    Model,
    RatersScore,
    Rows,
    Uses,
)
from recipes.complexity_table import WordTable
from recipes.data import CWI_MARKED_BY, complex_examples, cwi_table, data
from recipes.genres import OTHER, GenreClassifier
from recipes.word_knowledge import Knowledge, Teacher, base_form
from recipes.word_sources import common_words, open_prose, wordnet_cases, zipfs

LABEL = Label("complexity", "From 0 (very easy) through 0.5 (neutral) to 1", 0, 1)
INPUTS = GraphInputs(FEATURES, words=True)
TRAINING = ("single_train", "single_trial", "multi_train", "multi_trial")

_FOLDS = 5
_LISTED = 100_000
_FUNCTION_WORDS_FROM = 5.9
"""A Zipf frequency. CompLex has next to no words as common as that."""
_SENTENCES_BY_SOURCE = {"wikipedia": 16000, "onestop": 5000, "masc": 12000, "openstax": 6000}
"""How many to take from the open prose's sources of general reading."""
_SENTENCES_OF_OTHERS = 1200


def rows_of(found: Dataset, likeness: np.ndarray | None = None) -> Rows:
    """`likeness` stands for the genre features of rows that the genres' table is fitted to."""
    source, batch = found.source, found.source.batch
    names = FEATURES if likeness is None else FEATURES[: -len(GENRE_FEATURES)]
    features = pd.DataFrame(source.features("word", names).values, columns=names)
    if likeness is not None:
        features[GENRE_FEATURES] = likeness
    forms = np.array([form.lower() for form in batch.rows.words.forms.tolist()], object)
    return Rows(features, forms[by_frequency(batch)])


def scored(graph: bytes, rows: Rows) -> np.ndarray:
    features = rows.features.to_numpy(np.float32)
    return Session(graph).run(features=features, words=rows.keys)[0][:, 0]


def complex_genres() -> np.ndarray:
    """Of the training rows. The second column has them, under either of two names."""
    paths = [data("complex", f"lcp_{split}.tsv") for split in TRAINING]
    return np.concatenate([pd.read_csv(path, sep="\t", quoting=3).iloc[:, 1] for path in paths])


def everyday_sentences() -> Dataset:
    """A sample of the open prose."""
    by_source: dict[str, list[str]] = {}
    for document in open_prose():
        sentences = re.split(r"(?<=[.!?]) (?=[A-Z])|\n", document["text"])
        kept = [text for text in sentences if text[:1].isalpha() and len(text) < 400]
        by_source.setdefault(document["source"], []).extend(kept)
    chosen = []
    for source, own in by_source.items():
        wanted = _SENTENCES_BY_SOURCE.get(source, _SENTENCES_OF_OTHERS)
        chosen += random.Random(0).sample(own, min(wanted, len(own)))
    examples = [pb.Example(text=text, values=[number]) for number, text in enumerate(chosen)]
    return datasets.dataset(Examples(examples, [], "sentence"), ["number"])


def cwi_words() -> Dataset:
    examples = [
        pb.Example(text=text, target=pb.Target(span=Span(start=start, end=end)), values=[share])
        for text, start, end, share in cwi_table().itertuples(index=False)
    ]
    return datasets.dataset(Examples(examples, [], "word"), ["share"])


def table_words() -> list[str]:
    """The first of wordfreq's list, and the rest of it as far as WordNet has them.

    CompLex's own words get no place by right, or cross-validation would flatter the model.
    """
    words = common_words(None)
    rare = [word for word in words[_LISTED:] if base_form(word) in wordnet_cases()]
    words = words[:_LISTED] + rare
    return [w for w, zipf in zip(words, zipfs(words), strict=True) if zipf < _FUNCTION_WORDS_FROM]


class Trainer:
    """Each stage learns from what the stage before says of rows that it did not see."""

    def __init__(self) -> None:
        self.dataset = datasets.dataset(complex_examples(*TRAINING), ["complexity"])
        self.ratings = self.dataset.values[:, 0]
        self._folds = fold_numbers(self.dataset.groups, _FOLDS, 0)
        self.rows, everyday = self._tell_genres(everyday_sentences())
        self.single = ~self.rows.is_phrase
        self._table, self._taught = self._teach()
        taught, has_place = WordTable(self._table).looked_up(everyday.keys, everyday.is_rare)
        self._everyday = everyday.at(has_place), taught[has_place]

    def held_out_scores(self) -> np.ndarray:
        scores = np.zeros(len(self.ratings))
        for fold in range(_FOLDS):
            held = self._folds == fold
            model = self._model(~held)
            for rows in (held & self.single, held & ~self.single):
                taught = np.concatenate(self._taught[rows])
                pairs = zip(self.rows.words[rows].ravel(), taught, strict=True)
                own = {word: score for word, score in pairs if word in self._table}
                scores[rows] = scored(model.graph(WordTable(self._table | own)), self.rows.at(rows))
        return scores

    def final_graph(self) -> bytes:
        return self._model(np.ones(len(self.ratings), bool)).graph(WordTable(self._table))

    def _tell_genres(self, everyday: Dataset) -> tuple[Rows, Rows]:
        """Writes the genres' table, and gives the rated rows and the everyday sentences' words."""
        rated, others = self.dataset.source.batch, everyday.source.batch
        numbers = np.arange(len(others.texts))
        texts = np.r_[rated.rows.texts, len(rated.texts) + numbers]
        genres = np.r_[complex_genres(), [OTHER] * len(numbers)]
        classifier = GenreClassifier([rated, others])
        classifier.write_table(texts, genres)
        likeness = classifier.held_out(texts, genres, np.r_[self._folds, numbers % _FOLDS])
        of_rated, of_others = np.split(likeness, [len(self.ratings)])
        return rows_of(self.dataset, of_rated), rows_of(everyday, of_others[others.rows.texts])

    def _teach(self) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """The table to ship, and [rows, 2, genres]: the scores of each row's words."""
        listed = table_words()
        spellings = list(map(american_spelling, listed))
        words = np.vectorize(american_spelling, [object])(self.rows.words)
        knowledge = Knowledge(list(dict.fromkeys([*spellings, *words.ravel()])))
        rated = pd.DataFrame(
            {"word": words[:, 0], "genre": complex_genres(), "rating": self.ratings}
        )

        teacher = Teacher(knowledge, rated[self.single])
        table = dict(zip(listed, teacher.scores(spellings), strict=True))
        taught = teacher.scores(words.ravel()).reshape(len(words), 2, -1)
        # No teacher sees a phrase's rating, so only single words need folds.
        for fold in range(_FOLDS):
            held, train = self.single & (self._folds == fold), self.single & (self._folds != fold)
            taught[held] = Teacher(knowledge, rated[train]).scores(words[held, 0])[:, None]
        return table, taught

    def _model(self, train: np.ndarray) -> Model:
        rows, ratings, taught = self.rows.at(train), self.ratings[train], self._taught[train]
        curve, raters = LevelCurve(rows, ratings), RatersScore(rows, taught, ratings)

        def uses(own: Rows, scores: np.ndarray) -> Uses:
            return Uses(own.features, curve.scores(own.features), raters.scores(own, scores))

        return Model(curve, raters, Gate(uses(rows, taught), uses(*self._everyday)))


def cwi_figures(graph: bytes) -> dict[str, Any]:
    found = cwi_words()
    rows, shares = rows_of(found), found.values[:, 0]
    marked, hard = shares >= CWI_MARKED_BY, rows.features["word_level"] >= 4.5
    f1 = 2 * (marked & hard).sum() / (marked.sum() + hard.sum())
    found = datasets.figures(shares, scored(graph, rows), "pearson")
    return found | {"f1_of_hard": round(float(f1), 3)}


def complex_test_figures(kind: str) -> dict[str, float]:
    """Through the public interface."""
    gold = np.array([example.values[0] for example in complex_examples(f"{kind}_test").examples])
    scores = arduo.Client().score(data("complex", f"lcp_{kind}_test.tsv"))
    inside = (scores["complexity_low"] <= gold) & (gold <= scores["complexity_high"])
    found = datasets.figures(gold, scores["complexity"].to_numpy(), "pearson", "mae")
    return found | {"coverage": round(float(inside.mean()), 3)}


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--trial", action="store_true", help="cross-validate, and build nothing")
    is_trial = options.parse_args().trial

    trainer = Trainer()
    ratings, single = trainer.ratings, trainer.single
    held_out, graph = trainer.held_out_scores(), trainer.final_graph()
    development = {
        "single_words_cv": datasets.figures(ratings[single], held_out[single], "pearson", "mae"),
        "two_words_cv": datasets.figures(ratings[~single], held_out[~single], "pearson", "mae"),
        "cwi": cwi_figures(graph),
    }
    print(development)
    if is_trial:
        return

    label = replace(LABEL, margin=margin(ratings, held_out))
    files = {GRAPH_FILE: graph, ROWS_FILE: rows_file(digests(trainer.dataset.as_read))}
    settings = datasets.settings(trainer.dataset, [label], INPUTS, CAUSES)
    bundle("complexity", "predictor", settings, files, {})
    metrics = {
        "method": "CompLex's test splits; five folds of its training and trial splits, by target "
        "(`cv`); and the single words of CWI 2018's development split, against the share of readers "
        "who marked each, on which two constants were chosen. Every setting was chosen on those "
        "two, but the test figures of four earlier designs had been seen",
        "single_words": complex_test_figures("single"),
        "two_words": complex_test_figures("multi"),
        **development,
    }
    bundle("complexity", "predictor", settings, files, {"metrics": metrics})
    print(metrics)


if __name__ == "__main__":
    main()
