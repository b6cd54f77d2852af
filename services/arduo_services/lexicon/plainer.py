"""Plainer alternatives to English words, by part of speech and sense. The tables are model-written.

A row of plainer.tsv has a word; its part of speech (`n`, `v`, `a`, `r` for an adverb, or `o`); its
alternatives, best first, or `=` for a sense that needs none; and for any sense but the commonest,
cues: lemmas that often stand near the word in that sense. terms.txt lists technical terms that have
no plain equivalent.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from arduo_services.lexicon.affixes import american_spellings

TABLE = Path(__file__).with_name("plainer.tsv")
TERMS = Path(__file__).with_name("terms.txt")


class Sense(NamedTuple):
    alternatives: list[str]
    cues: list[str]


def senses(word: str, part_of_speech: str) -> list[Sense]:
    """Of a word in lower case, the commonest first."""
    for spelling in (word, *american_spellings(word)):
        found = [
            Sense([] if alternatives == "=" else alternatives.split("|"), cues.split())
            for part, alternatives, cues in (row.split("\t") for row in _rows().get(spelling, ()))
            if part == part_of_speech
        ]
        if found:
            return found
    return []


def is_term(word: str) -> bool:
    return not _terms().isdisjoint((word, *american_spellings(word)))


@cache
def _rows() -> dict[str, list[str]]:
    rows: dict[str, list[str]] = {}
    for line in TABLE.read_text(encoding="utf-8").splitlines()[1:]:
        word, _, rest = line.partition("\t")
        rows.setdefault(word, []).append(rest)
    return rows


@cache
def _terms() -> frozenset[str]:
    return frozenset(TERMS.read_text(encoding="utf-8").split())
