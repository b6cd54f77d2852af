"""A CoNLL-U file to features, on one core, by the command line's own code but without its start-up."""

import os
import time

import numpy as np

from arduo.cli.main import main as arduo
from benchmarks.common import BUILD, print_table
from recipes.data import data, treebank


def main() -> None:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    BUILD.mkdir(parents=True, exist_ok=True)
    rows = []
    for name in ("en_ewt-ud-dev", "en_gum-ud-train"):
        path = data("ud", f"{name}.conllu.gz")
        count = sum(len(document.sentences) for document in treebank(path))
        rows.append([f"{name} ({count:,} sentences)"])
        for features in ("profiling-ud", "all"):
            times = []
            for _ in range(3):
                started = time.perf_counter()
                assert not arduo(
                    ["profile", str(path), "--features", features, "-o", str(BUILD / "profile.tsv")]
                )
                times.append(time.perf_counter() - started)
            rows[-1].append(f"{count / np.median(times):,.0f}")
    print_table(["sentences a second", "Profiling-UD's features", "all features"], rows)


if __name__ == "__main__":
    main()
