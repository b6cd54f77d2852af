"""Where the public corpora are, who made them, and how their files are read."""

import csv
import os
import re
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from arduo.options import ReadOptions
from arduo.readers.conllu import TreeDocument, read_conllu
from arduo.readers.examples import Examples, LabelOptions, read_examples
from arduo.readers.files import read_lines

CEFR_LETTERS = ("A1", "A2", "B1", "B2", "C1", "C2")
CWI_MARKED_BY = 0.25
"""The share of CWI's readers who must have marked a word for it to count as hard."""

CREDITS = {
    "minilm": {
        "name": "sentence-transformers/all-MiniLM-L6-v2",
        "credit": "Wang et al. 2020 (MiniLM); Reimers and the sentence-transformers project",
        "terms": "Apache-2.0",
    },
    "mpnet": {
        "name": "sentence-transformers/all-mpnet-base-v2",
        "credit": "Song et al. 2020 (MPNet); the sentence-transformers project",
        "terms": "Apache-2.0",
    },
    "word-levels": {
        "name": "Model-labelled levels of words and phrases",
        "credit": "This project",
        "terms": "Apache-2.0",
    },
    "word-difficulty": {
        "name": "Model-labelled difficulty of words for native readers",
        "credit": "This project",
        "terms": "Apache-2.0",
    },
    "prose": {
        "name": "Open prose, without labels",
        "credit": "The texts' sources are listed in docs/models.md",
        "terms": "CC BY, CC BY-SA, Apache-2.0, CC0 or public domain, by source",
    },
    "subwords": {
        "name": "The subword lists of BERT and RoBERTa",
        "credit": "Devlin et al. 2019; Liu et al. 2019",
        "terms": "Apache-2.0; MIT",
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
        "name": "CEFR-SP, without its test split",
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
    "text-levels": {
        "name": "Model-labelled levels of sentences and passages from open prose",
        "credit": "This project; the texts' sources are listed in docs/models.md",
        "terms": "CC BY, CC BY-SA, Apache-2.0, CC0 or public domain, by source",
    },
    "written-texts": {
        "name": "Model-written and model-labelled sentences and passages, in recipes/labels",
        "credit": "This project",
        "terms": "Apache-2.0",
    },
    "tubelex": {"name": "TUBELEX", "credit": "Nohejl et al. 2025", "terms": "BSD-3-Clause"},
}


def data(*parts: str) -> Path:
    if not (root := os.environ.get("ARDUO_DATA")):
        raise SystemExit("Set ARDUO_DATA to the folder of corpora that docs/models.md describes.")
    return Path(root, *parts)


def treebank(path: Path) -> Iterator[TreeDocument]:
    return read_conllu(read_lines(path), path.name)


def complex_examples(*splits: str) -> Examples:
    """Such as "single_train"."""
    paths = [data("complex", f"lcp_{split}.tsv") for split in splits]
    return read_examples(paths, ReadOptions(), LabelOptions(["complexity"]))


def cwi_table() -> pd.DataFrame:
    """The single words of CWI 2018's development split, which nothing is trained on."""
    path = data("cwi", "english_dev.tsv.gz")
    table = pd.read_csv(path, sep="\t", header=None, quoting=csv.QUOTE_NONE, keep_default_na=False)
    table = table[~table[4].str.contains(" ")].reset_index(drop=True)
    return table[[1, 2, 3, 10]].set_axis(["text", "start", "end", "share"], axis=1)


def perceived_examples(agreement: int | None = 10) -> Examples:
    """By default, as in the study: the sentences to which half of the raters gave one rating."""
    options = LabelOptions(raters=["judgement*"], agreement=agreement)
    return read_examples([data("perceived", "complexity_ds_en.csv")], ReadOptions(), options)


def geco_sentences() -> pd.DataFrame:
    """GECO's sentences, with the sums of their words' mean gaze measures."""
    words = pd.read_csv(data("geco", "word_means.csv.gz"), keep_default_na=False, na_values=[""])
    sentences = words[words["sentence_id"] != "#N/A"].groupby("sentence_id", sort=False)
    return sentences.agg(
        text=("word", " ".join), fxc=("FXC", "sum"), fpd_ms=("FPD", "sum"), tfd_ms=("TFD", "sum")
    ).reset_index()


def cefr_examples(*splits: str) -> Examples:
    """By the mean of the two ratings, and spaced as people write: the files are tokenised."""
    paths = [data("cefr-sp", f"wikiauto_{split}.tsv") for split in splits]
    reading = ReadOptions(columns=["text", "first", "second"])
    found = read_examples(paths, reading, LabelOptions(raters=["first", "second"]))
    for example in found.examples:
        text = re.sub(
            r" (?=[.,;:!?%)\]]|n't\b|'(?:s|re|ve|ll|d|m)\b|-\w)|(?<=[(\[$]) ", "", example.text
        )
        example.text = re.sub(r'" ([^"]*?) ?"', r'"\1"', text)
    return found


def as_table(found: Examples, *labels: str) -> pd.DataFrame:
    rows = [(example.text, *example.values) for example in found.examples]
    return pd.DataFrame(rows, columns=["text", *labels])


def model_labelled(name: str) -> pd.DataFrame:
    """The "sentences" or "passages" of open prose, with the levels that a model gave them."""
    return pd.read_json(data("levels", f"{name}.jsonl.gz"), lines=True)


def model_written(name: str) -> pd.DataFrame:
    """A table of recipes/labels, such as "grammar"."""
    path = Path(__file__).with_name("labels") / f"{name}.tsv"
    table = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
    return table.replace(r"\\n", "\n", regex=True)


def graded(name: str) -> pd.DataFrame:
    """What people rated, which no model is trained on: "readme", "clear" or "elg"."""
    table = pd.read_json(data("graded", f"{name}.jsonl.gz"), lines=True)
    if name == "elg":
        table["level"] = table["level"].map(CEFR_LETTERS.index) + 1
    return table


def meco_sentences() -> pd.DataFrame:
    """MECO's English sentences, with the sums of their words' mean gaze measures."""
    words = pd.read_csv(data("reading-times", "meco_en.csv"), keep_default_na=False)
    sentences = words.sort_values(["trialid", "ianum"]).groupby(["trialid", "sentnum"])
    return sentences.agg(
        text=("ia", " ".join),
        fxc=("nfix", "sum"),
        fpd_ms=("firstrun_dur", "sum"),
        tfd_ms=("dur", "sum"),
    ).reset_index()
