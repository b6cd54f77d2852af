"""The three parts of the shipped `complexity`, each fitted and written as ONNX.

`LevelCurve` scores any word by its level, length and frequency. `RatersScore` follows CompLex's
raters, who saw nouns from the Bible, a parliament and biomedical papers, and found rare names hard.
`Gate` moves a score from the first to the second as far as the word's use is like those.
"""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear
from scipy.special import logsumexp, softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPClassifier

from arduo_services.regression.features.word_rows import word_key
from arduo_services.regression.scoring.predictor import Cause
from arduo_services.training.graph import ML, Graph
from recipes.additive import explained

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
FEATURES = [*_OF_ANY_ROW, "mean_zipf", "last_zipf", "log_all_characters"]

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
GATE_BIAS = 1.9
"""Added to the gate's logit. Chosen on CWI and by cross-validation on CompLex."""

_LENGTHS = (3.0, 14.0)
_KNOTS = np.array([0.0, 2.5, 3.5, 4.5, 5.5, 7.0, 8.5])
_LEAST_SLOPE = 0.004
_GENRE_COLUMNS = 4
_UNLISTED = -1.0


class Rows(NamedTuple):
    """Words or phrases in their sentences, as the graph reads them."""

    features: pd.DataFrame
    sentences: np.ndarray
    """For each row, the place of its sentence in `vectors`."""
    vectors: np.ndarray
    words: np.ndarray
    """[rows, 2]: the rarest word and the commonest, in lower case."""

    @property
    def is_phrase(self) -> np.ndarray:
        return (self.features["log_words"] > 0).to_numpy()

    def at(self, chosen: np.ndarray) -> "Rows":
        return Rows(self.features[chosen], self.sentences[chosen], self.vectors, self.words[chosen])


def _column(graph: Graph, features: str, name: str) -> str:
    return graph.op("Gather", features, [FEATURES.index(name)], axis=1)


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

    def __init__(self, rows: Rows, known: np.ndarray, ratings: np.ndarray) -> None:
        """`known` has those two scores and the columns of `Genre`, from models that lacked the row."""
        inputs, phrase = np.hstack([known, rows.features]), rows.is_phrase
        self._of_words = _Line(inputs[~phrase], ratings[~phrase], len(_OF_ANY_ROW))
        self._of_phrases = _Line(inputs[phrase], ratings[phrase], len(FEATURES))

    def scores(self, rows: Rows, known: np.ndarray) -> np.ndarray:
        inputs = np.hstack([known, rows.features])
        of_phrases, of_words = self._of_phrases.scores(inputs), self._of_words.scores(inputs)
        return np.where(rows.is_phrase, of_phrases, of_words)

    def graph(self, graph: Graph, known: str, features: str) -> str:
        inputs = graph.op("Concat", known, features, axis=1)
        is_phrase = graph.op("Greater", _column(graph, features, "log_words"), 0.0)
        of_phrases = self._of_phrases.graph(graph, inputs)
        return graph.op("Where", is_phrase, of_phrases, self._of_words.graph(graph, inputs))


class _Network:
    """A classifier with one hidden layer. It gives a logit for each class, or one for two classes."""

    def __init__(
        self, inputs: np.ndarray, classes: np.ndarray, weights: np.ndarray | None, **settings: Any
    ) -> None:
        mean, deviation = inputs.mean(axis=0), inputs.std(axis=0) + 1e-6
        network = MLPClassifier(random_state=0, **settings)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            network.fit((inputs - mean) / deviation, classes, weights)
        hidden = network.coefs_[0] / deviation[:, None]
        self._hidden = hidden, network.intercepts_[0] - mean @ hidden
        self._output = network.coefs_[1], network.intercepts_[1]

    def logits(self, inputs: np.ndarray) -> np.ndarray:
        hidden = (inputs @ self._hidden[0] + self._hidden[1]).clip(0)
        return hidden @ self._output[0] + self._output[1]

    def graph(self, graph: Graph, inputs: str) -> str:
        (hidden,) = graph.linear(inputs, self._hidden)
        return graph.linear(graph.op("Relu", hidden), self._output)[0]


class Genre:
    """From a sentence's vector: the log odds that it is CompLex's, then the chance of each genre."""

    def __init__(self, rated: np.ndarray, genres: np.ndarray, everyday: np.ndarray) -> None:
        classes = np.r_[1 + np.unique(genres, return_inverse=True)[1], np.zeros(len(everyday), int)]
        settings = {"hidden_layer_sizes": (64,), "alpha": 1.5, "max_iter": 25}
        self._network = _Network(np.vstack([rated, everyday]), classes, None, **settings)

    def columns(self, vectors: np.ndarray) -> np.ndarray:
        everyday, rated = np.hsplit(self._network.logits(vectors), [1])
        odds = logsumexp(rated, axis=1, keepdims=True) - everyday
        return np.hstack([odds, softmax(rated, axis=1)])

    def graph(self, graph: Graph, vectors: str) -> str:
        op, logits = graph.op, self._network.graph(graph, vectors)
        everyday = op("Slice", logits, [0], [1], [1])
        rated = op("Slice", logits, [1], [_GENRE_COLUMNS], [1])
        odds = op("Sub", op("ReduceLogSumExp", rated, [1]), everyday)
        return op("Concat", odds, op("Softmax", rated), axis=1)


class Uses(NamedTuple):
    """What the gate reads of some rows."""

    features: pd.DataFrame
    genre: np.ndarray
    general: np.ndarray
    """The score by `LevelCurve`."""
    rated: np.ndarray
    """That by `RatersScore`."""

    def inputs(self) -> np.ndarray:
        own = self.features[_OF_ANY_ROW]
        return np.column_stack([own, self.genre, self.rated, self.rated - self.general])


class Gate:
    """Tells CompLex's rows from running words. A row counts as much as the choice changes it."""

    def __init__(self, rated: Uses, everyday: Uses) -> None:
        both = (rated, everyday)
        weights = np.concatenate([(own.rated - own.general) ** 2 / len(own.rated) for own in both])
        self._network = _Network(
            np.vstack([own.inputs() for own in both]),
            np.arange(len(weights)) < len(rated.rated),
            weights / weights.mean(),
            hidden_layer_sizes=(32,),
            alpha=0.01,
            max_iter=14,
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
    genre: Genre
    gate: Gate

    def graph(self, table: Mapping[str, float], vector: str) -> bytes:
        """`table` has the teacher's scores, and `vector` is the name of the sentence's input."""
        graph = Graph()
        op = graph.op
        features = graph.input("features", np.float32, "rows", len(FEATURES))
        words = graph.input("words", np.int64, "rows", 2)
        genre = self.genre.graph(graph, graph.input(vector, np.float32, "rows", "width"))

        parts = self.curve.parts(graph, features)
        general = op("Add", op("ReduceSum", parts, [1]), self.curve.base)
        by_key = {word_key(word): score for word, score in table.items()}
        entries = {"keys_int64s": list(by_key), "values_floats": list(by_key.values())}
        taught = op("LabelEncoder", words, domain=ML, default_float=_UNLISTED, **entries)
        listed = op("Greater", taught, _UNLISTED)
        known = op("Concat", op("Where", listed, taught, general), genre, axis=1)
        rated = self.raters.graph(graph, known, features)
        shift = self.gate.shift(graph, features, genre, general, rated)
        # The raters say nothing of a word that is not in the table.
        shift = op("Where", op("Gather", listed, [0], axis=1), shift, 0.0)
        score = op("Clip", op("Add", general, shift), 0.0, 1.0)
        return explained(graph, self.curve.base, op("Concat", parts, shift, axis=1), score)
