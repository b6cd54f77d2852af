"""Keeps a spreadsheet from taking a cell for a formula, by the apostrophe that it knows for this."""

import re

_NUMBER = r"[+-]?[0-9]*[.,]?[0-9]+(?:[eE][+-]?[0-9]+)?"
_IN_CSV = re.compile(rf"(?!{_NUMBER}\Z)'*\s*[=+@-].", re.DOTALL)
# A TSV mostly feeds other programs, so a dash that opens a list item is left alone there.
_IN_TSV = re.compile(r"'*\s*(?:=.|[+@-].*[(|])", re.DOTALL)


def defused(cell: str, tsv: bool) -> str:
    return "'" + cell if (_IN_TSV if tsv else _IN_CSV).match(cell) else cell


def restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _IN_CSV.match(cell, 1) else cell
