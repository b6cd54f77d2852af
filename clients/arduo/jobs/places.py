"""The columns that say where a row's word or sentence is in its file."""

from collections.abc import Sequence
from itertools import groupby

from arduo.jobs.results import Column, Columns
from arduo.readers.items import PLACE_COLUMNS, Inputs, Item


def place_columns(inputs: Inputs) -> Columns:
    return {name: int for name in PLACE_COLUMNS if name in inputs.places}


def place_cells(
    inputs: Inputs, items: Sequence[Item], starts: Sequence[int | None]
) -> list[Column]:
    """Those columns, for rows with these items and offsets. An item may lack some or all."""
    columns: dict[str, Column] = {name: [] for name in place_columns(inputs)}
    if not columns:
        return []
    first = 0
    for _, run in groupby(items, id):
        stop = first + len(list(run))
        own = starts[first:stop]
        places = items[first].locate([start or 0 for start in own])
        for name, column in columns.items():
            cells: Column = places.get(name) or [None] * len(own)
            if None in own:
                cells = [None if at is None else cell for at, cell in zip(own, cells, strict=True)]
            column += cells
        first = stop
    return list(columns.values())
