"""Counts from WordNet 3.0, for English lemmas of one word. `recipes.wordnet` derives the table."""

from functools import cache
from pathlib import Path

import numpy as np

TABLE = Path(__file__).with_name("wordnet.npz")
COUNTS = ("senses", "synonyms", "hyponyms", "hypernyms")
_UNKNOWN = bytes(len(COUNTS))


def sense_counts(lemma: str) -> bytes:
    """`COUNTS` over all parts of speech, each up to 255, for a lemma in lower case."""
    rows, counts = _table()
    row = rows.get(lemma)
    return _UNKNOWN if row is None else counts[row : row + len(COUNTS)]


@cache
def _table() -> tuple[dict[str, int], bytes]:
    with np.load(TABLE) as table:
        lemmas, counts = table["lemmas"].tobytes().decode().split(), table["counts"].tobytes()
    return dict(zip(lemmas, range(0, len(counts), len(COUNTS)), strict=True)), counts
