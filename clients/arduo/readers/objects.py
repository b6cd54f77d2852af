"""What the Python API takes, as items."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from arduo.readers.items import Inputs, ReadOptions, text_item
from arduo.readers.paths import read_paths
from arduo.readers.rows import add_rows
from arduo.readers.tables import Row, Table
from arduo_api.errors import ArduoError, Reason

Texts = str | PathLike[str] | pd.DataFrame | Mapping[Any, Any] | Iterable[Any]
"""A `str` is always a text; a file or folder is a `Path`. A mapping or Series gives its own ids."""


def read_objects(texts: Texts, options: ReadOptions, targets: bool) -> Inputs:
    inputs = Inputs(keep=options.keep)
    if isinstance(texts, pd.DataFrame):
        rows = (
            Row(list(map(_present, cells))) for cells in texts.itertuples(index=False, name=None)
        )
        table = Table("the data frame", list(map(str, texts.columns)), rows)
        add_rows(inputs, table, options, targets)
        return inputs
    if isinstance(texts, str | PathLike | bytes) or not isinstance(texts, Iterable):
        texts = [texts]
    pairs: list[tuple[Any, Any]] = list(
        texts.items() if isinstance(texts, Mapping | pd.Series) else enumerate(texts)
    )
    if pairs and all(isinstance(value, PathLike) for _, value in pairs):
        return read_paths([Path(value) for _, value in pairs], options, targets)
    if options != ReadOptions():
        raise ArduoError(Reason.BAD_REQUEST, "options for files and tables do not apply to strings")
    inputs.items = [text_item(str(key), _present(value)) for key, value in pairs]
    return inputs


def _present(value: Any) -> Any:
    return None if pd.api.types.is_scalar(value) and pd.isna(value) else value
