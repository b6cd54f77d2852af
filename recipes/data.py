"""Where the public corpora are, who made them, and how their files are read."""

import csv
import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from arduo.readers.conllu import TreeDocument, read_conllu
from arduo.readers.files import lines_of, read_text

CREDITS = {
    "minilm": {
        "name": "sentence-transformers/all-MiniLM-L6-v2",
        "credit": "Wang et al. 2020 (MiniLM); Reimers and the sentence-transformers project",
        "terms": "Apache-2.0",
    },
    "ewt": {
        "name": "UD English EWT",
        "credit": "Silveira et al. 2014; Universal Dependencies",
        "terms": "CC BY-SA 4.0",
    },
    "complex": {
        "name": "CompLex 2.0, training and trial splits",
        "credit": "Shardlow, Cooper and Zampieri 2020",
        "terms": "CC BY 4.0",
    },
    "perceived": {
        "name": "English sentences rated for perceived complexity",
        "credit": "Brunato et al. 2018",
        "terms": "none stated; the publisher hands the data out on request",
    },
    "geco": {
        "name": "GECO, monolingual readers",
        "credit": "Cop et al. 2017",
        "terms": "none stated",
    },
    "cefr-sp": {
        "name": "CEFR-SP, training split",
        "credit": "Arase, Uchida and Kajiwara 2022",
        "terms": "CC BY-SA 3.0",
    },
    "lexicon": {"name": "Word complexity lexicon", "credit": "Maddela and Xu 2018", "terms": "MIT"},
    "glasgow": {
        "name": "Glasgow Norms",
        "credit": "Scott et al. 2019",
        "terms": "CC BY 4.0, as reported",
    },
    "cefrj": {
        "name": "CEFR-J 1.5 and Octanove C1/C2 word lists",
        "credit": "Yukio Tono; Octanove Labs",
        "terms": "free with citation; CC BY-SA 4.0",
    },
    "wordnet": {
        "name": "WordNet 3.0",
        "credit": "Princeton University",
        "terms": "WordNet 3.0 licence",
    },
    "tubelex": {"name": "TUBELEX", "credit": "Nohejl et al. 2025", "terms": "BSD-3-Clause"},
}


def data(*parts: str) -> Path:
    if not (root := os.environ.get("ARDUO_DATA")):
        raise SystemExit("Set ARDUO_DATA to the folder of corpora that docs/models.md describes.")
    return Path(root, *parts)


def treebank(path: Path) -> Iterator[TreeDocument]:
    return read_conllu(lines_of(read_text(path)), path.name)


def complex_rows(*splits: str) -> pd.DataFrame:
    """Such as "single_train". CompLex has no quoting, and `null` is one of its targets."""
    paths = [data("complex", f"lcp_{split}.tsv") for split in splits]
    tables = [
        pd.read_csv(p, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False) for p in paths
    ]
    return pd.concat(tables, ignore_index=True)[["id", "sentence", "token", "complexity"]]


def perceived_sentences() -> pd.DataFrame:
    """The mean rating of each distinct sentence on which at least 10 of the 20 raters agree."""
    table = pd.read_csv(data("perceived", "complexity_ds_en.csv")).drop_duplicates("SENTENCE")
    ratings = table.filter(like="judgement")
    mean = ratings.mean(axis=1)
    agreeing = ratings.sub(mean, axis=0).abs().lt(ratings.std(axis=1), axis=0).sum(axis=1)
    found = pd.DataFrame({"text": table["SENTENCE"], "perceived": mean})
    return found[agreeing >= 10].reset_index(drop=True)


def gaze_sentences() -> pd.DataFrame:
    """Each sentence of GECO, with its words' measures summed."""
    words = pd.read_csv(data("geco", "word_means.csv.gz"), keep_default_na=False)
    return (
        words.groupby("sentence_id", sort=False)
        .agg(
            text=("word", " ".join),
            words=("word", "size"),
            fxc=("FXC", "sum"),
            fpd_ms=("FPD", "sum"),
            tfd_ms=("TFD", "sum"),
        )
        .reset_index(drop=True)
    )
