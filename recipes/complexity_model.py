"""The three parts of the shipped `complexity`, each fitted and written as ONNX.

`LevelCurve` scores any word by its level, length and frequency. `RatersScore` follows CompLex's
raters, who saw nouns from the Bible, a parliament and biomedical papers, and found rare names hard.
`Gate` moves a score from the first to the second as far as the word's use is like those.
"""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier

from arduo_services.regression.features import genres
from arduo_services.regression.features.word_rows import word_key
from arduo_services.regression.scoring.predictor import Cause
from arduo_services.training.graph import Graph
from recipes.additive import explained
from recipes.complexity_table import RARE_BELOW, WordTable

_OF_ANY_ROW = [
    "word_level",
    "american_characters",
    "american_zipf",
    "is_name",
    "is_acronym",
    "is_VERB",
    "is_ADJ",
    "log_words",
    "log_sentence_words",
    "sentence_word_level",
    "sentence_rare_share",
]
"""Letter case and British spelling change these as little as they can."""
_OF_PHRASES = [*_OF_ANY_ROW, "mean_zipf", "last_zipf", "log_all_characters"]
GENRE_FEATURES = [feature.name for feature in genres.FEATURES]
FEATURES = [*_OF_PHRASES, "has_digit", *GENRE_FEATURES]

_TYPICAL_LEVEL = 3.0
_TYPICAL_LENGTH = 6.0
_COMMON_FROM = 5.0
CAUSES = [
    Cause("level", "word_level", _TYPICAL_LEVEL, "advanced", "basic", 1),
    Cause("frequency", "american_zipf", _COMMON_FROM, "common", "rare", -1),
    Cause("length", "american_characters", _TYPICAL_LENGTH, "long", "short", 1),
    Cause("form", "is_name", 0.5, "a name", "a phrase"),
]

LEVELS_PER_LETTER = 0.35
"""Chosen on CWI, where learners mark long words. CompLex's native raters mind length little."""
GATE_BIAS = 2.0
"""Added to the gate's logit. Chosen on CWI and by cross-validation on CompLex."""

_GATE_FITS = 4
_EVERYDAY_ROWS = 40_000

_LENGTHS = (3.0, 14.0)
_KNOTS = np.array([0.0, 2.5, 3.5, 4.5, 5.5, 7.0, 8.5])
_LEAST_SLOPE = 0.004
_GENRE_COLUMNS = 4
_GENRE_SHARPNESS = 4.0


class Rows(NamedTuple):
    """Words or phrases in their sentences, as the graph reads them."""

    features: pd.DataFrame
    words: np.ndarray
    """[rows, 2]: the rarest word and the commonest, in lower case."""

    @property
    def is_phrase(self) -> np.ndarray:
        return (self.features["log_words"] > 0).to_numpy()

    @property
    def is_rare(self) -> np.ndarray:
        """Its rarest word is rare, and is no number or code."""
        is_rare = self.features["american_zipf"] < RARE_BELOW
        return (is_rare & (self.features["has_digit"] == 0)).to_numpy()

    @property
    def keys(self) -> np.ndarray:
        """`words`, as the graph reads them."""
        return np.vectorize(word_key, [np.int64])(self.words)

    def at(self, chosen: np.ndarray) -> "Rows":
        return Rows(self.features[chosen], self.words[chosen])


def _column(graph: Graph, features: str, name: str) -> str:
    return graph.op("Gather", features, [FEATURES.index(name)], axis=1)


def _is_rare(graph: Graph, features: str) -> str:
    """As `Rows.is_rare`."""
    zipf, has_digit = (_column(graph, features, name) for name in ("american_zipf", "has_digit"))
    return graph.op("And", graph.op("Less", zipf, RARE_BELOW), graph.op("Less", has_digit, 0.5))


