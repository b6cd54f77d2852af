"""JSON objects as rows: one on each line, or all in one array."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from arduo.readers import files
from arduo.readers.files import File
from arduo.readers.tables.table import CODE_FENCE, LazyCells, Row, Table
from arduo_api.errors import ArduoError, Reason

_Entry = dict[str, Any] | ArduoError


class _AsTyped(float):
    """A JSON number that keeps its spelling, so that the id 1e3 does not become 1000.0."""

    _spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number._spelling = spelling
        return number

    def __str__(self) -> str:
        return self._spelling


_DECODER = json.JSONDecoder(parse_float=_AsTyped, strict=False)


def read_json_lines(file: File, encoding: str) -> Table:
    def entries() -> Iterator[_Entry]:
        for number, line in enumerate(files.read_lines(file, encoding), 1):
            if line.strip() and not CODE_FENCE.fullmatch(line):
                yield _line_entry(line, f"{file.name}, line {number}")

    return _table(file.name, entries)


def read_json(file: File, encoding: str) -> Table:
    """An array is read whole. Files of one object a line often have this extension too."""
    first_line = next(filter(str.strip, files.read_lines(file, encoding)), "")
    if not first_line.lstrip().startswith("["):
        return read_json_lines(file, encoding)
    values = _DECODER.decode(files.read_text(file._replace(limited=True), encoding))
    entries = [_entry(value, f"{file.name}, entry {n}") for n, value in enumerate(values, 1)]
    return _table(file.name, lambda: entries)


def _line_entry(line: str, place: str) -> _Entry:
    if line.startswith("["):
        cause = "not a JSON object; each line needs one, or --format json reads an array of them"
        return ArduoError(Reason.BAD_ROW, f"{place}: {cause}")
    try:
        return _entry(_DECODER.decode(line.rstrip().removesuffix(",")), place)
    except (ValueError, RecursionError) as error:
        cause = f"not a JSON object ({getattr(error, 'msg', error)})"
        return ArduoError(Reason.BAD_ROW, f"{place}: {cause}")


def _entry(value: object, place: str) -> _Entry:
    if not isinstance(value, dict):
        return ArduoError(Reason.BAD_ROW, f"{place}: not a JSON object, but another kind of value")
    return {key.strip(): cell for key, cell in value.items()}


def _table(name: str, entries: Callable[[], Iterable[_Entry]]) -> Table:
    # Any object may bring a new key, so a first pass finds the columns.
    columns = list({key: None for entry in entries() if isinstance(entry, dict) for key in entry})
    if not columns:
        errors = (str(entry) for entry in entries() if isinstance(entry, ArduoError))
        raise ArduoError(Reason.BAD_INPUT, next(errors, f"{name} is empty"))

    def row(entry: _Entry) -> Row:
        if isinstance(entry, ArduoError):
            return Row([None] * len(columns), entry)
        return Row(LazyCells(entry.get, columns))

    return Table(name, columns, map(row, entries()))
