"""Rebuilds the bundled parser: a teacher of six layers, then a student of three.

The teacher stays in build/english-teacher, where `--parser` can use it.
"""

import argparse
import re
import shutil
from pathlib import Path

from arduo_services.syntax.loading import BUNDLED_PARSER
from arduo_services.syntax.parser_training.recipe import Corpus, Plan
from recipes.bundle import bundle
from recipes.data import CREDITS, complex_examples, data
from recipes.parser import read, taught, train
from recipes.parser_scores import official_scores
from recipes.wordnet import FOLDER, irregular_lemmas

TEACHER, STUDENT = Path("build", "english-teacher"), Path("build", "english-student")


def unlabelled() -> Path:
    """The Bible, Europarl, biomedical papers and Wikipedia: the edited prose that EWT lacks."""
    sentences = sorted({example.text for example in complex_examples("single_train").examples})
    for line in data("cefr-sp", "wikiauto_train.tsv").read_text("utf-8").splitlines():
        tokenised = line.partition("\t")[0]
        sentences.append(re.sub(r" ([.,;:!?)]|'s)", r"\1", tokenised).replace("( ", "("))
    (path := Path("build", "unlabelled.tsv")).write_text("\n".join(["text", *sentences]), "utf-8")
    return path


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--wordnet", type=Path, default=FOLDER, help="WordNet 3.0's database")
    irregular = irregular_lemmas(options.parse_args().wordnet)
    splits = {name: data("ud", f"en_ewt-ud-{name}.conllu.gz") for name in ("train", "dev", "test")}
    corpus = Corpus(read(splits["train"]), read(splits["dev"]), (), irregular)
    encoder = CREDITS["minilm"]["name"]

    if not TEACHER.exists():
        train(corpus, Plan("en", encoder, 6, 26, 3e-4), TEACHER, {})
    shutil.rmtree(STUDENT, ignore_errors=True)
    corpus = corpus._replace(taught=taught(unlabelled(), TEACHER))
    model = train(corpus, Plan("en", encoder, 3, 7, 5e-4), STUDENT, {})
    print("dev:", official_scores(splits["dev"], str(STUDENT)))

    about = {
        "description": "English raw text to Universal Dependencies trees",
        "data": [CREDITS[name] for name in ("ewt", "minilm", "wordnet")]
        + [
            CREDITS[name] | {"use": "text only, with model-labelled trees"}
            for name in ("complex", "cefr-sp")
        ],
        "metrics": {
            "method": "F1 on EWT test, from raw text, by the official scorer",
            **official_scores(splits["test"], str(STUDENT)),
        },
    }
    files = {name: model.file(name) for name in model.manifest["files"]}
    bundle(BUNDLED_PARSER, "parser", model.settings, files, about)


if __name__ == "__main__":
    main()
