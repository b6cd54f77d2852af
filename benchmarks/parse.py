"""Raw text to trees, beside stand-ins for Stanza and, given a Python that has it, spaCy's small model."""

import argparse
from pathlib import Path

import arduo
from benchmarks.common import CORES, Job, print_table, rates
from benchmarks.corpus import article
from benchmarks.peers import spacy_job, stand_in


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