class LevelCurve:
    """CompLex's mean rating at each level, with a fall for the commonest words.

    A word's length moves it along the curve.
    """

    def __init__(self, rows: Rows, ratings: np.ndarray) -> None:
        """Names and acronyms are left out, since it is the gate that decides how hard they are."""
        features = rows.features
        ordinary = ((features["is_name"] == 0) & (features["is_acronym"] == 0)).to_numpy()
        columns = self._columns(features, features["word_level"])[ordinary]
        self._weights = lsq_linear(columns, ratings[ordinary], (_LEAST_SLOPE, np.inf), "bvls").x
        *self._slopes, self._of_frequency, self._of_phrase, self._floor = self._weights
        typical = self._segments(np.array([_TYPICAL_LEVEL]))[0]
        self.base = float(self._floor + typical @ self._slopes)

    def scores(self, features: pd.DataFrame) -> np.ndarray:
        letters = features["american_characters"].clip(*_LENGTHS) - _TYPICAL_LENGTH
        places = features["word_level"] + LEVELS_PER_LETTER * letters
        return self._columns(features, places) @ self._weights

    def parts(self, graph: Graph, features: str) -> str:
        """[rows, `CAUSES`]. With `base`, they add up to the score."""
        op = graph.op
        level, length, zipf, is_name, words = (
            _column(graph, features, name)
            for name in (
                "word_level",
                "american_characters",
                "american_zipf",
                "is_name",
                "log_words",
            )
        )

        def curve(place: str) -> str:
            segments = op("Min", op("Relu", op("Sub", place, _KNOTS[:-1])), np.diff(_KNOTS))
            height = op("MatMul", segments, np.array(self._slopes)[:, None])
            return op("Add", height, self._floor - self.base)

        letters = op("Sub", op("Clip", length, *_LENGTHS), _TYPICAL_LENGTH)
        of_level = curve(level)
        of_length = op(
            "Sub", curve(op("Add", level, op("Mul", letters, LEVELS_PER_LETTER))), of_level
        )
        of_frequency = op("Mul", op("Relu", op("Sub", zipf, _COMMON_FROM)), -self._of_frequency)
        of_name = op("Mul", of_level, is_name)
        of_form = op("Add", of_name, op("Mul", op("Sign", words), self._of_phrase))
        return op("Concat", op("Sub", of_level, of_name), of_frequency, of_length, of_form, axis=1)

    def _columns(self, features: pd.DataFrame, places: pd.Series) -> np.ndarray:
        return np.column_stack(
            [
                self._segments(places.to_numpy()),
                -(features["american_zipf"] - _COMMON_FROM).clip(lower=0),
                features["log_words"] > 0,
                np.ones(len(features)),
            ]
        )

    @staticmethod
    def _segments(places: np.ndarray) -> np.ndarray:
        """How much of each stretch between two knots lies below each place."""
        return (places[:, None] - _KNOTS[:-1]).clip(0, np.diff(_KNOTS))


class _Line:
    """In the teacher's two scores, the genre and some `FEATURES`, with slopes that the scores vary."""

    def __init__(self, inputs: np.ndarray, ratings: np.ndarray, features: int) -> None:
        self._width = 2 + _GENRE_COLUMNS + features
        own = inputs[:, : self._width]
        self._mean, self._deviation = own.mean(axis=0), own.std(axis=0) + 1e-6
        self._lowest, self._highest = np.quantile(own, [0.001, 0.999], axis=0)
        self._ridge = Ridge(100).fit(self._products(inputs), ratings)

    def scores(self, inputs: np.ndarray) -> np.ndarray:
        return self._ridge.predict(self._products(inputs))

    def graph(self, graph: Graph, inputs: str) -> str:
        op = graph.op
        own = op("Slice", inputs, [0], [self._width], [1])
        own = op("Min", op("Max", own, self._lowest), self._highest)
        standard = op("Div", op("Sub", own, self._mean), self._deviation)
        slopes = self._ridge.coef_.reshape(3, -1).T
        plain = op("Add", op("MatMul", standard, slopes[:, :1]), self._ridge.intercept_)
        taught = op("Slice", standard, [0], [2], [1])
        varying = op("Mul", op("MatMul", standard, slopes[:, 1:]), taught)
        return op("Add", plain, op("ReduceSum", varying, [1]))

    def _products(self, inputs: np.ndarray) -> np.ndarray:
        own = inputs[:, : self._width].clip(self._lowest, self._highest)
        standard = (own - self._mean) / self._deviation
        return np.hstack([standard, standard * standard[:, [0]], standard * standard[:, [1]]])


class RatersScore:
    """The teacher's scores of a row's rarest and commonest word, corrected for their context."""

    def __init__(self, rows: Rows, taught: np.ndarray, ratings: np.ndarray) -> None:
        """`taught` is [rows, 2, genres], from a teacher that lacked the row."""
        inputs, phrase = self._inputs(rows, taught), rows.is_phrase
        self._of_words = _Line(inputs[~phrase], ratings[~phrase], len(_OF_ANY_ROW))
        self._of_phrases = _Line(inputs[phrase], ratings[phrase], len(_OF_PHRASES))

    def scores(self, rows: Rows, taught: np.ndarray) -> np.ndarray:
        inputs = self._inputs(rows, taught)
        of_phrases, of_words = self._of_phrases.scores(inputs), self._of_words.scores(inputs)
        return np.where(rows.is_phrase, of_phrases, of_words)

    @staticmethod
    def _inputs(rows: Rows, taught: np.ndarray) -> np.ndarray:
        genre = genre_columns(rows.features)
        return np.hstack([(taught @ genre[:, 1:, None])[:, :, 0], genre, rows.features])

    def graph(self, graph: Graph, taught: str, genre: str, features: str) -> str:
        op = graph.op
        chances = op("Unsqueeze", op("Slice", genre, [1], [_GENRE_COLUMNS], [1]), [1])
        in_genre = op("ReduceSum", op("Mul", taught, chances), [2], keepdims=0)
        inputs = op("Concat", in_genre, genre, features, axis=1)
        is_phrase = op("Greater", _column(graph, features, "log_words"), 0.0)
        of_phrases = self._of_phrases.graph(graph, inputs)
        return op("Where", is_phrase, of_phrases, self._of_words.graph(graph, inputs))


