"""Rated texts, with what the sentence models read of each of their sentences."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from arduo_api.call import Call
from arduo_api.v1.regression_pb2 import ScoreInput, ScoreRequest
from arduo_api.v1.tree_pb2 import SPLITTING_AUTOMATIC, SPLITTING_NONE, Splitting
from arduo_services.lexicon.spelling import is_word
from arduo_services.regression.features.registry import BLOCKS
from arduo_services.regression.inputs.batch import Batch
from arduo_services.regression.inputs.units import SentenceUnit, units
from recipes import datasets

WORDS = "log_written_words"

_FEATURES = [
    feature.name
    for name in ("surface", "vocabulary", "grammar")
    for feature in BLOCKS[name].features
]
_STEP = 2000


@dataclass
class Corpus:
    rated: pd.DataFrame
    """A row for each text: `text`, and its labels."""
    features: pd.DataFrame
    """A row for each sentence, as in `vectors` and `owners`. Its index is the sentence's text."""
    vectors: dict[str, np.ndarray]
    owners: np.ndarray
    """The row of each sentence's text."""

    @property
    def words(self) -> np.ndarray:
        return np.exp(self.features[WORDS].to_numpy(float))

    def __getitem__(self, chosen: np.ndarray) -> "Corpus":
        """The texts that a mask chooses."""
        rows = chosen[self.owners]
        vectors = {name: values[rows] for name, values in self.vectors.items()}
        owners = (np.cumsum(chosen) - 1)[self.owners[rows]]
        return Corpus(self.rated[chosen], self.features[rows], vectors, owners)

    def means(self, values: np.ndarray) -> np.ndarray:
        """For each text, the mean of its sentences' values, weighted by words."""
        weights = sparse.csr_array((self.words, (self.owners, np.arange(len(values)))))
        return (weights @ values) / weights.sum(axis=1)[:, None]


def joined(*corpora: Corpus) -> Corpus:
    firsts = np.cumsum([0, *(len(corpus.rated) for corpus in corpora)])
    return Corpus(
        pd.concat([corpus.rated for corpus in corpora], ignore_index=True),
        pd.concat([corpus.features for corpus in corpora]),
        {name: np.vstack([c.vectors[name] for c in corpora]) for name in corpora[0].vectors},
        np.concatenate([c.owners + first for c, first in zip(corpora, firsts, strict=False)]),
    )


def read_sentences(rated: pd.DataFrame) -> Corpus:
    """Each text is one sentence."""
    return _read(rated, SPLITTING_NONE)


def read_documents(rated: pd.DataFrame) -> Corpus:
    return _read(rated, SPLITTING_AUTOMATIC)


def _read(rated: pd.DataFrame, splitting: Splitting.ValueType) -> Corpus:
    """Texts and sentences with no word are left out."""
    found = [u for u in _parsed(rated["text"].tolist(), splitting) if is_word(u.sentence.text)]
    features, plain_texts = [], []
    vectors: dict[str, list[np.ndarray]] = {of: [] for of in ("sentence", "words")}
    for first in range(0, len(found), _STEP):
        batch = Batch([(unit.sentence,) for unit in found[first : first + _STEP]], "en")
        source = datasets.source_of(batch)
        features.append(source.features("sentence", _FEATURES).values)
        plain_texts += batch.plain_texts
        for of, parts in vectors.items():
            parts.append(source.vectors("sentence", datasets.vector(of)).values)
    kept, owners = np.unique([unit.input for unit in found], return_inverse=True)
    return Corpus(
        rated.iloc[kept].reset_index(drop=True),
        pd.DataFrame(np.vstack(features), plain_texts, _FEATURES),
        {of: np.vstack(parts) for of, parts in vectors.items()},
        owners,
    )


def _parsed(texts: list[str], splitting: Splitting.ValueType) -> list[SentenceUnit]:
    inputs = [ScoreInput(text=text) for text in texts]
    request = ScoreRequest(inputs=inputs, splitting=splitting)
    found = units(request, datasets.upstream().parser, False, Call())
    return [unit for unit in found if isinstance(unit, SentenceUnit)]
