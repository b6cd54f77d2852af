import os
import time

import pandas as pd

from tests.helpers import assert_same


def assert_results(folder, wanted):
    """The folder, as pandas reads it and put in order, has each row of `wanted` once."""
    found = pd.read_parquet(folder).sort_values("position", kind="stable")[list(wanted)]
    assert_same(found.astype(wanted.dtypes), wanted)


def parts(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("part-*")}


def wait_for_parts(folder, count, process):
    while len(parts(folder)) < count:
        assert process.poll() is None
        time.sleep(0.01)


def sabotage(tmp_path, code):
    """An environment in which each Python process starts by running `code`."""
    (folder := tmp_path / "sabotage").mkdir(exist_ok=True)
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.getenv("PYTHONPATH")]))}
