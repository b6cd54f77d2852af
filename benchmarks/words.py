"""The table of word predictors, through the command line, Python and gRPC, on GECO's words."""

import subprocess
import time
from collections.abc import Callable

import pandas as pd

import arduo
from benchmarks.common import BUILD, print_table
from benchmarks.processes import arduo_command, served
from recipes.data import data

_OPTIONS = {"word_column": "word", "passage_by": "trial", "lags": 2}
_FLAGS = ["--level", "word", "--word-column", "word", "--passage-by", "trial", "--lags", "2"]


def seconds(job: Callable[..., object], *arguments: object, **options: object) -> str:
    started = time.perf_counter()
    job(*arguments, **options)
    return f"{time.perf_counter() - started:.3g}"


def main() -> None:
    words = pd.read_csv(data("geco", "word_means.csv.gz"), keep_default_na=False)
    words["trial"] = words["word_id"].str.rpartition("-")[0]
    words = words[["trial", "word_id", "word", "TFD"]]
    tables = {
        "100 words": words[:100],
        f"{len(words):,} words": words,
        "10,000 words, 20 readers": pd.concat([words[:10_000]] * 20),
    }
    BUILD.mkdir(parents=True, exist_ok=True)
    path, output = BUILD / "words.csv", BUILD / "word-predictors.tsv"
    rows = []
    with served() as address, arduo.connect(address) as remote:
        for client in (arduo, remote):
            client.profile(words[-100:], "word", **_OPTIONS)
        for name, table in tables.items():
            table.to_csv(path, index=False)
            command = arduo_command("profile", path, *_FLAGS, "-o", output)
            by_command = seconds(subprocess.run, command, check=True, capture_output=True)
            by_call = [seconds(c.profile, table, "word", **_OPTIONS) for c in (arduo, remote)]
            rows.append([name, by_command, *by_call])
    print_table(["seconds", "command, with start-up", "Python", "Python over gRPC"], rows)


if __name__ == "__main__":
    main()
