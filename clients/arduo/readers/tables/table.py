"""What every reader of tables returns."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arduo.readers import files
from arduo_api.errors import ArduoError, Reason, quoted

CODE_FENCE = re.compile(r"```\w*\s*")
"""The lines around a table that was copied from a chat or from Markdown."""
_COLUMNS_SHOWN = 200


class Row(NamedTuple):
    cells: Sequence[Any]
    """One for each column."""
    error: ArduoError | None = None


class Uncomputed(str):
    """A workbook's cell that has no value: a formula that was never run, or an error such as #REF!."""


class LazyCells(Sequence[Any]):
    """A row that costs nothing for the cells that nobody reads."""

    def __init__(self, cell: Callable[[Any], Any], keys: Sequence[Any]) -> None:
        self._cell, self._keys = cell, keys

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: Any) -> Any:
        return self._cell(self._keys[index])


@dataclass
class Table:
    name: str
    columns: list[str]
    rows: Iterable[Row]
    title_rows: int = 0
    notes: list[str] = field(default_factory=list)
    """It is complete once the rows have been read."""

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that one has, in any letter case."""
        for name in names:
            found = [n for n, column in enumerate(self.columns) if column == name]
            if not found:
                found = [n for n, own in enumerate(self.columns) if folded(own) == folded(name)]
            if len(found) > 1:
                raise files.unreadable(self.name, f"{len(found)} columns are named {quoted(name)}")
            if found:
                return found[0]
        return None

    def require(self, *names: str, remedy: str = "") -> int:
        found = self.find(*names)
        if found is not None:
            return found
        wanted = " or ".join(map(quoted, names))
        present = ", ".join(map(quoted, self.columns[:_COLUMNS_SHOWN]))
        if len(self.columns) > _COLUMNS_SHOWN:
            present += f" and {len(self.columns) - _COLUMNS_SHOWN:,} more"
        message = f"{self.name} has no column {wanted}, only {present}{remedy}"
        raise ArduoError(Reason.BAD_INPUT, message)


def folded(name: object) -> str:
    """A name as it is compared."""
    return str(name).strip().casefold()
