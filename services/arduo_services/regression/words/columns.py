"""The numeric columns of the table of words, each with its definition. They feed the manual too."""

import unicodedata
from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
import regex

from arduo_api.arrays import (
    Distinct,
    Groups,
    Indices,
    Numbers,
    boundaries,
    distinct,
    integers,
    lazy,
)
from arduo_api.edits import EditedText
from arduo_api.hyphenation import word_breaks
from arduo_services.lexicon.frequency import zipf
from arduo_services.lexicon.spelling import is_word
from arduo_services.regression.features.dependencies import Dependencies
from arduo_services.regression.features.feature import FREQUENCY, TAGS, Feature
from arduo_services.regression.features.registry import BLOCKS, FEATURES
from arduo_services.regression.features.surprisal import PassageReader
from arduo_services.regression.features.upstream import Rows
from arduo_services.regression.inputs.literals import STAND_IN
from arduo_services.regression.words.regions import Regions

LANGUAGE_MODEL = "language model"
"""What a column may need, besides what a feature may."""
LAGGED = ("length", "zipf", "integration_cost", "surprisal", "entropy")

_OPENING_MARKS = regex.compile(r"[\p{P}\s]*+")
_CLOSING_MARKS = regex.compile(r"(?r)[\p{P}\s]*+")
_JOINERS = regex.compile("[\u200c\u200d]")
"""They have no width, but Persian and Indic words are spelt with them."""
_UNSEEN = regex.compile(r"(?![\u200c\u200d])\p{Cf}|(?<=\s)\s")


class Measures:
    """What the columns are computed from, for the regions of one step."""

    def __init__(self, regions: Regions, positions: Indices, reader: PassageReader | None) -> None:
        self.regions, self.positions_in_passage, self._reader = regions, positions, reader
        self.dependencies = regions.dependencies

    @lazy
    def spelt(self) -> Distinct[str]:
        """Each region without its layout: a word that a line's end broke is whole."""
        language = self.regions.batch.language
        return distinct(self.regions.written).changed(lambda written: _as_spelt(written, language))

    @lazy
    def shown(self) -> Distinct[str]:
        """Each region as a reader sees it."""
        return self.spelt.changed(lambda spelt: _JOINERS.sub("", spelt))

    @lazy
    def bare(self) -> Distinct[str]:
        return self.shown.changed(_without_outer_marks)

    @lazy
    def surprisal(self) -> Rows:
        regions = self.regions
        if not self._reader:
            return Rows(np.full((regions.count, 2), np.nan), {})
        contexts = [regions.stretches[n].context for n in regions.by_stretch.owners.tolist()]
        return self._reader.surprisal(contexts, regions.spans)

    @lazy
    def literals(self) -> Indices:
        """The regions that are code or an address, which the parser met as one easy word."""
        trees, heads = self.regions.batch.trees, self.dependencies.heads
        found = []
        for place in np.flatnonzero(trees.forms.isin(STAND_IN, STAND_IN.title())[heads]).tolist():
            number = self.regions.sentences[place]
            sentence, word = trees.sentences[number], int(heads[place] - trees.firsts[number])
            start, end = sentence.starts[word], sentence.ends[word]
            if sentence.text[start - sentence.start : end - sentence.start] != sentence.forms[word]:
                found.append(place)
        return self.regions.parsed[integers(found)]

    def of_parsed(self, values: Numbers) -> Numbers:
        """For all regions, from the values of the parsed ones."""
        found = np.full(self.regions.count, np.nan)
        found[self.regions.parsed] = values
        return found

    def of_tagged(self, values: Numbers) -> Numbers:
        return self.of_parsed(np.where(self.dependencies.is_tagged, values, np.nan))

    def feature(self, feature: Feature) -> Numbers:
        """As training computes it. Punctuation alone has none, nor has code or an address."""
        has_word = self.regions.has_word
        values = np.full(len(has_word), np.nan)
        if has_word.any():
            values[has_word] = feature.compute(self.regions.as_word_rows)
        found = self.of_tagged(values) if TAGS in feature.needs else self.of_parsed(values)
        found[self.literals] = np.nan
        return found


class Column(NamedTuple):
    name: str
    meaning: str
    compute: Callable[[Measures], Numbers]
    """A value for each region."""
    scale: str = ""
    needs: tuple[str, ...] = ()


def _as_spelt(written: str, language: str) -> str:
    if breaks := list(word_breaks(written, language)):
        written = EditedText(written, breaks).text
    return unicodedata.normalize("NFC", _UNSEEN.sub("", written))


