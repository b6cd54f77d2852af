"""How like each of CompLex's three genres a text's words are, by a linear classifier."""

from functools import cache
from pathlib import Path

import numpy as np

from arduo_api.arrays import Distinct, Numbers
from arduo_services.lexicon.levels import american_spelling
from arduo_services.lexicon.spelling import LONGEST_WORD, plain
from arduo_services.regression.features.feature import ENGLISH, Feature
from arduo_services.regression.inputs.batch import Batch

GENRES = {"bible": "the Bible", "biomed": "biomedical papers", "europarl": "a parliament's debates"}
TABLE = Path(__file__).with_name("genres.npz")
"""`words`, one a line, and their `weights` for each genre. From `recipes.complexity`."""


def spellings(batch: Batch) -> Distinct[str]:
    """The batch's words, as the table has them."""
    forms = batch.words.forms
    return forms.changed(lambda form: american_spelling(plain(form[:LONGEST_WORD]).lower()))


def word_shares(batch: Batch) -> Numbers:
    """How much each word counts. With the square root, a longer text gives surer evidence."""
    found: Numbers = batch.word_counts[batch.words_by_text.owners] ** -0.5
    return found


def _likeness(batch: Batch) -> Numbers:
    """[texts, `GENRES`]."""
    places, weights = _table()
    rows = spellings(batch).map(lambda word: places.get(word, -1), np.int64)
    of_words = weights[rows] * word_shares(batch)[:, None]
    return np.column_stack([batch.words_by_text.sum(column) for column in of_words.T])


@cache
def _table() -> tuple[dict[str, int], Numbers]:
    """Each word's row, and the weights. Their last row is zeros, for any other word."""
    with np.load(TABLE) as table:
        words, weights = table["words"].tobytes().decode().split("\n"), table["weights"]
    places = {word: place for place, word in enumerate(words)}
    return places, np.vstack([weights, np.zeros(len(GENRES))])


def _like(genre: str) -> Feature:
    column = list(GENRES).index(genre)
    return Feature(
        f"like_{genre}",
        f"How far its words speak for {GENRES[genre]}, against other prose",
        lambda batch: batch.once(_likeness)[:, column],
        (ENGLISH,),
    )


FEATURES = [_like(genre) for genre in GENRES]
