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
from arduo_services.regression.features.word_rows import by_frequency, word_key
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
    Gate,
    Genre,
    LevelCurve,
    Model,
    RatersScore,
    Rows,
    Uses,
)
from recipes.data import CWI_MARKED_BY, complex_examples, cwi_table, data
from recipes.word_knowledge import Knowledge, Teacher, base_form
from recipes.word_sources import common_words, open_prose, wordnet_cases, zipfs

LABEL = Label("complexity", "From 0 (very easy) through 0.5 (neutral) to 1", 0, 1)
TRAINING = ("single_train", "single_trial", "multi_train", "multi_trial")

_FOLDS = 5
_LISTED = 100_000
_FUNCTION_WORDS_FROM = 5.9
"""A Zipf frequency. CompLex has next to no words as common as that."""
_SENTENCES_BY_SOURCE = {"wikipedia": 4000, "onestop": 3000, "masc": 3000, "openstax": 1500}
"""How many to take from the open prose's sources of general reading."""
_SENTENCES_OF_OTHERS = 350


def graph_inputs() -> GraphInputs:
    return GraphInputs(FEATURES, [datasets.vector("words")], words=True)


def rows_of(found: Dataset) -> Rows:
    source, batch = found.source, found.source.batch
    forms = np.array([form.lower() for form in batch.rows.words.forms.tolist()], object)
    return Rows(
        pd.DataFrame(source.features("word", FEATURES).values, columns=FEATURES),
        batch.rows.texts,
        source.vectors("sentence", graph_inputs().vectors[0]).values,
        forms[by_frequency(batch)],
    )


def scored(graph: bytes, rows: Rows) -> np.ndarray:
    feeds = {
        "features": rows.features.to_numpy(np.float32),
        "words": np.vectorize(word_key, [np.int64])(rows.words),
        graph_inputs().names[0]: rows.vectors[rows.sentences],
    }
    return Session(graph).run(**feeds)[0][:, 0]


def complex_genres() -> np.ndarray:
    """Of the training rows. The second column has them, under either of two names."""
    paths = [data("complex", f"lcp_{split}.tsv") for split in TRAINING]
    return np.concatenate([pd.read_csv(path, sep="\t", quoting=3).iloc[:, 1] for path in paths])


