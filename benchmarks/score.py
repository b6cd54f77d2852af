"""Raw text to all word and sentence scores, through each interface, beside peers."""

import argparse
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import arduo
from benchmarks.common import (
    BUILD,
    CORES,
    fused_bert,
    latency,
    onnx_encoder,
    print_table,
    rates,
)
from benchmarks.corpus import article, sentences
from benchmarks.peers import spacy_job, studies_pipeline
from benchmarks.processes import peak_megabytes, served

REFERENCE = "reference pass: BERT base, fp32, onnxruntime"
STUDIES = "the studies' pipeline: Stanza's stand-in, BERT, SVR"


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument(
        "--spacy", type=Path, help="a Python with en_core_web_sm and TextDescriptives"
    )
    peers = {REFERENCE: (onnx_encoder(fused_bert()), 300), STUDIES: (studies_pipeline(), 30)}
    if python := options.parse_args().spacy:
        components = "descriptive_stats", "readability", "dependency_distance"
        peers["spaCy's small model with TextDescriptives"] = spacy_job(python, *components), 2500
    peaks = []

    def command(texts: Sequence[str]) -> None:
        (path := BUILD / "article.txt").write_text(article(texts))
        peaks.append(
            peak_megabytes("score", path, "--level", "document", "-o", BUILD / "scores.tsv")
        )

    def through(client: arduo.Client, level: str = "document", **options):
        return lambda texts: client.score(article(texts), level, **options)

    with ExitStack() as stack:
        syntax, embedding, whole = (
            stack.enter_context(served(n)) for n in ("syntax", "embedding", "all")
        )
        apart = stack.enter_context(
            served("regression", "--syntax", syntax, "--embedding", embedding)
        )
        embedded = arduo.Client()
        jobs = {
            "Python, all scores": through(embedded),
            "Python, a row for each word": through(embedded, "word"),
            "Python, a row for each sentence": through(embedded, "sentence"),
            "Python, word scores alone": through(embedded, model="complexity"),
            "Python, the profile alone": lambda texts: embedded.profile(article(texts)),
            "gRPC, one server, all scores": through(arduo.connect(whole)),
            "gRPC, three processes, all scores": through(arduo.connect(apart)),
            "command line with its start-up, all scores": command,
        }
        contenders = peers | {name: (job, 2500) for name, job in jobs.items()}
        found = rates(contenders)
        delays = {
            name: latency(job, 5 if job is command or name == STUDIES else 60)
            for name, (job, _) in contenders.items()
        }

    print(
        f"{CORES} cores; {sum(len(s.split()) for s in sentences(2500)) / 2500:.1f} spaced words a sentence"
    )
    print_table(
        ["", "sentences a second", "times the reference", "one sentence, ms"],
        [
            [name, f"{rate:.0f}", f"{rate / found[REFERENCE]:.1f}", f"{delays[name]:.1f}"]
            for name, rate in found.items()
        ],
    )
    print(f"peak memory of the command line: {max(peaks):.0f} MB")


if __name__ == "__main__":
    main()
