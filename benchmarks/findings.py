"""The figures of docs/findings.md. It needs `ARDUO_DATA`.

`sample` prints findings to judge, `suggestions` scores them on BenchLS, and `speed` compares the
CPU time of checking with that of scoring. Each uses the part of its data that was not tuned on.
"""

import argparse
import gzip
import json
import lzma
import random
import sys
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
_TUNED_CHARACTERS = (1_150_000, 500_000)
_SHORT_DOCUMENT = 20_000
_CONTEXT = 60


def prose(tuning: bool, characters: int = _CHARACTERS_A_SOURCE) -> list[str]:
    """Whole documents, up to so many characters from each source.

    The rules were tuned on the first short documents of each source, in two halves by checksum.
    """
    with lzma.open(data("prose", "open-prose.jsonl.xz"), "rt", encoding="utf-8") as lines:
        documents = list(map(json.loads, lines))
    random.Random(0).shuffle(documents)
    texts = []
    taken, passed = Counter[str](), Counter[tuple[str, int]]()
    for document in documents:
        text, source = document["text"], document["source"]
        half = zlib.crc32(document["id"].encode()) % 2
        is_tuning = len(text) <= _SHORT_DOCUMENT and passed[source, half] < _TUNED_CHARACTERS[half]
        if is_tuning:
            passed[source, half] += len(text)
        if is_tuning == tuning and taken[source] < characters:
            taken[source] += len(text)
            texts.append(text)
    return texts


def reserve() -> list[str]:
    """The documents beyond those of `prose`, for a rule that was tightened after a sample."""
    sampled = set(prose(tuning=False))
    return [text for text in prose(tuning=False, characters=sys.maxsize) if text not in sampled]


def sample(service: RegressionService, texts: list[str], seed: int) -> None:
    request = pb.CheckRequest(inputs=[pb.ScoreInput(text=text) for text in texts])
    by_rule = defaultdict(list)
    for response in service.check(request, Call()):
        for finding in response.findings:
            by_rule[finding.rule].append(finding)
    words = sum(len(text.split()) for text in texts)
    for rule, findings in sorted(by_rule.items()):
        print(f"## {rule}: {len(findings)} in {words:,} words")
        for finding in random.Random(seed).sample(findings, min(SAMPLE, len(findings))):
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["sample", "suggestions", "speed"])
    parser.add_argument("--tuning", action="store_true", help="use the other part")
    parser.add_argument("--reserve", action="store_true", help="sample from further documents")
    parser.add_argument("--seed", type=int, default=0, help="which findings `sample` draws")
    arguments = parser.parse_args()
    service = Services(Setup()).regression
    if arguments.part == "sample":
        texts = reserve() if arguments.reserve else prose(arguments.tuning)
        sample(service, texts, arguments.seed)
    elif arguments.part == "suggestions":
        suggestions(service, arguments.tuning)
    else:
        speed(service, arguments.tuning)


if __name__ == "__main__":
    main()
