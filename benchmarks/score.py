"""Raw text to all word and sentence scores, through each interface, beside the reference pass."""

from collections.abc import Sequence
from contextlib import ExitStack

import arduo
from benchmarks.common import (
    BUILD,
    CORES,
    fused_bert,
    latency,
    onnx_encoder,
    print_table,
    rates,
    sentences,
)
from benchmarks.processes import peak_megabytes, served

REFERENCE = "reference pass: BERT base, fp32, onnxruntime"


def article(texts: Sequence[str]) -> str:
    """One document with paragraphs of five sentences, so that Arduo must find the sentences too."""
    return "\n\n".join(" ".join(texts[start : start + 5]) for start in range(0, len(texts), 5))


def main() -> None:
    reference = onnx_encoder(fused_bert())
    peaks = []

    def command(texts: Sequence[str]) -> None:
        (path := BUILD / "article.txt").write_text(article(texts))
        peaks.append(
            peak_megabytes("score", path, "--level", "document", "-o", BUILD / "scores.tsv")
        )

    def through(client: arduo.Client, level: str = "document"):
        return lambda texts: client.score(article(texts), level)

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
            "gRPC, one server, all scores": through(arduo.connect(whole)),
            "gRPC, three processes, all scores": through(arduo.connect(apart)),
            "command line with its start-up, all scores": command,
        }
        found = rates(
            {REFERENCE: (reference, 400)} | {name: (job, 2500) for name, job in jobs.items()}
        )
        delays = {
            name: latency(job, 5 if job is command else 60)
            for name, job in ({REFERENCE: reference} | jobs).items()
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
