"""Trains a parser on any UD treebank, from any BERT-like encoder, for use as `--parser FOLDER`."""

import argparse
import json
import logging
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from arduo.cli.main import main as arduo
from arduo_services.runtime.models import StoredModel
from arduo_services.syntax.parser_training.recipe import Corpus, Plan, train_parser
from arduo_services.syntax.parser_training.treebank import Paragraph, paragraphs
from recipes.data import CREDITS, treebank
from recipes.parser_scores import official_scores


def read(path: Path) -> list[Paragraph]:
    return paragraphs(document.sentences for document in treebank(path))


def taught(sentences: Path, teacher: Path | str) -> list[Paragraph]:
    """A teacher's trees for a table of sentences."""
    with tempfile.TemporaryDirectory() as scratch:
        trees = Path(scratch, "trees.conllu")
        if arduo(
            ["parse", str(sentences), "--no-split", "--parser", str(teacher), "-o", str(trees)]
        ):
            raise SystemExit(1)
        return read(trees)


def train(corpus: Corpus, plan: Plan, output: Path, about: Mapping[str, Any]) -> StoredModel:
    """Checkpoints go beside `output`, and a second run resumes from them."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("arduo_services").setLevel(logging.INFO)
    return train_parser(corpus, plan, output.with_name(f"{output.name}.work"), output, about)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--train", type=Path, required=True, help="CoNLL-U")
    options.add_argument("--dev", type=Path, required=True, help="chooses epochs and thresholds")
    options.add_argument("-o", "--output", type=Path, required=True, help="a new folder")
    options.add_argument("--lang", default="en")
    options.add_argument(
        "--encoder", default=CREDITS["minilm"]["name"], help="a hub name or folder"
    )
    options.add_argument("--layers", type=int, help="keep only the encoder's first layers")
    options.add_argument("--epochs", type=int, default=26)
    options.add_argument("--rate", type=float, help="default 3e-4; for a base-sized encoder, 1e-4")
    options.add_argument(
        "--recurrent", action="store_true", help="train quick BiLSTMs, best with --unlabelled"
    )
    options.add_argument(
        "--unlabelled", type=Path, help="a table of sentences for --teacher to parse"
    )
    options.add_argument("--teacher", default="bundled", help="as for --parser")
    args = options.parse_args()
    if args.output.exists():
        options.error(f"{args.output} exists")

    extra = taught(args.unlabelled, args.teacher) if args.unlabelled else []
    rate = args.rate or (3e-3 if args.recurrent else 3e-4)
    plan = Plan(args.lang, args.encoder, args.layers, args.epochs, rate, args.recurrent)
    about = {"description": f"Trained on {args.train.name}, from {args.encoder}"}
    train(Corpus(read(args.train), read(args.dev), extra), plan, args.output, about)
    print("dev:", json.dumps(official_scores(args.dev, parser=str(args.output))))


if __name__ == "__main__":
    main()
