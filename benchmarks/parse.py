"""Raw text to trees, beside stand-ins for Stanza and, given a Python that has it, spaCy's small model."""

import argparse
import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import stanza

import arduo
from arduo.readers.files import read_text
from benchmarks.common import BUILD, CORES, Job, print_table, rates
from benchmarks.score import article
from recipes.data import data

_SPACY = """
import json, sys, spacy
nlp = spacy.load("en_core_web_sm", exclude=["ner"])
for line in sys.stdin:
    print(sum(len(list(doc.sents)) for doc in nlp.pipe(json.loads(line), batch_size=32)), flush=True)
"""


def stand_in(size: str) -> Job:
    """Stanza itself, with no Arduo around it, on networks of its default sizes."""
    if not (folder := BUILD.resolve() / f"stanza-{size}").exists():
        BUILD.mkdir(parents=True, exist_ok=True)
        trees = read_text(data("ud", "en_ewt-ud-train.conllu.gz")).split("\n\n")
        (gold := BUILD / "some.conllu").write_text("\n\n".join(trees[:150]) + "\n\n")
        subprocess.run(
            [sys.executable, "-m", "benchmarks.stanza_models", gold, "en", folder, size], check=True
        )
    files = {"pretrain": "vectors"} | {
        f"{way}_charlm": way for way in ("forward", "backward") if size == "full"
    }
    paths = {
        f"{p}_{k}_path": str(folder / "en" / f"{v}.pt")
        for p in ("pos", "depparse")
        for k, v in files.items()
    }
    pipeline = stanza.Pipeline(
        "en",
        str(folder),
        processors="tokenize,mwt,pos,lemma,depparse",
        download_method=None,
        allow_unknown_language=True,
        logging_level="ERROR",
        **paths,
    )
    return lambda texts: pipeline(article(texts))


def spacy_job(python: Path) -> Job:
    """One warm process for each core, each with a share of the paragraphs."""
    pipes = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "text": True,
        "env": {"OMP_NUM_THREADS": "1"},
    }
    workers = [subprocess.Popen([python, "-c", _SPACY], **pipes) for _ in range(CORES)]

    def run(texts: Sequence[str]) -> int:
        paragraphs = article(texts).split("\n\n")
        for number, worker in enumerate(workers):
            print(json.dumps(paragraphs[number::CORES]), file=worker.stdin, flush=True)
        return sum(int(worker.stdout.readline()) for worker in workers)

    return run


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--spacy", type=Path, help="a Python with spaCy and en_core_web_sm")
    options.add_argument("--parser", nargs="*", default=[], help="more parsers' folders")
    args = options.parse_args()
    jobs: dict[str, tuple[Job, int]] = {}
    for parser in ("bundled", *args.parser):
        jobs[f"Arduo, {parser}"] = (
            lambda texts, p=parser: arduo.parse(article(texts), parser=p),
            2500,
        )
    if args.spacy:
        jobs["spaCy en_core_web_sm without NER"] = (spacy_job(args.spacy), 2500)
    jobs["Stanza stand-in with character language models"] = (stand_in("full"), 100)
    jobs["Stanza stand-in without them"] = (stand_in("fast"), 300)
    found = rates(jobs)
    ours = found["Arduo, bundled"]
    print_table(
        [f"{CORES} core(s)", "sentences a second", "Arduo's lead"],
        [[name, f"{rate:.1f}", f"{ours / rate:.2f}"] for name, rate in found.items()],
    )


if __name__ == "__main__":
    main()
