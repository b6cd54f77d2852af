"""The figures of docs/findings.md. It needs `ARDUO_DATA`.

`sample` prints findings to judge, `suggestions` scores them on BenchLS, and `speed` compares the
CPU time of checking with that of scoring.
"""

import argparse
import gzip
import json
import lzma
import random
import re
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from arduo.options import Setup
from arduo.readers.files import File
from arduo.readers.prose import read_document
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.interfaces import RegressionService
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import Span
from recipes.data import data

SAMPLE = 50
_CONTEXT = 100
_TREEBANKS = {
    "gum": ("en_gum-ud-train", "en_gum-ud-dev", "en_gum-ud-test"),
    "partut": ("en_partut-ud-train",),
    "ewt": ("en_ewt-ud-train", "en_ewt-ud-dev", "en_ewt-ud-test"),
}
_GRADED = ("clear", "elg")
_OF_PROSE = ("medquad", "cochrane", "site-policy", "onestop", "openstax", "wikipedia")
_SENTENCES_A_DOCUMENT = 50
"""For a treebank that does not mark its documents."""


def prose(source: str = "") -> list[str]:
    """The open prose, on which the rules were tuned: all of it, or one source."""
    with lzma.open(data("prose", "open-prose.jsonl.xz"), "rt", encoding="utf-8") as lines:
        texts = [row["text"] for row in map(json.loads, lines) if row["source"].startswith(source)]
    random.Random(0).shuffle(texts)
    return texts


