"""Finds which rows of a table of words make each sentence and passage, and in what order."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from arduo.options import ReadOptions
from arduo.readers import files
from arduo.readers.cells import as_text, uncomputed_error
from arduo.readers.labels import is_missing
from arduo.readers.tables import Table
from arduo.readers.word_order import Position, disorder, needed_positions, position_of, skipped
from arduo.readers.word_overlaps import Word, assembled
from arduo_api.errors import ArduoError, quoted

_EYELINK_MISSING = "."
_MOST_OF_A_REFRAIN = 0.7
"""The share of a passage that may be repeated in it, as in a song."""

_Key = tuple[str, ...]


class NamedRow(NamedTuple):
    id: str
    cells: Sequence[Any]
    kept: tuple[Any, ...]
    error: ArduoError | None


class WordGroup(NamedTuple):
    """A sentence, or a passage whose sentences are left to the parser."""

    key: str
    words: list[Word]


class WordRows:
    def __init__(self, table: Table, rows: Sequence[NamedRow], options: ReadOptions) -> None:
        self._table, self._rows, self._options = table, rows, options
        self._unit = "sentence" if options.sentence_by else "passage"
        self._word_column = table.require(options.word_column or "")
        self._forms = [as_text(row.cells[self._word_column]).strip() for row in rows]
        self._passage_columns = list(dict.fromkeys(map(table.require, options.passage_by)))
        named = dict.fromkeys(map(table.require, options.sentence_by))
        self._sentence_columns = [place for place in named if place not in self._passage_columns]
        self.notes: list[str] = []
        self.strays: dict[int, str] = {}
        """The rows that are in no sentence, with the name of a column that each lacks."""
        self._groups = self._grouped()
        self._by_passage: dict[_Key, list[_Key]] = {}
        for key in self._groups:
            self._by_passage.setdefault(key[: len(self._passage_columns)] or key, []).append(key)
        self._position_column = self._find_position_column()
        self.merges_readers = self._position_column is not None
        self._gapped: list[str] = []
        self._renumbered: list[str] = []

    def passages(self) -> list[list[WordGroup]]:
        """Without `--passage-by`, each sentence is a passage."""
        if self._position_column is None:
            self._check_order()
        found = [self._passage(passage, keys) for passage, keys in self._by_passage.items()]
        name, unit = self._table.name, self._unit
        if self._gapped:
            self.notes.append(
                f"{name}: the positions of {len(self._gapped):,} {unit}(s) have gaps, so words may "
                f"be missing, as in {unit} {quoted(self._gapped[0])}"
            )
        if renumbered := list(dict.fromkeys(self._renumbered)):
            self.notes.append(
                f"{name}: {len(renumbered):,} text(s), such as {quoted(renumbered[0])}, are "
                "numbered in two ways; their rows were matched by their words, and each is read once"
            )
        return found

    def _passage(self, passage: _Key, keys: Sequence[_Key]) -> list[WordGroup]:
        name = "/".join(passage)
        groups = {key: WordGroup("/".join(key), self._words(key)) for key in keys}
        sentences = list(groups.values())
        if len(sentences) > 1:
            self._check_read_once(name, sentences)
        if len(sentences) > 1 and self._position_column is not None:
            sentences = _in_reading_order(groups, len(passage))
            if recut := _without_overlaps(sentences):
                sentences = recut
                self._renumbered.append(name)
        if self._options.gives_sentences:
            return sentences
        return [WordGroup(name, [word for own in sentences for word in own.words])]

    def _refusal(self, cause: str) -> ArduoError:
        return files.unreadable(self._table.name, cause)

    def _grouped(self) -> dict[_Key, list[int]]:
        """The rows of each sentence, or of each passage if the table marks no sentences."""
        table, columns = self._table, [*self._passage_columns, *self._sentence_columns]
        groups: dict[_Key, list[int]] = {}
        keys: dict[_Key, tuple[_Key, str]] = {}
        for number, row in enumerate(self._rows):
            if error := uncomputed_error(table, row.cells, columns):
                raise error
            typed = tuple([as_text(row.cells[place]) for place in columns])
            if typed not in keys:
                key = tuple(map(_code, typed))
                keys[typed] = key, self._lacking(key)
            key, lacking = keys[typed]
            if lacking:
                self.strays[number] = lacking
            else:
                groups.setdefault(key, []).append(number)
        lacked = [name for number, name in self.strays.items() if self._forms[number]]
        if len(lacked) > len(self._rows) / 2:  # as with merged cells
            raise self._refusal(f"most words have no {quoted(lacked[0])}; fill it in on every row")
        return groups

    def _lacking(self, key: _Key) -> str:
        """The name of a column, if the key names no passage or no sentence."""
        size = len(self._passage_columns)
        for codes, places in (
            (key[:size], self._passage_columns),
            (key[size:], self._sentence_columns),
        ):
            if codes and all(map(is_missing, codes)):
                return self._table.columns[places[0]]
        return ""

    def _other_columns(self) -> dict[int, str]:
        used = {self._word_column, *self._passage_columns, *self._sentence_columns}
        return {place: name for place, name in enumerate(self._table.columns) if place not in used}

    def _written(self, keys: Sequence[_Key]) -> list[int]:
        return [number for key in keys for number in self._groups[key] if self._forms[number]]

    def _find_position_column(self) -> int | None:
        if self._options.position_column:
            return self._table.require(self._options.position_column)
        if not self._passage_columns:
            return None
        passages = [
            [number for number in self._written(keys) if self._forms[number] != _EYELINK_MISSING]
            for keys in self._by_passage.values()
        ]
        cells = [row.cells for row in self._rows]
        place = needed_positions(passages, self._forms, cells, self._other_columns())
        if place is not None:
            name = quoted(self._table.columns[place])
            self.notes.append(
                f"{self._table.name}: positions from {name}, by which rows are repeated or out of order"
            )
        return place

    def _check_order(self) -> None:
        groups = [self._written([key]) for key in self._groups]
        cells = [row.cells for row in self._rows]
        if cause := disorder(groups, self._forms, cells, self._other_columns(), self._unit):
            raise self._refusal(cause)

    def _words(self, key: _Key) -> list[Word]:
        column, forms = self._position_column, self._forms
        if column is None:
            return [Word(forms[number], [number]) for number in self._groups[key]]
        placed, unplaced = [], []
        for number in self._groups[key]:
            row = self._rows[number]
            if position := position_of(_code(as_text(row.cells[column]))):
                placed.append((number, position))
            elif forms[number] in ("", _EYELINK_MISSING):
                unplaced.append(Word("", [number]))
            else:
                cause = f"row {quoted(row.id)} has no number as its position"
                raise self._refusal(f"{cause}, in {quoted(self._table.columns[column])}")
        return self._merged("/".join(key), placed) + unplaced

    def _merged(self, name: str, placed: Sequence[tuple[int, Position]]) -> list[Word]:
        """The rows that have one position are one word."""
        by_position: dict[Position, list[int]] = {}
        for number, position in placed:
            by_position.setdefault(position, []).append(number)
        words = []
        for position, numbers in sorted(by_position.items()):
            spellings = {self._forms[number] for number in numbers} - {""}
            if len(spellings) > 1:
                spellings.discard(_EYELINK_MISSING)
            if len(spellings) > 1:
                return self._matched_by_form(name, placed, sorted(spellings))
            words.append(Word("".join(spellings), numbers, position))
        if skipped(list(by_position)) > 0:
            self._gapped.append(name)
        return words

    def _matched_by_form(
        self, name: str, placed: Sequence[tuple[int, Position]], clashing: Sequence[str]
    ) -> list[Word]:
        """For rows that disagree on which word has some position."""
        runs: list[list[Word]] = []
        empty = []
        for number, position in placed:
            word = Word(self._forms[number], [number], position)
            if not word.form:
                empty.append(word)
            elif runs and position > runs[-1][-1].position:
                runs[-1].append(word)
            else:
                runs.append([word])
        if found := assembled(runs):
            self._renumbered.append(name)
            return found[0] + empty
        remedy = "sentences, add the column that tells them apart to --sentence-by"
        if self._unit == "passage":
            remedy += "; if of two passages, as when readers' trials differ, to --passage-by"
        raise self._refusal(
            f"{self._unit} {quoted(name)} has both {quoted(clashing[0])} and {quoted(clashing[1])} "
            f"at one position; if they are of two {remedy}"
        )

    def _check_read_once(self, passage: str, sentences: Sequence[WordGroup]) -> None:
        """Refuses a passage that has each of its sentences once for each reader."""
        counts = Counter(tuple(word.form for word in own.words) for own in sentences)
        repeated = sum(len(words) for words, count in counts.items() if count > 1)
        if repeated > 2 and repeated > _MOST_OF_A_REFRAIN * sum(map(len, counts)):
            raise self._refusal(
                f"passage {quoted(passage)} has its sentences several times, as for "
                "several readers; add the column of readers to --passage-by"
            )


def _in_reading_order(sentences: dict[_Key, WordGroup], size: int) -> list[WordGroup]:
    """By their words' positions, if those run on through the passage, or else by their numbers.

    A sentence's own part of its key comes after the first `size` codes.
    """
    in_order = sorted(sentences.values(), key=lambda own: own.words[0].position)
    lasts = [max(word.position for word in own.words) for own in in_order]
    if all(last < own.words[0].position for last, own in zip(lasts, in_order[1:], strict=False)):
        return in_order
    numbers = {key: position_of("/".join(key[size:])) for key in sentences}
    keys = sorted(sentences, key=numbers.__getitem__) if all(numbers.values()) else sentences
    return [sentences[key] for key in keys]


def _without_overlaps(sentences: Sequence[WordGroup]) -> list[WordGroup] | None:
    """If sentences share words: the passage with each word once, cut wherever one of them starts."""
    runs = [[word for word in own.words if word.form] for own in sentences]
    if not all(runs) or len({run[0].position for run in runs}) == 1:  # each counts its own words
        return None
    found = assembled(runs)
    if not found or len(found[0]) == sum(map(len, runs)):
        return None
    words, starts = found
    recut: dict[int, WordGroup] = {}
    edges = dict(pairwise(sorted({*starts, len(words)})))
    for start, own in zip(starts, sentences, strict=True):
        group = recut.setdefault(start, WordGroup(own.key, words[start : edges[start]]))
        group.words.extend(word for word in own.words if not word.form)
    return [recut[start] for start in edges]


def _code(typed: str) -> str:
    """A key or a position, with full-width digits and their like as plain ones."""
    return unicodedata.normalize("NFKC", typed).strip()
