"""Every level of each item's scores together, with its findings, for a report."""

from collections.abc import Callable
from dataclasses import dataclass, field

from arduo.jobs.score import header_of, score_input, score_request, scored
from arduo.jobs.settings import requests_of
from arduo.options import ScoreOptions, TextOptions
from arduo.readers.items import Inputs, Item
from arduo.wiring import Services
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT


@dataclass
class Document:
    item: Item
    totals: pb.DocumentScore = field(default_factory=pb.DocumentScore)
    sentences: list[pb.SentenceScore] = field(default_factory=list)
    words: list[pb.WordScore] = field(default_factory=list)
    findings: list[pb.Finding] = field(default_factory=list)


@dataclass
class Review:
    header: pb.ScoreHeader
    documents: list[Document]
    inputs: Inputs


def review(
    services: Services,
    inputs: Inputs,
    text: TextOptions,
    options: ScoreOptions,
    advance: Callable[[int], object] = lambda _: None,
) -> Review:
    inputs.check_kept()
    request = score_request(options, text, inputs)
    request.levels.append(LEVEL_DOCUMENT)
    header = header_of(services, request)
    request.levels.extend(label.level for label in header.labels)
    request.findings = True
    documents, done = [], 0
    for items in requests_of(inputs.items):
        own = list(map(Document, items))
        documents += own
        for response in scored(services, request, map(score_input, items), inputs.notes):
            for word in response.words:
                own[word.input].words.append(word)
            for sentence in response.sentences:
                own[sentence.input].sentences.append(sentence)
            for finding in response.findings:
                own[finding.input].findings.append(finding)
            for totals in response.documents:
                own[totals.input].totals = totals
                done += items[totals.input].size
            advance(done + response.finished_offset)
    return Review(header, documents, inputs)
