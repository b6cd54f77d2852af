"""Tables of one word a row, as in eye-tracking data: their rows are joined into sentences."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from arduo.options import ReadOptions
from arduo.readers import files
from arduo.readers.cells import as_text, uncomputed_error
from arduo.readers.items import Inputs, Item, WordCells, text_item
from arduo.readers.labels import is_missing
from arduo.readers.tables import Table
from arduo.readers.word_order import Position, disorder, position_of, skipped
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1.common_pb2 import Span
from arduo_api.v1.regression_pb2 import Target

_Groups = list[tuple[str, list[int]]]
"""Each sentence's key, and the numbers of its rows."""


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
    word_column = table.require(options.word_column or "")
    key_columns = [table.require(name) for name in options.sentence_by]
    forms = [as_text(row.cells[word_column]).strip() for row in rows]
    groups, strays = _grouped(table, rows, forms, key_columns)
    if options.position_column:
        column = table.require(options.position_column)
        sentences = _by_position(inputs, table, rows, forms, groups, column)
    else:
        _check_order(table, rows, forms, groups, (word_column, *key_columns))
        sentences = [(key, [_Word(forms[n], [n]) for n in numbers]) for key, numbers in groups]

    items = {number: _stray_item(rows[number], options, targets) for number in strays}
    for key, words in sentences:
        if targets:
            items.update(_target_items(prefix + key, words, rows))
        else:
            first = min(number for word in words for number in word.rows)
            items[first] = _sentence_item(inputs, key, words, rows, options)
    return [items[number] for number in sorted(items)]


def _grouped(
    table: Table, rows: Sequence[NamedRow], forms: Sequence[str], key_columns: Sequence[int]
) -> tuple[_Groups, list[int]]:
    """The rows of each sentence, and those that name none."""
    groups: dict[tuple[str, ...], list[int]] = {}
    strays = []
    for number, row in enumerate(rows):
        if error := uncomputed_error(table, row.cells, key_columns):
            raise error
        key = tuple(_code(row.cells[place]) for place in key_columns)
        if all(map(is_missing, key)):
            strays.append(number)
        else:
            groups.setdefault(key, []).append(number)
    if sum(1 for number in strays if forms[number]) > len(rows) / 2:  # as with merged cells
        name = quoted(table.columns[key_columns[0]])
        raise files.unreadable(table.name, f"most words have no {name}; fill it in on every row")
    return [("/".join(key), numbers) for key, numbers in groups.items()], strays


def _stray_item(row: NamedRow, options: ReadOptions, targets: bool) -> Item:
    cause = f"it has no {quoted(options.sentence_by[0])}, and so is in no sentence"
    error = ArduoError(Reason.BAD_ROW, cause)
    return Item(row.id, target=Target() if targets else None, kept=row.kept, error=error)


def _check_order(
    table: Table,
    rows: Sequence[NamedRow],
    forms: Sequence[str],
    groups: _Groups,
    used: Sequence[int],
) -> None:
    others = {place: name for place, name in enumerate(table.columns) if place not in used}
    sentences = [[number for number in numbers if forms[number]] for _, numbers in groups]
    if cause := disorder(sentences, forms, [row.cells for row in rows], others):
        raise files.unreadable(table.name, cause)


def _by_position(
    inputs: Inputs,
    table: Table,
    rows: Sequence[NamedRow],
    forms: Sequence[str],
    groups: _Groups,
    column: int,
) -> list[tuple[str, list[_Word]]]:
    """Each sentence's key, and its words in order."""
    sentences, gapped = [], []
    for key, numbers in groups:
        by_position: dict[Position, list[int]] = {}
        unplaced = []
        for number in numbers:
            if position := position_of(_code(rows[number].cells[column])):
                by_position.setdefault(position, []).append(number)
            elif forms[number]:
                cause = f"row {quoted(rows[number].id)} has no number as its position"
                raise files.unreadable(table.name, f"{cause}, in {quoted(table.columns[column])}")
            else:
                unplaced.append(_Word("", [number]))
        positions = sorted(by_position)
        words = [_merged(table, key, by_position[position], forms) for position in positions]
        sentences.append((key, words + unplaced))
        if skipped(positions) > 0:
            gapped.append(key)
    if gapped:
        inputs.notes.append(
            f"{table.name}: the positions of {len(gapped):,} sentence(s) have gaps, so words may be "
            f"missing, as in sentence {quoted(gapped[0])}"
        )
    return sentences


def _target_items(
    key: str, words: Sequence[_Word], rows: Sequence[NamedRow]
) -> Iterator[tuple[int, Item]]:
    """For each row of a sentence, by its number."""
    text = _joined(words)
    for word, start in zip(words, _starts(words), strict=False):
        target = Target(span=Span(start=start, end=start + len(word.form)) if word.form else None)
        for number in word.rows:
            row = rows[number]
            item = Item(row.id, target=target, kept=row.kept, sentence_key=key, error=row.error)
            if not row.error:
                item.text = text
            yield number, item


def _code(cell: Any) -> str:
    """A key or a position, with full-width digits and their like as plain ones."""
    return unicodedata.normalize("NFKC", as_text(cell)).strip()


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