def corpus(name: str) -> list[str]:
    if name in _OF_PROSE:
        return prose(name)
    if name in _TREEBANKS:
        return [text for part in _TREEBANKS[name] for text in _treebank_documents(part)]
    with gzip.open(data("graded", f"{name}.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def _treebank_documents(name: str) -> list[str]:
    """Each sentence is a paragraph, since a heading has no full stop to end it."""
    with gzip.open(data("ud", f"{name}.conllu.gz"), "rt", encoding="utf-8") as file:
        parts = file.read().split("# newdoc")
    documents = [re.findall(r"^# text = (.*)", part, re.MULTILINE) for part in parts]
    if len(documents) == 1:
        (sentences,) = documents
        starts = range(0, len(sentences), _SENTENCES_A_DOCUMENT)
        documents = [sentences[start : start + _SENTENCES_A_DOCUMENT] for start in starts]
    return ["\n\n".join(sentences) for sentences in documents if sentences]


def web_pages(folder: Path) -> Iterator[pb.ScoreInput]:
    for path in sorted(folder.rglob("*.html")):
        page = read_document(File.at(path), "html")
        literals = [Span(start=start, end=end) for start, end in page.literals]
        yield pb.ScoreInput(text=page.text, literals=literals)


def documents(sources: list[str], half: int | None) -> list[pb.ScoreInput]:
    """All, or one half by checksum, which leaves the other for a rule that is then changed."""
    inputs: list[pb.ScoreInput] = []
    for source in sources:
        if source in (*_TREEBANKS, *_GRADED, *_OF_PROSE):
            inputs += (pb.ScoreInput(text=text) for text in corpus(source))
        else:
            inputs += web_pages(Path(source))
    return [given for given in inputs if half in (None, zlib.crc32(given.text.encode()) % 2)]


def sample(service: RegressionService, inputs: list[pb.ScoreInput], seed: int) -> None:
    by_rule = defaultdict(list)
    for response in service.check(pb.CheckRequest(inputs=inputs), Call()):
        for finding in response.findings:
            by_rule[finding.rule].append(finding)
            if finding.rule == "hard-word" and finding.suggestions:
                by_rule["suggestions"].append(finding)
    words = sum(len(given.text.split()) for given in inputs)
    for rule, findings in sorted(by_rule.items()):
        print(f"## {rule}: {len(findings)} in {words:,} words")
        for finding in random.Random(seed).sample(findings, min(SAMPLE, len(findings))):
            print(described(finding, inputs[finding.input].text))


def described(finding: pb.Finding, text: str) -> str:
    start, end = finding.span.start, finding.span.end
    place = (
        f"{text[max(0, start - _CONTEXT) : start]}[[{finding.text}]]{text[end : end + _CONTEXT]}"
    )
    return " | ".join([" ".join(place.split()), finding.message, *finding.suggestions])


def benchls(tuning: bool) -> list[tuple[pb.ScoreInput, set[str]]]:
    """Each target in its sentence, with people's answers. The odd lines are for tuning."""
    with gzip.open(data("simpler", "BenchLS.tsv.gz"), "rt", encoding="utf-8") as file:
        lines = file.read().splitlines()
    found = []
    for line in lines[0 if tuning else 1 :: 2]:
        text, target, position, *answers = line.split("\t")
        start = sum(len(word) + 1 for word in text.split(" ")[: int(position)])
        given = pb.ScoreInput(text=text)
        span = given.targets.add().span
        span.start, span.end = start, start + len(target)
        found.append((given, {answer.partition(":")[2].lower() for answer in answers}))
    return found


def suggestions(service: RegressionService, tuning: bool) -> None:
    inputs, answers = zip(*benchls(tuning), strict=True)
    request = pb.ScoreRequest(inputs=inputs, suggestions=True)
    rows = [row for response in service.score(request, Call()) for row in response.words]
    in_other_half = {_target(given) for given, _ in benchls(not tuning)}
    everything = list(zip(rows, answers, strict=True))
    parts = {
        "All targets": everything,
        "Not in the other half": [
            pair for pair in everything if pair[0].word.lower() not in in_other_half
        ],
        "Level B2 or above": [pair for pair in everything if pair[0].word_cefr >= 3.5],
    }
    print("| | Targets | With a suggestion | The first is among people's answers |")
    for name, part in parts.items():
        firsts = [(row.suggestions[0].lower(), own) for row, own in part if row.suggestions]
        right = sum(first in own for first, own in firsts)
        print(f"| {name} | {len(part)} | {len(firsts) / len(part):.1%} | {right / len(part):.1%} |")


def _target(given: pb.ScoreInput) -> str:
    span = given.targets[0].span
    return given.text[span.start : span.end].lower()


def speed(service: RegressionService) -> None:
    inputs = [pb.ScoreInput(text=text) for text in prose()[:200]]
    calls = {
        "score": lambda: service.score(pb.ScoreRequest(inputs=inputs), Call()),
        "score, with reasons": lambda: service.score(
            pb.ScoreRequest(inputs=inputs, explanation=pb.EXPLANATION_WORDS), Call()
        ),
        "check": lambda: service.check(pb.CheckRequest(inputs=inputs), Call()),
    }
    seconds = defaultdict(list)
    for _ in range(3):
        for name, call in calls.items():
            start = time.process_time()
            list(call())
            seconds[name].append(time.process_time() - start)
    for name, own in seconds.items():
        print(f"{name}: {min(own):.2f} s of CPU, {min(own) / min(seconds['score']):.2f} of score's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["sample", "suggestions", "speed"])
    corpora = ", ".join((*_TREEBANKS, *_GRADED, *_OF_PROSE))
    parser.add_argument("sources", nargs="*", help=f"{corpora}, or a folder of HTML")
    parser.add_argument("--half", type=int, choices=[0, 1], help="of the documents")
    parser.add_argument("--seed", type=int, default=0, help="which findings `sample` draws")
    parser.add_argument("--tuning", action="store_true", help="the other half of BenchLS")
    arguments = parser.parse_args()
    service = Services(Setup()).regression
    if arguments.part == "sample":
        sample(service, documents(arguments.sources, arguments.half), arguments.seed)
    elif arguments.part == "suggestions":
        suggestions(service, arguments.tuning)
    else:
        speed(service)


if __name__ == "__main__":
    main()
