"""A table's rows as items: documents, targets, or the words of sentences."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, time
from operator import itemgetter
from typing import Any

from arduo.options import ReadOptions
from arduo.readers.cells import as_text, cell_getter, uncomputed_error
from arduo.readers.items import Inputs, Item, text_item, with_markup
from arduo.readers.tables import Table
from arduo.readers.word_groups import NamedRow
from arduo.readers.words import word_items
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1.common_pb2 import Span
from arduo_api.v1.regression_pb2 import Target

_OFFSET = re.compile(r"([0-9]{1,9})(?:[.,]0*)?")

_Getter = Callable[[Sequence[Any]], Any]
_Roles = dict[str, int]
"""The column that each of text, word, id, target, start and end is taken from, if any."""


def text_names(options: ReadOptions) -> Sequence[str]:
    """The names that the column of texts may have."""
    chosen = options.word_column or options.text_column
    return [chosen] if chosen else ["text", "sentence"]


def row_items(
    inputs: Inputs, table: Table, options: ReadOptions, targets: bool, prefix: str = ""
) -> Iterator[Item]:
    """Without `targets`, each text is a document. `prefix` goes before ids that are row numbers.

    What it learns of the table goes into `inputs`.
    """
    roles = _roles(table, options, targets)
    inputs.columns.update(map(str.lower, table.columns))
    taken = ", ".join(f"{role} from {quoted(table.columns[at])}" for role, at in roles.items())
    if table.title_rows:
        taken += f"; passed over {table.title_rows} row(s) above the header"
    inputs.notes.append(f"{table.name}: {taken}")

    getters = [cell_getter(table, name) for name in options.keep]
    if options.keeps_every_column:
        getters = _every_column(inputs, table, roles)
    rows = _named_rows(table, roles, getters, prefix)
    if options.word_column:
        yield from word_items(inputs, table, list(rows), options, targets, prefix)
    else:
        items = (_item(row, roles) for row in rows)
        yield from with_markup(items, options.markup, inputs, table.name)
    inputs.notes += table.notes


def _roles(table: Table, options: ReadOptions, targets: bool) -> _Roles:
    remedy = "; name one with --text-column, or give a table with no header its --columns"
    text = table.require(*text_names(options), remedy="" if options.word_column else remedy)
    roles = {
        "word" if options.word_column else "text": text,
        "id": table.require(options.id_column) if options.id_column else table.find("id"),
    }
    if targets and not options.word_column:
        chosen = options.target_column
        target = table.require(chosen) if chosen else table.find("token", "target")
        if target != text:
            roles["target"] = target
        start, end = table.find("start"), table.find("end")
        if start is not None and end is not None:
            roles |= {"start": start, "end": end}
    return {role: place for role, place in roles.items() if place is not None}


def _every_column(inputs: Inputs, table: Table, roles: _Roles) -> list[_Getter]:
    """Adds the table's columns to those that are kept, but for blanks and what the results repeat."""
    table.rows = list(table.rows)
    own: dict[str, int] = {}
    for place, name in enumerate(table.columns):
        is_blank = not (name or any(as_text(row.cells[place]) for row in table.rows))
        if roles.get(name) != place and not is_blank:
            name = name or f"column_{place + 1}"
            while name in own:
                name += "_"
            own[name] = place
    inputs.keep = list(dict.fromkeys([*inputs.keep, *own]))
    return [itemgetter(own[name]) if name in own else lambda _: None for name in inputs.keep]


def _named_rows(
    table: Table, roles: _Roles, getters: Sequence[_Getter], prefix: str
) -> Iterator[NamedRow]:
    needed = list(roles.values())
    for number, (cells, error) in enumerate(table.rows):
        row_id = as_text(cells[roles["id"]]) if "id" in roles else f"{prefix}{number}"
        kept = tuple([get(cells) for get in getters])
        yield NamedRow(row_id, cells, kept, error or uncomputed_error(table, cells, needed))


def _item(row: NamedRow, roles: _Roles) -> Item:
    text = row.cells[roles["text"]]
    if isinstance(text, int | float | date | time):  # as a spreadsheet makes of "1984"
        text = str(text)
    item = text_item(row.id, text, row.kept)
    item.error = row.error or item.error
    if "target" in roles or "start" in roles:
        item.target = Target(text=as_text(row.cells[roles["target"]]) if "target" in roles else "")
        if "start" in roles:
            offsets = [as_text(row.cells[roles[role]]).strip() for role in ("start", "end")]
            error = _set_span(item.target, offsets)
            item.error = item.error or error
    if item.error:
        item.text = ""
    return item


def _set_span(target: Target, offsets: Sequence[str]) -> ArduoError | None:
    if not any(offsets):
        return None
    start, end = map(_OFFSET.fullmatch, offsets)
    if not (start and end):
        cause = f"start and end must be counts, not {' and '.join(map(quoted, offsets))}"
        return ArduoError(Reason.BAD_SPAN, cause)
    target.span.CopyFrom(Span(start=int(start[1]), end=int(end[1])))
    return None
