"""Runs the steps that have no result yet, and writes the page after each."""

import argparse
import os
import shutil
import time
from fnmatch import fnmatch
from pathlib import Path

import pandas as pd

from benchmarks.random_encoders import random_encoder
from recipes.reproduce import corpora
from recipes.reproduce.page import write_page
from recipes.reproduce.results import Results
from recipes.reproduce.steps import Scale, Study

_DROPPED = r"^(?:id|error|regressor|features)$|_low$|_high$"


def quick_scale(folder: Path) -> Scale:
    texts = corpora.perceived().rows["sentence"][:200]
    sizes = {"hidden_size": 16, "embedding_size": 16, "intermediate_size": 32}
    sizes |= {"num_hidden_layers": 1, "num_attention_heads": 2}
    encoders = (
        random_encoder(name, folder / name, texts, 500, **sizes)
        for name in ("albert", "bert", "xlm-roberta")
    )
    epochs = dict.fromkeys(("epochs", "small_epochs", "bert_epochs", "xlmr_epochs"), 1)
    data = {"folds": 2, "bins": (10,), "sentences": 300, "trees": 150}
    return Scale(*map(str, encoders), **epochs, **data)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("steps", nargs="*", default=["*"], help="patterns of their names")
    options.add_argument("--missing", action="store_true", help="only those that the page lacks")
    options.add_argument("--quick", action="store_true", help="a few rows, and tiny models")
    chosen = options.parse_args()
    work = Path("build", "reproduce-quick" if chosen.quick else "reproduce").resolve()
    kept = (work if chosen.quick else Path("docs")) / "reproduction"
    if chosen.quick:
        shutil.rmtree(work, ignore_errors=True)
    for folder in (work, kept):
        folder.mkdir(parents=True, exist_ok=True)
    os.environ["ARDUO_HOME"] = str(work / "home")
    scale = quick_scale(work) if chosen.quick else Scale()
    steps = Study(scale).steps()

    def publish() -> None:
        paths = (kept / f"{name}.tsv" for name in steps)
        tables = {path.stem: pd.read_csv(path, sep="\t") for path in paths if path.exists()}
        write_page(Results(tables, scale.bins), list(steps), scale, kept)

    for name, step in steps.items():
        done = (kept if chosen.missing else work) / f"{name}.tsv"
        if not done.exists() and any(fnmatch(name, pattern) for pattern in chosen.steps):
            started, rows = time.monotonic(), step(work / f"{name}.html")
            rows = rows.drop(columns=rows.filter(regex=_DROPPED).columns)
            for folder in (kept, work):
                rows.to_csv(draft := work / "draft", sep="\t", index=False, float_format="%.5g")
                shutil.move(draft, folder / f"{name}.tsv")
            print(f"{name}: {time.monotonic() - started:.0f} s", flush=True)
            publish()
    publish()


if __name__ == "__main__":
    main()
