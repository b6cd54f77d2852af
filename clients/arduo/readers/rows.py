"""A table's rows as items: documents, targets, or the words of sentences."""

import re
from ast import literal_eval
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, time
from fnmatch import fnmatch
from operator import itemgetter
from typing import Any

from arduo.options import ReadOptions
from arduo.readers.items import Inputs, Item, storable, text_item
from arduo.readers.tables import Row, Table
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1.common_pb2 import Span
from arduo_api.v1.regression_pb2 import Target

_OFFSET = re.compile(r"([0-9]{1,9})(?:[.,]0*)?")
_LONGEST_MAPPING = 100_000


def text_names(options: ReadOptions) -> Sequence[str]:
    """The names that the column of texts may have."""
    chosen = options.word_column or options.text_column
    return [chosen] if chosen else ["text", "sentence"]


def row_items(
    inputs: Inputs, table: Table, options: ReadOptions, targets: bool, prefix: str = ""
) -> Iterable[Item]:
    """Without `targets`, each text is a document. `prefix` goes before ids that are row numbers.

    What it learns of the table goes into `inputs`.
    """
    remedy = "; name one with --text-column, or give a table with no header its --columns"
    roles: dict[str, int | None] = {
        "word" if options.word_column else "text": table.require(
            *text_names(options), remedy=remedy
        ),
        "id": table.require(options.id_column) if options.id_column else table.find("id"),
    }
    if targets and not options.word_column:
        chosen = options.target_column
        roles["target"] = table.require(chosen) if chosen else table.find("token", "target")
        if roles["target"] == roles["text"]:
            del roles["target"]
        if None not in (span := {name: table.find(name) for name in ("start", "end")}).values():
            roles |= span
    places = {role: place for role, place in roles.items() if place is not None}
    kept = [_getter(table, name) for name in options.keep]

    def identified() -> Iterator[tuple[str, Row, tuple[Any, ...]]]:
        for number, row in enumerate(table.rows):
            row_id = _string(row.cells[places["id"]]) if "id" in places else f"{prefix}{number}"
            yield row_id, row, tuple(get(row.cells) for get in kept)

    inputs.columns.update(map(str.lower, table.columns))
    taken = ", ".join(
        f"{role} from {quoted(table.columns[place])}" for role, place in places.items()
    )
    title = f"; passed over {table.title_rows} row(s) above the header" if table.title_rows else ""
    inputs.notes.append(f"{table.name}: {taken}{title}")
    if not options.word_column:
        return (_item(*entry, places) for entry in identified())
    inputs.one_sentence_each, keys = True, [table.require(name) for name in options.sentence_by]
    return _words(list(identified()), places["word"], keys, targets, prefix)


def _getter(table: Table, name: str) -> Callable[[Sequence[Any]], Any]:
    """A column's cell. Failing such a column, COL.KEY is a value inside a cell, and a name with *
    is a tuple of the cells whose columns match.
    """
    if table.find(name) is None:
        column, _, key = name.rpartition(".")
        if "*" in name:
            found = [n for n, c in enumerate(table.columns) if fnmatch(c.lower(), name.lower())]
            if found:
                return lambda cells: tuple(cells[place] for place in found)
        elif column and (outer := table.find(column)) is not None:
            return lambda cells: _inside(cells[outer], key)
    return itemgetter(table.require(name))


def _inside(cell: Any, key: str) -> Any:
    if isinstance(cell, str) and len(cell) <= _LONGEST_MAPPING:
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            cell = literal_eval(cell.strip())
    return {str(k): v for k, v in cell.items()}.get(key) if isinstance(cell, dict) else None


def _string(cell: Any) -> str:
    return "" if cell is None else storable(str(cell))


def _item(row_id: str, row: Row, kept: tuple[Any, ...], places: dict[str, int]) -> Item:
    text = row.cells[places["text"]]
    retyped = isinstance(text, int | float | date | time)  # as a spreadsheet does with "1984"
    item = text_item(row_id, str(text) if retyped else text, kept)
    item.error = row.error or item.error
    if "target" in places or "start" in places:
        cells = {
            role: _string(row.cells[place]) for role, place in places.items() if role != "text"
        }
        item.target = Target(text=cells.get("target", ""))
        written = [cells.get(role, "").strip() for role in ("start", "end")]
        if any(written):
            start, end = map(_OFFSET.fullmatch, written)
            if start and end:
                item.target.span.CopyFrom(Span(start=int(start[1]), end=int(end[1])))
            else:
                cause = f"start and end must be counts, not {' and '.join(map(quoted, written))}"
                item.error = item.error or ArduoError(Reason.BAD_SPAN, cause)
    if item.error:
        item.text = ""
    return item


def _words(
    rows: Sequence[tuple[str, Row, tuple[Any, ...]]],
    column: int,
    keys: Sequence[int],
    targets: bool,
    prefix: str,
) -> list[Item]:
    """A sentence is the words of the rows that share a key, in the table's order, with spaces."""
    sentences: dict[tuple[str, ...], list[int]] = {}
    for number, (_, row, _) in enumerate(rows):
        sentences.setdefault(tuple(_string(row.cells[key]).strip() for key in keys), []).append(
            number
        )
    items: dict[int, Item] = {}
    for key, numbers in sentences.items():
        words = [_string(rows[number][1].cells[column]).strip() for number in numbers]
        text, name = " ".join(filter(None, words)), "/".join(key)
        if not targets:
            items[numbers[0]] = item = text_item(name, text, rows[numbers[0]][2])
            if error := next(filter(None, (rows[number][1].error for number in numbers)), None):
                item.text, item.error = "", error
            continue
        start = 0
        for number, word in zip(numbers, words, strict=True):
            row_id, row, kept = rows[number]
            target = Target(span=Span(start=start, end=start + len(word))) if word else Target()
            items[number] = Item(
                row_id, "" if row.error else text, (), target, kept, prefix + name, row.error
            )
            start += len(word) + bool(word)
    return [items[number] for number in sorted(items)]
