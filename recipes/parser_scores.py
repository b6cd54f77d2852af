"""Parses treebanks from their raw text, and scores the result with the official UD scorer."""

import argparse
import io
import tempfile
from pathlib import Path

from udtools import udeval

from arduo.cli.main import main as arduo
from arduo.readers.files import read_text
from arduo_services.syntax.parser_training.treebank import paragraphs, text_of
from recipes.data import treebank

MEASURES = ("Tokens", "Sentences", "Words", "UPOS", "XPOS", "UFeats", "AllTags", "Lemmas")
MEASURES += ("UAS", "LAS", "CLAS", "MLAS", "BLEX")


def raw_text(gold: Path, blank_lines: bool = True) -> str:
    """With a blank line between paragraphs, or else between documents only."""
    documents = [document.sentences for document in treebank(gold)]
    return "\n\n".join(map(text_of, paragraphs(documents) if blank_lines else documents))


def official_scores(
    gold: Path, parser: str = "bundled", blank_lines: bool = True
) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        text, parsed = Path(scratch, "raw.txt"), Path(scratch, "parsed.conllu")
        text.write_text(raw_text(gold, blank_lines), "utf-8")
        if arduo(["parse", str(text), "--parser", parser, "-o", str(parsed)]):
            raise SystemExit(1)
        trees = [udeval.load_conllu(io.StringIO(read_text(p)), str(p), {}) for p in (gold, parsed)]
    scores = udeval.evaluate(*trees)
    return {measure: round(100 * scores[measure].f1, 2) for measure in MEASURES}


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("treebanks", nargs="+", type=Path)
    options.add_argument("--parser", default="bundled")
    options.add_argument("--no-paragraphs", action="store_true", help="hide the paragraph breaks")
    args = options.parse_args()
    scores = [official_scores(path, args.parser, not args.no_paragraphs) for path in args.treebanks]
    print("| F1 |", " | ".join(path.name for path in args.treebanks), "|")
    for measure in MEASURES:
        print(f"| {measure} |", " | ".join(f"{found[measure]:.2f}" for found in scores), "|")


if __name__ == "__main__":
    main()
