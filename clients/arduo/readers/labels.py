"""The numbers in label columns, and the CEFR levels that stand for numbers."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from arduo_api.errors import ArduoError, Reason, quoted

_MISSING = ("", ".", "na", "n/a", "#n/a", "nan", "null", "none")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"[+-]?[0-9]{1,3}([ ',.])[0-9]{3}(?:\1[0-9]{3})*(?!\1)[.,][0-9]+")
"""With both kinds of mark, as in 1.200,5, there is no doubt which is which."""
_LEVEL = re.compile(r"([ABC])([12])(\+|-|PLUS|\.1|\.2|)")
_STEPS = {"": 0, ".1": 0, "+": 1 / 3, "PLUS": 1 / 3, ".2": 1 / 3, "-": -1 / 3}
"""B2+, which the CEFR also writes as B2.2, is above B2 but still rounds to it."""
_TWO_LEVELS = re.compile(r"([ABC][12]\+?)[/-]([ABC][12]\+?)")
_LOOKALIKES = str.maketrans("\u0410\u0412\u0421\u0391\u0392\u2212\u2013", "ABCAB--")
"""Cyrillic and Greek keyboards' letters, a minus sign and a dash."""


def _respelled(cell: str) -> str:
    cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if grouped := _GROUPED.fullmatch(cell):
        return cell.replace(grouped[1], "")
    return {"true": "1", "false": "0"}.get(cell.lower(), cell)


def is_missing(cell: Any) -> bool:
    return cell is None or str(cell).strip().lower() in _MISSING


def _level(cell: Any) -> float | None:
    """From 1 for A1 to 6 for C2, if it is a CEFR level. B1/B2 is halfway between the two."""
    if not isinstance(cell, str):
        return None
    text = "".join(unicodedata.normalize("NFKC", cell).upper().translate(_LOOKALIKES).split())
    both = _TWO_LEVELS.fullmatch(text)
    values = []
    for part in both.groups() if both else [text]:
        level = _LEVEL.fullmatch(part)
        if not level:
            return None
        values.append(2 * "ABC".index(level[1]) + int(level[2]) + _STEPS[level[3]])
    return sum(values) / len(values)


def has_levels(cells: Iterable[Any]) -> bool:
    """Whether a column holds CEFR levels. Its first value decides."""
    first = next((cell for cell in cells if not is_missing(cell)), None)
    return _level(first) is not None


def _levels(name: str, cells: Sequence[Any], ids: Sequence[str]) -> list[float]:
    values = []
    for row, cell in zip(ids, cells, strict=True):
        value = math.nan if is_missing(cell) else _level(cell)
        if value is None:
            cause = f"is {quoted(cell)}, and not a CEFR level from A1 to C2, as those before it are"
            raise bad_label(row, name, cause)
        values.append(value)
    return values


def _not_a_number(name: str, text: str) -> str:
    cause = f"is {quoted(text)}, not a number"
    if text.startswith("{"):
        return f"{cause}; name a value inside it as {name}.KEY"
    if _level(text) is not None:
        return f"{cause} as those before it are; write all as numbers, or all as CEFR levels"
    if any(map(str.isalpha, text)):
        return (
            f"{cause} or a CEFR level from A1 to C2, so its place in the order is unknown; "
            "replace such labels with numbers, from the easiest up"
        )
    return cause


def numbers(name: str, cells: Sequence[Any], ids: Sequence[str]) -> list[float]:
    """NaN where a cell is missing. Any other that is no number stops it all, by its row's id.

    A decimal comma counts as a point, once any cell shows that the column has them.
    """
    if has_levels(cells):
        return _levels(name, cells, ids)
    texts = ["" if is_missing(cell) else _respelled(str(cell).strip()) for cell in cells]
    commas = any("," in text and not _THOUSANDS.fullmatch(text) for text in texts)
    values = []
    for row, text in zip(ids, texts, strict=True):
        cause = None
        if text and not (_NUMBER.fullmatch(text) and math.isfinite(float(text.replace(",", ".")))):
            cause = _not_a_number(name, text)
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
