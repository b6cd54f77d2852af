"""Plainer alternatives to English words, by part of speech and sense. The tables are model-written.

A row of plainer.tsv has a word; its part of speech (`n`, `v`, `a`, `r` for an adverb, or `o`); its
alternatives, best first, or `=` for a sense that needs none; and for any sense but the commonest,
cues: lemmas that often stand near the word in that sense, or `OBJECT`, `NO_OBJECT` or `BEFORE_NOUN`.
A `~` before the alternatives marks them as only near: "official" for "diplomat". A row such as
"comply with" replaces the preposition too. terms.txt lists technical terms with no plain equivalent.

plainer_by_field.tsv has the senses that words take in a field such as computing, and field_cues.tsv
the lemmas that show a text to be in that field.
"""

from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple

from arduo_services.lexicon.affixes import american_spellings

TABLE = Path(__file__).with_name("plainer.tsv")
BY_FIELD = Path(__file__).with_name("plainer_by_field.tsv")
FIELD_CUES = Path(__file__).with_name("field_cues.tsv")
TERMS = Path(__file__).with_name("terms.txt")


class Sense(NamedTuple):
    alternatives: list[str]
    cues: list[str]
    is_loose: bool = False


def senses(word: str, part_of_speech: str) -> list[Sense]:
    """Of a word in lower case, the commonest first."""
    for spelling in (word, *american_spellings(word)):
        found = [
            Sense(_alternatives(alternatives), cues.split(), alternatives.startswith("~"))
            for part, alternatives, cues in (row.split("\t") for row in _rows().get(spelling, ()))
            if part == part_of_speech
        ]
        if found:
            return found
    return []


def specialist_sense(word: str, part_of_speech: str, fields: Collection[str]) -> Sense | None:
    """What a word in lower case means in the first of these fields that has its own use for it."""
    for field in fields:
        for spelling in (word, *american_spellings(word)):
            alternatives = _by_field().get((spelling, part_of_speech, field))
            if alternatives:
                return Sense(_alternatives(alternatives), [], alternatives.startswith("~"))
    return None


@cache
def field_cues() -> dict[str, dict[str, float]]:
    """For each field, the weight of each lemma that points to it."""
    cues: dict[str, dict[str, float]] = {}
    for field, cue, weight in _cells(FIELD_CUES):
        cues.setdefault(field, {})[cue] = float(weight)
    return cues


def is_term(word: str) -> bool:
    return not _terms().isdisjoint((word, *american_spellings(word)))


def _alternatives(cell: str) -> list[str]:
    return [] if cell == "=" else cell.removeprefix("~").split("|")


def _cells(table: Path) -> list[list[str]]:
    return [line.split("\t") for line in table.read_text(encoding="utf-8").splitlines()[1:]]


@cache
def _by_field() -> dict[tuple[str, str, str], str]:
    return {(word, part, field): cell for word, part, cell, field in _cells(BY_FIELD)}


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
