"""Trains a parser on any UD treebank, from any BERT-like encoder, for use as `--parser FOLDER`.

With --bundle, rebuilds the bundled English parser.
"""

import argparse
import json
import logging
import shutil
from pathlib import Path

from arduo_services.syntax.loading import BUNDLED_PARSER
from arduo_services.syntax.train.recipe import Plan, train_parser
from arduo_services.syntax.train.treebank import paragraphs
from recipes.bundle import bundle
from recipes.data import CREDITS, data, treebank
from recipes.parser_scores import official_scores


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--train", type=Path, help="CoNLL-U")
    options.add_argument("--dev", type=Path, help="CoNLL-U; chooses the epoch and the thresholds")
    options.add_argument("--lang", default="en")
    options.add_argument(
        "--encoder", default=CREDITS["minilm"]["name"], help="a hub name or folder"
    )
    options.add_argument("--layers", type=int, help="keep only the encoder's first layers")
    options.add_argument("--epochs", type=int, default=26)
    options.add_argument("--rate", type=float, default=3e-4, help="for a base-sized encoder, 5e-5")
    options.add_argument("--work", type=Path, help="for checkpoints (default: OUTPUT.work)")
    options.add_argument("-o", "--output", type=Path, help="a new folder")
    options.add_argument("--bundle", action="store_true")
    args = options.parse_args()
    if args.bundle:
        args.train, args.dev = (data("ud", f"en_ewt-ud-{s}.conllu.gz") for s in ("train", "dev"))
        args.output, args.work = Path("build", BUNDLED_PARSER), args.work or Path("build", "parser")
        shutil.rmtree(args.output, ignore_errors=True)
        about = {
            "description": "English raw text to Universal Dependencies trees",
            "data": [CREDITS["ewt"], CREDITS["minilm"]],
        }
    elif not (args.train and args.dev and args.output):
        options.error("give --train, --dev and --output, or --bundle")
    elif args.output.exists():
        options.error(f"{args.output} exists")
    else:
        about = {"description": f"Trained on {args.train.name}, from {args.encoder}"}

    logging.basicConfig(format="%(message)s")
    logging.getLogger("arduo_services").setLevel(logging.INFO)
    train, dev = (
        paragraphs(d.sentences for d in treebank(path)) for path in (args.train, args.dev)
    )
    plan = Plan(args.lang, args.encoder, args.layers, args.epochs, args.rate)
    work = args.work or args.output.with_name(args.output.name + ".work")
    model = train_parser(train, dev, plan, work, args.output, about)

    if args.bundle:
        test = official_scores(data("ud", "en_ewt-ud-test.conllu.gz"), parser=str(args.output))
        metrics = {"method": "F1 on EWT test, from raw text, by the official scorer", **test}
        files = {name: model.file(name) for name in model.manifest["files"]}
        bundle(BUNDLED_PARSER, "parser", model.settings, files, about | {"metrics": metrics})
    print("dev:", json.dumps(official_scores(args.dev, parser=str(args.output))))


if __name__ == "__main__":
    main()
