"""The teacher's scores of words, as the graph of `complexity` looks them up."""

from collections.abc import Mapping

import numpy as np

from arduo_services.regression.features.word_rows import word_key
from arduo_services.training.graph import ML, Graph
from recipes.word_sources import zipfs

RARE_BELOW = 2.2
"""A Zipf frequency. The table has only some of the words that are as rare as that."""

_COMMONEST = 0.2
"""What the teacher says of the words that are too common for its table, as "many" in a phrase."""
_STEPS = 250
"""Each score is stored as a byte, in this many steps from 0 to 1."""
_RARE_PLACE, _NO_PLACE = -2, -1


class WordTable:
    """A rare word that it lacks has the mean scores of the rare words that it has.

    Other unlisted words, such as numbers and function words, have no place in it.
    """

    def __init__(self, scores: Mapping[str, np.ndarray]) -> None:
        """Each word has a score for each genre."""
        self._places = {word_key(word): place for place, word in enumerate(scores)}
        listed = np.array(list(scores.values()))
        rare = listed[zipfs(list(scores)) < RARE_BELOW].mean(axis=0)
        self._scores = np.vstack([listed, rare, np.full(len(rare), _COMMONEST)])

    def looked_up(self, keys: np.ndarray, is_rare: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[rows, 2, genres] for `Rows.keys`, and whether each row's rarest word has a place."""
        places = np.vectorize(self._places.get)(keys, _NO_PLACE)
        is_rarest = keys == keys[:, :1]
        places[(places == _NO_PLACE) & is_rarest & is_rare[:, None]] = _RARE_PLACE
        return self._scores[places], places[:, 0] != _NO_PLACE

    def graph(self, graph: Graph, keys: str, is_rare: str) -> tuple[str, str]:
        """As `looked_up`."""
        op = graph.op
        entries = {"keys_int64s": list(self._places), "values_int64s": list(self._places.values())}
        places = op("LabelEncoder", keys, domain=ML, default_int64=_NO_PLACE, **entries)
        is_rarest = op("Equal", keys, op("Gather", keys, [0], axis=1))
        lacking = op("And", op("Equal", places, _NO_PLACE), op("And", is_rarest, is_rare))
        places = op("Where", lacking, _RARE_PLACE, places)
        steps = (self._scores.clip(0, 1) * _STEPS).round().astype(np.uint8)
        scores = op("DequantizeLinear", op("Gather", steps, places), 1 / _STEPS)
        return scores, op("Not", op("Equal", op("Gather", places, [0], axis=1), _NO_PLACE))
