"""Where the public corpora are, who made them, and how their files are read."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from arduo.options import ReadOptions
from arduo.readers.conllu import TreeDocument, read_conllu
from arduo.readers.examples import Examples, LabelOptions, read_examples
from arduo.readers.files import read_lines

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
    "roberta": {"name": "FacebookAI/roberta-large", "credit": "Liu et al. 2019", "terms": "MIT"},
    "subwords": {
        "name": "The subword lists of BERT and ALBERT",
        "credit": "Devlin et al. 2019; Lan et al. 2020",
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


def perceived_examples() -> Examples:
    options = LabelOptions(raters=["judgement*"], agreement=10)
    return read_examples([data("perceived", "complexity_ds_en.csv")], ReadOptions(), options)


def gaze_examples() -> Examples:
    reading = ReadOptions(word_column="word", sentence_by=["sentence_id"])
    options = LabelOptions(["FXC", "FPD", "TFD"], level="sentence")
    return read_examples([data("geco", "word_means.csv.gz")], reading, options)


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
