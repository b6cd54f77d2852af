"""What WordNet 3.0 says of English words. `recipes.wordnet` derives the tables."""

import gzip
import json
from functools import cache
from pathlib import Path

import numpy as np

TABLE = Path(__file__).with_name("wordnet.npz")
LISTS = Path(__file__).with_name("wordnet_lists.json.gz")
COUNTS = ("senses", "synonyms", "hyponyms", "hypernyms")
_UNKNOWN = bytes(len(COUNTS))


def sense_counts(lemma: str) -> bytes:
    """`COUNTS` over all parts of speech, each up to 255, for a lemma in lower case."""
    rows, counts = _table()
    row = rows.get(lemma)
    return _UNKNOWN if row is None else counts[row : row + len(COUNTS)]


def is_compound(first: str, second: str) -> bool:
    """Whether two words in lower case make one noun, as "lymph node" and "income tax" do."""
    return f"{first}_{second}" in _lists()["compounds"]


def is_dictionary_word(lemma: str) -> bool:
    """For a lemma in lower case. Not so "nsaid", which is only written in capitals."""
    return sense_counts(lemma) != _UNKNOWN and lemma not in _lists()["abbreviations"]


@cache
def _lists() -> dict[str, frozenset[str]]:
    lists = json.loads(gzip.decompress(LISTS.read_bytes()))
    return {name: frozenset(words.split()) for name, words in lists.items()}


@cache
def _table() -> tuple[dict[str, int], bytes]:
    with np.load(TABLE) as table:
        lemmas, counts = table["lemmas"].tobytes().decode().split(), table["counts"].tobytes()
    return dict(zip(lemmas, range(0, len(counts), len(COUNTS)), strict=True)), counts