def _without_outer_marks(shown: str) -> str:
    opening, closing = _OPENING_MARKS.match(shown), _CLOSING_MARKS.match(shown)
    assert opening and closing  # each may match nothing
    return shown[opening.end() : closing.start()] or shown


def _form_zipf(found: Measures) -> Numbers:
    language = found.regions.batch.language
    forms = found.spelt.changed(_without_outer_marks)
    return forms.map(lambda form: zipf(form, language) if is_word(form) else np.nan)


def _position_in_sentence(found: Measures) -> Numbers:
    sentences = found.regions.sentences
    firsts = boundaries(Groups(sentences, len(found.regions.units)).sizes())
    return found.of_parsed(np.arange(len(sentences)) - firsts[sentences] + 1)


def _ends_sentence(found: Measures) -> Numbers:
    sentences = found.regions.sentences
    return found.of_parsed(sentences != np.append(sentences, -1)[1:])


def _before_punctuation(found: Measures) -> Numbers:
    regions = found.regions
    marks = []
    for number, (_, end) in zip(
        regions.by_stretch.owners.tolist(), regions.spans.tolist(), strict=True
    ):
        stretch = regions.stretches[number]
        marks.append(stretch.text[end - stretch.start - 1 : end - stretch.start + 1])
    return distinct(marks).where(
        lambda pair: any(unicodedata.category(sign).startswith("P") for sign in pair)
    )


def _of_feature(name: str, meaning: str = "", scale: str = "") -> Column:
    _, feature = FEATURES[name]
    assert isinstance(feature, Feature)
    return Column(
        name, meaning or feature.meaning, lambda found: found.feature(feature), scale, feature.needs
    )


def _of_trees(name: str, meaning: str, values: Callable[[Dependencies], Numbers]) -> Column:
    return Column(
        name, meaning, lambda found: found.of_tagged(values(found.dependencies)), "count", (TAGS,)
    )


OWN = [
    Column(
        "length",
        "Its characters, less any punctuation at either end. A letter with an accent is one, "
        "however it is encoded. Punctuation alone has its own length",
        lambda found: found.bare.map(len),
        "count",
    ),
    Column(
        "length_with_punctuation",
        "All its characters",
        lambda found: found.shown.map(len),
        "count",
    ),
    _of_feature(
        "zipf",
        "wordfreq's frequency, as log10 of its uses in a billion words, and 0 if it is unlisted. "
        "Several tokens have that of the rarest, and a noun's possessive is left off",
        "Zipf",
    ),
    Column(
        "form_zipf",
        "wordfreq's value for the word as a whole, whatever the parser makes of it",
        _form_zipf,
        "Zipf",
        (FREQUENCY,),
    ),
    Column(
        "surprisal",
        "-log2 of the probability of all its characters, given its passage up to there",
        lambda found: found.surprisal.values[:, 0],
        "bits",
        (LANGUAGE_MODEL,),
    ),
    Column(
        "entropy",
        "The entropy of the model's prediction of its first subword",
        lambda found: found.surprisal.values[:, 1],
        "bits",
        (LANGUAGE_MODEL,),
    ),
    Column("position_in_sentence", "In words, from 1", _position_in_sentence, "count"),
    Column(
        "position_in_passage", "In words, from 1", lambda found: found.positions_in_passage, "count"
    ),
    Column("ends_sentence", "1 for the last word of a sentence, else 0", _ends_sentence, "count"),
    Column(
        "before_punctuation",
        "1 if it ends with punctuation, or some follows it with no space, else 0",
        _before_punctuation,
        "count",
    ),
    _of_trees(
        "syntactic_words",
        "How many the parser made of it, punctuation aside",
        Dependencies.syntactic_words,
    ),
    _of_trees(
        "head_distance",
        "How many words away its head is: 1 for a neighbour, and 0 for the root",
        Dependencies.head_distances,
    ),
    _of_trees(
        "head_offset", "The same, but negative if the head comes first", Dependencies.head_offsets
    ),
    _of_trees("depth", "The arcs between it and the root", Dependencies.depths),
    _of_trees(
        "integration_cost",
        "After Gibson (2000): 1 if it is a discourse referent, that is a `NOUN`, `PROPN` or `VERB`; "
        "plus, for each earlier word that is its head or its dependent, the referents between them",
        Dependencies.integration_costs,
    ),
]
_OWN_NAMES = {column.name for column in OWN}
OF_TRAINING = [
    _of_feature(feature.name)
    for block in BLOCKS.values()
    for feature in block.features
    if block.of_words and isinstance(feature, Feature) and feature.name not in _OWN_NAMES
]


def available(columns: list[Column], has: Collection[str]) -> list[Column]:
    return [column for column in columns if all(need in has for need in column.needs)]
