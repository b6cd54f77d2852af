"""The numbers in label columns."""

import math
import re
import unicodedata
from collections.abc import Sequence

from arduo.readers.items import Inputs, Item
from arduo_api.errors import ArduoError, Reason, quoted

_NUMBER = re.compile(r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"[+-]?[0-9]{1,3}([ ',.])[0-9]{3}(?:\1[0-9]{3})*(?!\1)[.,][0-9]+")
"""With both kinds of mark, as in 1.200,5, there is no doubt which is which."""


def label_values(inputs: Inputs) -> list[tuple[float, ...]]:
    """For each item, its kept cells as numbers. One bad row stops it all, by its id."""
    for item in inputs.items:
        if item.error or not item.kept:
            raise ArduoError(
                Reason.BAD_LABELS, f"row {quoted(item.id)}: {item.error or 'it has no labels'}"
            )
    columns = [_numbers(name, column, inputs.items) for column, name in enumerate(inputs.keep)]
    rows = list(zip(*columns, strict=True))
    if "word" in inputs.columns and not any(item.target for item in inputs.items):
        texts = [item.text for item in inputs.items]
        if len(set(zip(texts, rows, strict=True))) > len(set(texts)):
            cause = (
                "one sentence has several labels, and there is a 'word' column; "
                "if the labels are its words', add --target-column word"
            )
            raise ArduoError(Reason.BAD_LABELS, cause)
    return rows


def _respelled(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if grouped := _GROUPED.fullmatch(cell):
        return cell.replace(grouped[1], "")
    return {"true": "1", "false": "0"}.get(cell.lower(), cell)


def _numbers(name: str, column: int, items: Sequence[Item]) -> list[float]:
    """A decimal comma counts as a point, once any cell shows that the column has them."""
    cells = ["" if item.kept[column] is None else str(item.kept[column]).strip() for item in items]
    cells = list(map(_respelled, cells))
    commas = any("," in cell and not _THOUSANDS.fullmatch(cell) for cell in cells)
    values = []
    for item, cell in zip(items, cells, strict=True):
        cause = None
        if not _NUMBER.fullmatch(cell) or not math.isfinite(float(cell.replace(",", "."))):
            cause = f"is {quoted(cell)}, not a number" if cell else "is missing"
        elif ("." if commas else ",") in cell and _THOUSANDS.fullmatch(cell):
            cause = (
                f"is {quoted(cell)}: thousands or a fraction? Use a decimal point, and no grouping"
            )
        if cause:
            raise ArduoError(
                Reason.BAD_LABELS, f"row {quoted(item.id)}: the label {quoted(name)} {cause}"
            )
        values.append(float(cell.replace(",", ".")))
    return values
