"""Rows as TSV, CSV, JSON Lines or HTML, written as they arrive."""

import csv
import html
import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from operator import call
from typing import Any, TextIO

import numpy as np

from arduo.jobs.results import Columns, Row
from arduo.report.formulas import defused

Steps = Iterable[list[Row]]

_BREAKS = re.compile(r"[\t\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>Arduo</title>
<style>body{font:15px system-ui}table{border-collapse:collapse}
td,th{border-bottom:1px solid #ccc;padding:.3em .6em;text-align:left;vertical-align:top}</style>
<table>
"""


def is_null(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return bool(np.isnan(value.flat[0]))
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def _formatters(columns: Columns, text: Callable[[str], str]) -> list[Callable[[Any], str]]:
    def number(value: float | None) -> str:
        return "0.0" if value == 0 else "" if value is None or value != value else repr(value)

    def simple(value: int | None) -> str:
        return "" if value is None else str(value).lower()

    def vector(value: Any) -> str:
        return "" if is_null(value) else json.dumps(value.tolist(), separators=(",", ":"))

    def other(value: Any) -> str:
        return "" if is_null(value) else text(str(value))

    kinds: dict[type, Callable[[Any], str]] = {
        float: number,
        int: simple,
        bool: simple,
        np.ndarray: vector,
    }
    return [kinds.get(kind, other) for kind in columns.values()]


def _cells(
    columns: Columns, steps: Steps, text: Callable[[str], str]
) -> Iterable[list[Sequence[str]]]:
    """The header comes with the first rows, so that a job which fails at once prints nothing."""
    formatters = _formatters(columns, text)
    pending: list[Sequence[str]] = [list(map(text, columns))]
    for rows in steps:
        yield pending + [list(map(call, formatters, row)) for row in rows]
        pending = []
    yield pending


def write_tsv(file: TextIO, columns: Columns, steps: Steps) -> None:
    """A line is a row, so a tab or line break in a text becomes a space."""

    def cell(text: str) -> str:
        text = defused(_BREAKS.sub(" ", text), tsv=True)
        return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text

    for rows in _cells(columns, steps, cell):
        file.writelines("\t".join(row) + "\n" for row in rows)


def write_csv(file: TextIO, columns: Columns, steps: Steps) -> None:
    writer = csv.writer(file)
    for rows in _cells(columns, steps, lambda text: defused(text, tsv=False)):
        writer.writerows(rows)


def write_html(file: TextIO, columns: Columns, steps: Steps) -> None:
    file.write(_PAGE)
    tag = "th"
    for rows in _cells(columns, steps, html.escape):
        for row in rows:
            file.write("<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in row) + "</tr>\n")
            tag = "td"
    file.write("</table></html>\n")


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else str(value)


def write_jsonl(file: TextIO, columns: Columns, steps: Steps) -> None:
    for rows in steps:
        for row in rows:
            record = {name: None if is_null(v) else v for name, v in zip(columns, row, strict=True)}
            file.write(json.dumps(record, default=_plain) + "\n")
