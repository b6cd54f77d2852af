"""Rows as pandas DataFrames, for the Python API."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from arduo.jobs.results import Columns, Results, Row, Study
from arduo.report.arrow import to_arrow

_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


def results_frame(results: Results) -> pd.DataFrame:
    """Runs the job."""
    steps = (step.rows for step in results)
    if np.ndarray in results.columns.values():
        frame = _with_vectors(results.columns, [row for rows in steps for row in rows])
    else:
        frame = _frame(results.columns, steps)
    frame.attrs["notes"] = [*results.inputs.notes, *results.notes]
    return frame


def study_frame(study: Study) -> pd.DataFrame:
    frame = _frame(study.columns, [study.rows])
    frame.attrs["notes"] = study.notes
    return frame


def _frame(columns: Columns, steps: Iterable[list[Row]]) -> pd.DataFrame:
    table = to_arrow(columns, steps)
    frame: pd.DataFrame = table.to_pandas(types_mapper=_NULLABLE.get)
    for name, kind in columns.items():
        if kind is list:  # Arrow would give arrays
            frame[name] = pd.Series(table[name].to_pylist(), dtype=object)
    return frame


def _with_vectors(columns: Columns, rows: list[Row]) -> pd.DataFrame:
    """The vectors stay out of Arrow, so that they keep their shape."""
    place = list(columns).index("vector")
    others = {name: kind for name, kind in columns.items() if name != "vector"}
    frame = _frame(others, [[row[:place] + row[place + 1 :] for row in rows]])
    frame.insert(place, "vector", pd.Series([row[place] for row in rows], dtype=object))
    return frame
