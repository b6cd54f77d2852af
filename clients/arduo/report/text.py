"""Rows as TSV, CSV, JSON or HTML, written as they arrive.

A large output has millions of cells, so they are formatted a column at a time.
"""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TextIO

import numpy as np

from arduo.jobs.results import Columns, Exact, Row
from arduo.report.formulas import defused

Steps = Iterable[list[Row]]

_BREAKS = re.compile(r"[\t\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_RISKY_STARTS = "\"'=+@- "
"""A printable text with any other start is safe as it is, in TSV and in CSV."""
_FLOAT32_DIGITS = "{:z.7}".format


def is_null(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return bool(np.isnan(value.flat[0]))
    return value is None or (isinstance(value, float) and not math.isfinite(value))


@dataclass(frozen=True)
class _Spelling:
    """How a format writes cells."""

    null: str
    text: Callable[[str], str]
    other: Callable[[Any], str]
    """For a value that is copied from the input."""
    strings: Callable[[list[str]], str]

    def rows(self, columns: Columns, rows: Sequence[Row]) -> Iterator[tuple[str, ...]]:
        by_column = map(self._column, columns.values(), zip(*rows, strict=True))
        return zip(*by_column, strict=True)

    def _column(self, kind: type, values: Sequence[Any]) -> list[str]:
        null, text = self.null, self.text
        if kind is str:
            return [null if value is None else text(value) for value in values]
        if kind is int:
            return [null if value is None else str(value) for value in values]
        if kind is bool:
            return list(map({True: "true", False: "false", None: null}.__getitem__, values))
        if kind is float:
            with suppress(TypeError, ValueError):  # a value is None, or an int
                if math.isfinite(sum(values)):
                    return list(map(_FLOAT32_DIGITS, values))
            return [null if is_null(value) else _FLOAT32_DIGITS(float(value)) for value in values]
        if kind is Exact:
            return ["0.0" if value == 0 else self._exact(value) for value in values]
        if kind is list:
            return [null if value is None else self.strings(value) for value in values]
        if kind is np.ndarray:
            return [null if is_null(value) else _vector(value) for value in values]
        return [null if is_null(value) else self.other(value) for value in values]

    def _exact(self, value: float | None) -> str:
        return repr(value) if value is not None and math.isfinite(value) else self.null


def _vector(values: Any) -> str:
    """Each number has the fewest digits that give its float32 back."""
    parts = map(_vector, values) if values.ndim > 1 else values.astype(str).tolist()
    return f"[{','.join(parts)}]"


def _cells(columns: Columns, steps: Steps, text: Callable[[str], str]) -> Iterator[list[Row]]:
    """The header comes with the first rows, so that a job which fails at once prints nothing."""
    spelling = _Spelling(
        null="",
        text=text,
        other=lambda value: text(str(value)),
        strings=lambda values: text(json.dumps(values, ensure_ascii=False)),
    )
    header = [tuple(map(text, columns))]
    for rows in steps:
        yield [*header, *spelling.rows(columns, rows)]
        header = []
    yield header


def _tsv_cell(text: str) -> str:
    if text[:1] not in _RISKY_STARTS and text.isprintable():
        return text
    text = defused(_BREAKS.sub(" ", text), tsv=True)
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text


def _csv_cell(text: str) -> str:
    if text[:1] not in _RISKY_STARTS and text.isprintable():
        return text
    return defused(text, tsv=False)


def write_tsv(file: TextIO, columns: Columns, steps: Steps) -> None:
    """A line is a row, so a tab or line break in a text becomes a space."""
    for rows in _cells(columns, steps, _tsv_cell):
        if rows:
            file.write("\n".join(map("\t".join, rows)) + "\n")


def write_csv(file: TextIO, columns: Columns, steps: Steps) -> None:
    writer = csv.writer(file)
    for rows in _cells(columns, steps, _csv_cell):
        writer.writerows(rows)


def write_html(file: TextIO, columns: Columns, steps: Steps) -> None:
    from arduo.report.page import render

    rows = islice(chain.from_iterable(_cells(columns, steps, str)), 1, None)
    named = (zip(columns, row, strict=True) for row in rows)
    file.writelines(render("table.html", columns=list(columns), rows=named))


def _json_objects(columns: Columns, steps: Steps) -> Iterator[list[str]]:
    encode = json.JSONEncoder(default=str).encode
    spelling = _Spelling("null", encode, encode, encode)
    template = "{" + ", ".join(encode(name).replace("%", "%%") + ": %s" for name in columns) + "}"
    for rows in steps:
        if rows:
            yield [template % cells for cells in spelling.rows(columns, rows)]


def write_jsonl(file: TextIO, columns: Columns, steps: Steps) -> None:
    for objects in _json_objects(columns, steps):
        file.write("\n".join(objects) + "\n")


def write_json(file: TextIO, columns: Columns, steps: Steps) -> None:
    """One array, with an object on each line."""
    file.write("[")
    separator = "\n"
    for objects in _json_objects(columns, steps):
        file.write(separator + ",\n".join(objects))
        separator = ",\n"
    file.write("\n]\n")
