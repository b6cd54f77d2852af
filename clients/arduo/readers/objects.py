"""What the Python API takes, as items."""

from collections.abc import Collection, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from arduo.options import ReadOptions
from arduo.readers.items import Inputs, text_item, with_markup
from arduo.readers.paths import read_paths
from arduo.readers.rows import row_items
from arduo.readers.tables import Row, Table

Texts = str | PathLike[str] | pd.DataFrame | Mapping[Any, Any] | Iterable[Any]
"""A `str` is always a text; a file or folder is a `Path`. A mapping or Series gives its own ids."""


def read_objects(texts: Texts, options: ReadOptions, targets: bool) -> Inputs:
    inputs = Inputs(keep=options.keep)
    if isinstance(texts, pd.DataFrame):
        rows = (
            Row(list(map(_present, cells))) for cells in texts.itertuples(index=False, name=None)
        )
        table = Table("the data frame", list(map(str, texts.columns)), rows)
        inputs.items += row_items(inputs, table, options, targets)
        return inputs
    texts = collected(texts)
    if paths := paths_in(texts):
        return read_paths(paths, options, targets)
    options.check_unused(options.markup)
    inputs.has_documents = isinstance(texts, str)
    pairs: Iterable[tuple[Any, Any]]
    if isinstance(texts, Mapping | pd.Series):
        pairs = texts.items()
    else:
        pairs = enumerate([texts] if isinstance(texts, str | bytes) else texts)
    items = (text_item(str(key), _present(value)) for key, value in pairs)
    inputs.items += with_markup(items, options.markup, inputs, "the texts")
    return inputs


def collected(texts: Texts) -> Collection[Any] | pd.DataFrame:
    """In a form that can be gone through twice, which a generator such as a glob's cannot."""
    if isinstance(texts, Collection):
        return texts
    return list(texts) if isinstance(texts, Iterable) else [texts]


def paths_in(given: Texts) -> list[Path]:
    """Empty unless it is a path, or a collection of nothing else."""
    if isinstance(given, PathLike):
        return [Path(given)]
    values: Any = given.values() if isinstance(given, Mapping) else given
    if isinstance(values, Collection) and all(isinstance(value, PathLike) for value in values):
        return list(map(Path, values))
    return []


def _present(value: Any) -> Any:
    return None if pd.api.types.is_scalar(value) and pd.isna(value) else value
