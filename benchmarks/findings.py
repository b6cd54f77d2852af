"""The figures of docs/findings.md. It needs `ARDUO_DATA`.

`sample` prints findings to judge, `suggestions` scores them on BenchLS, and `speed` compares the
CPU time of checking with that of scoring. Each uses the part of its data that was not tuned on.
"""

import argparse
import gzip
import json
import lzma
import random
import time
import zlib
from collections import Counter, defaultdict

from arduo.options import Setup
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.interfaces import RegressionService
from arduo_api.v1 import regression_pb2 as pb
from recipes.data import data

SAMPLE = 50
_CHARACTERS_A_SOURCE = 1_000_000
_TUNING_CHARACTERS = 110_000
_LONGEST_DOCUMENT = 20_000
_CONTEXT = 60


def prose(tuning: bool, characters: int = _CHARACTERS_A_SOURCE) -> list[str]:
    """Whole documents, up to so many characters from each source.

    The rules were tuned on those whose id has an odd checksum, and on the first of the others.
    """
    with lzma.open(data("prose", "open-prose.jsonl.xz"), "rt", encoding="utf-8") as lines:
        documents = list(map(json.loads, lines))
    random.Random(0).shuffle(documents)
    texts = []
    taken, passed = Counter[str](), Counter[str]()
    for document in documents:
        text, source = document["text"], document["source"]
        if len(text) > _LONGEST_DOCUMENT:
            continue
        is_tuning = zlib.crc32(document["id"].encode()) % 2 == 1
        if not is_tuning and passed[source] < _TUNING_CHARACTERS:
            passed[source] += len(text)
            is_tuning = True
        if is_tuning == tuning and taken[source] < characters:
            taken[source] += len(text)
            texts.append(text)
    return texts


def sample(service: RegressionService, tuning: bool) -> None:
    texts = prose(tuning)
    request = pb.CheckRequest(inputs=[pb.ScoreInput(text=text) for text in texts])
    by_rule = defaultdict(list)
    for response in service.check(request, Call()):
        for finding in response.findings:
            by_rule[finding.rule].append(finding)
    words = sum(len(text.split()) for text in texts)
    for rule, findings in sorted(by_rule.items()):
        print(f"## {rule}: {len(findings)} in {words:,} words")
        for finding in random.Random(0).sample(findings, min(SAMPLE, len(findings))):
            print(described(finding, texts[finding.input]))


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


def speed(service: RegressionService, tuning: bool) -> None:
    inputs = [pb.ScoreInput(text=text) for text in prose(tuning, 20_000)]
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
    parts = {part.__name__: part for part in (sample, suggestions, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--tuning", action="store_true", help="use the other part")
    arguments = parser.parse_args()
    parts[arguments.part](Services(Setup()).regression, arguments.tuning)


if __name__ == "__main__":
    main()