class _Network:
    """A classifier of two classes with one hidden layer, which gives a logit.

    It is the mean of several fits, side by side, since one alone varies much with its seed.
    """

    def __init__(
        self,
        inputs: np.ndarray,
        classes: np.ndarray,
        weights: np.ndarray,
        fits: int,
        **settings: Any,
    ) -> None:
        mean, deviation = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
        networks = [MLPClassifier(random_state=seed, **settings) for seed in range(fits)]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for network in networks:
                network.fit((inputs - mean) / deviation, classes, weights)
        hidden = np.hstack([network.coefs_[0] for network in networks]) / deviation[:, None]
        biases = np.hstack([network.intercepts_[0] for network in networks])
        self._hidden = hidden, biases - mean @ hidden
        self._output = (
            np.vstack([network.coefs_[1] for network in networks]) / fits,
            np.mean([network.intercepts_[1] for network in networks], axis=0),
        )

    def graph(self, graph: Graph, inputs: str) -> str:
        (hidden,) = graph.linear(inputs, self._hidden)
        return graph.linear(graph.op("Relu", hidden), self._output)[0]


def genre_columns(features: pd.DataFrame) -> np.ndarray:
    """How like CompLex's a row's sentence is, and then the chance of each of those genres."""
    likeness = features[GENRE_FEATURES].to_numpy()
    return np.column_stack([likeness.max(axis=1), softmax(_GENRE_SHARPNESS * likeness, axis=1)])


def _genre_graph(graph: Graph, features: str) -> str:
    """As `genre_columns`."""
    op = graph.op
    likeness = op("Gather", features, [FEATURES.index(name) for name in GENRE_FEATURES], axis=1)
    chances = op("Softmax", op("Mul", likeness, _GENRE_SHARPNESS))
    return op("Concat", op("ReduceMax", likeness, [1]), chances, axis=1)


class Uses(NamedTuple):
    """What the gate reads of some rows."""

    features: pd.DataFrame
    general: np.ndarray
    """The score by `LevelCurve`."""
    rated: np.ndarray
    """That by `RatersScore`."""

    def inputs(self) -> np.ndarray:
        own, genre = self.features[_OF_ANY_ROW], genre_columns(self.features)
        return np.column_stack([own, genre, self.rated, self.rated - self.general])


class Gate:
    """Tells CompLex's rows from running words. A row counts as much as the choice changes it."""

    def __init__(self, rated: Uses, everyday: Uses) -> None:
        of_rated, of_everyday = (
            (u.rated - u.general) ** 2 / len(u.rated) for u in (rated, everyday)
        )
        # Running words are many, and the choice changes few of them much. So they are drawn by weight.
        drawn = np.random.default_rng(0).choice(
            len(of_everyday), _EVERYDAY_ROWS, p=of_everyday / of_everyday.sum()
        )
        weights = np.r_[of_rated, np.full(len(drawn), of_everyday.sum() / len(drawn))]
        self._network = _Network(
            np.vstack([rated.inputs(), everyday.inputs()[drawn]]),
            np.arange(len(weights)) < len(rated.rated),
            weights / weights.mean(),
            fits=_GATE_FITS,
            hidden_layer_sizes=(32,),
            alpha=0.01,
            max_iter=20,
            batch_size=500,
            learning_rate_init=0.005,
        )

    def shift(self, graph: Graph, features: str, genre: str, general: str, rated: str) -> str:
        """What to add to the general score."""
        op = graph.op
        own, difference = (
            op("Slice", features, [0], [len(_OF_ANY_ROW)], [1]),
            op("Sub", rated, general),
        )
        logit = self._network.graph(graph, op("Concat", own, genre, rated, difference, axis=1))
        return op("Mul", op("Sigmoid", op("Add", logit, GATE_BIAS)), difference)


class Model(NamedTuple):
    curve: LevelCurve
    raters: RatersScore
    gate: Gate

    def graph(self, table: WordTable) -> bytes:
        graph = Graph()
        op = graph.op
        features = graph.input("features", np.float32, "rows", len(FEATURES))
        words = graph.input("words", np.int64, "rows", 2)
        genre = _genre_graph(graph, features)

        parts = self.curve.parts(graph, features)
        general = op("Add", op("ReduceSum", parts, [1]), self.curve.base)
        taught, has_place = table.graph(graph, words, _is_rare(graph, features))
        rated = self.raters.graph(graph, taught, genre, features)
        shift = self.gate.shift(graph, features, genre, general, rated)
        # The raters say nothing of a number or a function word.
        shift = op("Where", has_place, shift, 0.0)
        score = op("Clip", op("Add", general, shift), 0.0, 1.0)
        return explained(graph, self.curve.base, op("Concat", parts, shift, axis=1), score)
