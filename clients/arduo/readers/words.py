"""Tables of one word a row, as in eye-tracking data: their rows are joined into sentences."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from arduo.options import ReadOptions
from arduo.readers import files
from arduo.readers.cells import as_text, uncomputed_error
from arduo.readers.items import Inputs, Item, WordCells, text_item
from arduo.readers.labels import is_missing
from arduo.readers.tables import Table
from arduo.readers.word_order import disorder
from arduo_api.errors import ArduoError, quoted
from arduo_api.v1.common_pb2 import Span
from arduo_api.v1.regression_pb2 import Target

_NUMBER = re.compile(r"-?[0-9]{1,18}(?:[.,][0-9]+)?")
_DIGITS = re.compile(r"[0-9]{1,18}")

_Position = tuple[float, ...]


class NamedRow(NamedTuple):
    id: str
    cells: Sequence[Any]
    kept: tuple[Any, ...]
    error: ArduoError | None


class _Word(NamedTuple):
    form: str
    rows: list[int]
    """One for each reader."""


def word_items(
    inputs: Inputs,
    table: Table,
    rows: Sequence[NamedRow],
    options: ReadOptions,
    targets: bool,
    prefix: str,
) -> list[Item]:
    """With `targets`, an item for each row, in the table's order. Else one for each sentence."""
    inputs.one_sentence_each = True
    sentences = _sentences(inputs, table, rows, options)
    if not targets:
        return [_sentence_item(inputs, key, words, rows, options) for key, words in sentences]
    items: dict[int, Item] = {}
    for key, words in sentences:
        text = _joined(words)
        for word, start in zip(words, _starts(words), strict=False):
            span = Span(start=start, end=start + len(word.form)) if word.form else None
            for number in word.rows:
                row = rows[number]
                items[number] = Item(
                    row.id,
                    "" if row.error else text,
                    target=Target(span=span),
                    kept=row.kept,
                    sentence_key=prefix + key,
                    error=row.error,
                )
    return [items[number] for number in range(len(rows))]


def _sentences(
    inputs: Inputs, table: Table, rows: Sequence[NamedRow], options: ReadOptions
) -> list[tuple[str, list[_Word]]]:
    """Each sentence's key, and its words in order."""
    word_column = table.require(options.word_column or "")
    key_columns = [table.require(name) for name in options.sentence_by]
    forms = [_form(row, word_column) for row in rows]
    groups: dict[tuple[str, ...], list[int]] = {}
    for number, row in enumerate(rows):
        key = tuple(_code(row.cells[place]) for place in key_columns)
        if error := uncomputed_error(table, row.cells, key_columns):
            raise error
        if forms[number] and all(map(is_missing, key)):
            cause = f"row {quoted(row.id)} has a word but no {quoted(options.sentence_by[0])}"
            raise files.unreadable(table.name, f"{cause}; fill that column in for every word")
        groups.setdefault(key, []).append(number)

    if not options.position_column:
        others = [n for n in range(len(table.columns)) if n not in (word_column, *key_columns)]
        columns = {place: table.columns[place] for place in others}
        worded = [[n for n in numbers if forms[n]] for numbers in groups.values()]
        if found := disorder(worded, forms, [row.cells for row in rows], columns):
            raise files.unreadable(table.name, found)
        return [
            ("/".join(key), [_Word(forms[number], [number]) for number in numbers])
            for key, numbers in groups.items()
        ]

    position_column = table.require(options.position_column)
    sentences, gapped = [], []
    for key, numbers in groups.items():
        name = "/".join(key)
        by_position: dict[_Position, list[int]] = {}
        unplaced = []
        for number in numbers:
            position = _position(_code(rows[number].cells[position_column]))
            if position:
                by_position.setdefault(position, []).append(number)
            elif forms[number]:
                cause = f"row {quoted(rows[number].id)} has no number as its position"
                raise files.unreadable(table.name, f"{cause}, in {quoted(options.position_column)}")
            else:
                unplaced.append(_Word("", [number]))
        positions = sorted(by_position)
        words = [_merged(table, name, by_position[position], forms) for position in positions]
        sentences.append((name, words + unplaced))
        if any(after[-1] - before[-1] > 1 for before, after in pairwise(positions)):
            gapped.append(name)
    if gapped:
        inputs.notes.append(
            f"{table.name}: the positions of {len(gapped):,} sentence(s) have gaps, so words may be "
            f"missing, as in sentence {quoted(gapped[0])}"
        )
    return sentences


def _form(row: NamedRow, column: int) -> str:
    return as_text(row.cells[column]).strip()


def _code(cell: Any) -> str:
    """A key or a position, with full-width digits and their like as plain ones."""
    return unicodedata.normalize("NFKC", as_text(cell)).strip()


def _position(cell: str) -> _Position:
    """A number, or the numbers in a code such as "w12" or "1-3-12". Empty if it has none."""
    if _NUMBER.fullmatch(cell):
        return (float(cell.replace(",", ".")),)
    return tuple(map(int, _DIGITS.findall(cell)))


def _merged(table: Table, sentence: str, numbers: list[int], forms: Sequence[str]) -> _Word:
    """The rows that have one position in a sentence."""
    spellings = sorted({forms[number] for number in numbers} - {""})
    if len(spellings) > 1:
        first, second = map(quoted, spellings[:2])
        raise files.unreadable(
            table.name,
            f"sentence {quoted(sentence)} has both {first} and {second} at one position; "
            "if they are of two sentences, add the column that tells them apart to --sentence-by",
        )
    return _Word("".join(spellings), numbers)


def _joined(words: Iterable[_Word]) -> str:
    return " ".join(word.form for word in words if word.form)


def _starts(words: Iterable[_Word]) -> Iterable[int]:
    return accumulate((len(word.form) + 1 if word.form else 0 for word in words), initial=0)


def _sentence_item(
    inputs: Inputs, key: str, words: Sequence[_Word], rows: Sequence[NamedRow], options: ReadOptions
) -> Item:
    own = [rows[number] for word in words for number in word.rows]
    item = text_item(key, _joined(words), own[0].kept)
    for row in own:
        if row.error and not item.error:
            item.text, item.error = "", row.error
    if varying := _varying(own, options.keep):
        inputs.kept_by_word = varying
        written = [word for word in words if word.form]
        item.word_cells = WordCells(list(_starts(written)), [rows[w.rows[0]].kept for w in written])
        for word in written:
            readers = [rows[number] for number in word.rows]
            inputs.kept_by_reader = inputs.kept_by_reader or _varying(readers, options.keep)
    return item


def _varying(rows: Sequence[NamedRow], names: Sequence[str]) -> str | None:
    """The first kept column that has several values in these rows."""
    for place, name in enumerate(names):
        if len({str(row.kept[place]) for row in rows}) > 1:
            return name
    return None
