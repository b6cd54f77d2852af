"""The numbers in label columns."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from arduo_api.errors import ArduoError, Reason, quoted

_MISSING = ("", ".", "na", "n/a", "#n/a", "nan", "null", "none")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"[+-]?[0-9]{1,3}([ ',.])[0-9]{3}(?:\1[0-9]{3})*(?!\1)[.,][0-9]+")
"""With both kinds of mark, as in 1.200,5, there is no doubt which is which."""


def _respelled(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if grouped := _GROUPED.fullmatch(cell):
        return cell.replace(grouped[1], "")
    return {"true": "1", "false": "0"}.get(cell.lower(), cell)


def is_missing(cell: Any) -> bool:
    return cell is None or str(cell).strip().lower() in _MISSING


def numbers(name: str, cells: Sequence[Any], ids: Sequence[str]) -> list[float]:
    """NaN where a cell is missing. Any other that is no number stops it all, by its row's id.

    A decimal comma counts as a point, once any cell shows that the column has them.
    """
    texts = ["" if is_missing(cell) else _respelled(str(cell).strip()) for cell in cells]
    commas = any("," in text and not _THOUSANDS.fullmatch(text) for text in texts)
    values = []
    for row, text in zip(ids, texts, strict=True):
        cause = None
        if text and not (_NUMBER.fullmatch(text) and math.isfinite(float(text.replace(",", ".")))):
            inside = f"; name a value inside it as {name}.KEY" if text.startswith("{") else ""
            cause = f"is {quoted(text)}, not a number{inside}"
        elif ("." if commas else ",") in text and _THOUSANDS.fullmatch(text):
            cause = (
                f"is {quoted(text)}: thousands or a fraction? Use a decimal point, and no grouping"
            )
        if cause:
            raise bad_label(row, name, cause)
        values.append(float(text.replace(",", ".") or "nan"))
    return values


def bad_label(row: str, name: str, cause: str) -> ArduoError:
    return ArduoError(Reason.BAD_LABELS, f"row {quoted(row)}: the label {quoted(name)} {cause}")
