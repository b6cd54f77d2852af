"""What both estimators share: what they take as X, and how they tell of a row that failed."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from arduo_api.errors import quoted


class TextEstimator(BaseEstimator):  # type: ignore[misc]
    target_column: str | None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags

    def _table(self, X: Any) -> pd.DataFrame:
        """With the column "text", and "target" if there are targets. Rows are numbered from 0."""
        if isinstance(X, str | bytes | Mapping):
            raise ValueError(f"X is a {type(X).__name__}; give a list, Series or column of texts")
        columns = pd.DataFrame(X if hasattr(X, "shape") else list(X), dtype=object)
        columns = columns.reset_index(drop=True)
        if columns.empty:
            raise ValueError("X has no texts")
        targets = {}
        if self.target_column is not None:
            if self.target_column not in columns:
                raise ValueError(f"X has no column {quoted(self.target_column)} of targets")
            targets["target"] = columns.pop(self.target_column)
        if columns.shape[1] != 1:
            raise ValueError(
                f"X must have one column of texts, and has {columns.shape[1]}; select it, as a "
                "ColumnTransformer does, and name any column of target words as target_column"
            )
        return pd.DataFrame({"text": columns.iloc[:, 0], **targets})


def failed_rows(errors: "pd.Series[Any]") -> NDArray[np.bool_]:
    """Warns of them, since an array has no column for the cause."""
    failed = errors.notna().to_numpy()
    if failed.any():
        first = int(failed.argmax())
        message = f"{failed.sum():,} row(s) are NaN, such as row {first}: {errors.iloc[first]}"
        warnings.warn(message, stacklevel=2)
    return failed
