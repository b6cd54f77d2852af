"""The studies' data, as tables and the options that read them."""

import gzip
import random
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

import arduo
from recipes.data import data

GAZE = ["FXC", "FPD", "TFD"]


@dataclass(frozen=True)
class Corpus:
    rows: pd.DataFrame
    """`sentence` has each row's whole sentence."""
    options: dict[str, Any]

    def first(self, sentences: int | None) -> "Corpus":
        kept = self.rows["sentence"].unique()[:sentences]
        return replace(self, rows=self.rows[self.rows["sentence"].isin(kept)])

    def in_bin(self, centre: int) -> "Corpus":
        texts = self.rows["sentence"].unique()
        lengths = arduo.profile(list(texts), no_split=True)["n_tokens"].to_numpy()
        return replace(
            self, rows=self.rows[self.rows["sentence"].isin(texts[abs(lengths - centre) <= 1])]
        )


def perceived() -> Corpus:
    rows = pd.read_csv(data("perceived", "complexity_ds_en.csv")).rename(columns=str.lower)
    return Corpus(rows, {"label": "PC", "raters": "judgement*", "agreement": 10, "no_split": True})


def geco() -> Corpus:
    rows = pd.read_csv(data("geco", "word_means.csv.gz"), keep_default_na=False)
    rows["sentence"] = rows.groupby("sentence_id")["word"].transform(" ".join)
    reading = {"word_column": "word", "sentence_by": "sentence_id", "words": "5-45"}
    return Corpus(rows, {"label": GAZE, "level": "sentence", **reading})


def ucl() -> Corpus:
    words = pd.read_csv(data("ucl", "word_means.csv"), keep_default_na=False)
    words["TRD"] = (words["RTgopast"] - words["RTrightbound"]).clip(lower=0)
    return Corpus(
        words.groupby("sentence", as_index=False)["TRD"].sum(), {"label": "TRD", "no_split": True}
    )


def complex_words(split: str) -> Corpus:
    path = data("complex", f"lcp_single_{split}.tsv")
    rows = pd.read_csv(path, sep="\t", quoting=3, keep_default_na=False)
    return Corpus(rows, {"label": "complexity"})


def treebanks(sentences: int) -> str:
    """CoNLL-U: so many gold trees, drawn from EWT, GUM and ParTUT."""
    texts = (
        gzip.decompress(path.read_bytes()).decode() for path in sorted(data("ud").glob("en_*"))
    )
    trees = [tree for text in texts for tree in text.strip().split("\n\n")]
    return "".join(f"{tree}\n\n" for tree in random.Random(0).sample(trees, sentences))