def everyday_rows() -> Rows:
    """The running words of a sample of the open prose."""
    by_source: dict[str, list[str]] = {}
    for document in open_prose():
        sentences = re.split(r"(?<=[.!?]) (?=[A-Z])|\n", document["text"])
        kept = [text for text in sentences if text[:1].isalpha() and len(text) < 400]
        by_source.setdefault(document["source"], []).extend(kept)
    chosen = []
    for source, own in by_source.items():
        chosen += random.Random(0).sample(
            own, _SENTENCES_BY_SOURCE.get(source, _SENTENCES_OF_OTHERS)
        )
    examples = [pb.Example(text=text, values=[number]) for number, text in enumerate(chosen)]
    return rows_of(datasets.dataset(Examples(examples, [], "sentence"), ["number"]))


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
        self.rows, self.ratings = rows_of(self.dataset), self.dataset.values[:, 0]
        self.single = ~self.rows.is_phrase
        self._folds = fold_numbers(self.dataset.groups, _FOLDS, 0)
        self._table, self._taught = self._teach()

        everyday = everyday_rows()
        self._everyday = everyday.at(
            np.array([word in self._table for word in everyday.words[:, 0]])
        )
        self._fold_genres, self._genre, self._everyday_genre = self._tell_genres()

    def held_out_scores(self) -> np.ndarray:
        scores = np.zeros(len(self.ratings))
        for fold, genre in enumerate(self._fold_genres):
            held = self._folds == fold
            model = self._model(~held, genre)
            for rows in (held & self.single, held & ~self.single):
                pairs = zip(self.rows.words[rows].ravel(), self._taught[rows].ravel(), strict=True)
                table = {word: score for word, score in pairs if word in self._table}
                scores[rows] = scored(
                    model.graph(table, graph_inputs().names[0]), self.rows.at(rows)
                )
        return scores

    def final_graph(self) -> bytes:
        genre = Genre(
            self.rows.vectors[self.rows.sentences], complex_genres(), self._everyday.vectors
        )
        model = self._model(np.ones(len(self.ratings), bool), genre)
        return model.graph(self._table, graph_inputs().names[0])

    def _teach(self) -> tuple[dict[str, float], np.ndarray]:
        """The table to ship, and [rows, 2]: the scores of each row's words."""
        listed = table_words()
        spellings = list(map(american_spelling, listed))
        words = np.vectorize(american_spelling, [object])(self.rows.words)
        knowledge = Knowledge(list(dict.fromkeys([*spellings, *words.ravel()])))

        teacher = Teacher(knowledge, words[self.single, 0], self.ratings[self.single])
        table = dict(zip(listed, teacher.scores(spellings).round(3).tolist(), strict=True))
        taught = teacher.scores(words.ravel()).reshape(-1, 2)
        # No teacher sees a phrase's rating, so only single words need folds.
        for fold in range(_FOLDS):
            held, train = self.single & (self._folds == fold), self.single & (self._folds != fold)
            teacher = Teacher(knowledge, words[train, 0], self.ratings[train])
            taught[held] = teacher.scores(words[held, 0])[:, None]
        return table, taught

    def _tell_genres(self) -> tuple[list[Genre], np.ndarray, np.ndarray]:
        """A model for each fold, and its columns for the rated rows and for the everyday ones."""
        rated, everyday = self.rows.vectors[self.rows.sentences], self._everyday.vectors
        genres, everyday_folds = complex_genres(), np.arange(len(everyday)) % _FOLDS
        models = [
            Genre(rated[self._folds != n], genres[self._folds != n], everyday[everyday_folds != n])
            for n in range(_FOLDS)
        ]

        def held_out(vectors: np.ndarray, folds: np.ndarray) -> np.ndarray:
            by_model = np.array([model.columns(vectors) for model in models])
            return by_model[folds, np.arange(len(vectors))]

        of_everyday = held_out(everyday, everyday_folds)[self._everyday.sentences]
        return models, held_out(rated, self._folds), of_everyday

    def _model(self, train: np.ndarray, genre: Genre) -> Model:
        rows, ratings = self.rows.at(train), self.ratings[train]
        taught, own_genre = self._taught[train], self._genre[train]
        curve = LevelCurve(rows, ratings)
        raters = RatersScore(rows, np.hstack([taught, own_genre]), ratings)

        def uses(own: Rows, scores: np.ndarray, columns: np.ndarray) -> Uses:
            rated = raters.scores(own, np.hstack([scores, columns]))
            return Uses(own.features, columns, curve.scores(own.features), rated)

        of_everyday = np.vectorize(self._table.get, [float])(self._everyday.words)
        everyday = uses(self._everyday, of_everyday, self._everyday_genre)
        return Model(curve, raters, genre, Gate(uses(rows, taught, own_genre), everyday))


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
    settings = datasets.settings(trainer.dataset, [label], graph_inputs(), CAUSES)
    bundle("complexity", "predictor", settings, files, {})
    metrics = {
        "method": "CompLex's test splits; five folds of its training and trial splits, by target "
        "(`cv`); and the single words of CWI 2018's development split, against the share of readers "
        "who marked each, on which two constants were chosen. The test figures of an earlier build "
        "were seen before the table was widened and the genres were added",
        "single_words": complex_test_figures("single"),
        "two_words": complex_test_figures("multi"),
        **development,
    }
    bundle("complexity", "predictor", settings, files, {"metrics": metrics})
    print(metrics)


if __name__ == "__main__":
    main()
