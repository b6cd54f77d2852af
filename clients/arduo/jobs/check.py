"""The findings and the verdict of each document."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from arduo.jobs.results import Columns, Results, Row, Step, described, optional, row_of
from arduo.jobs.score import score_input
from arduo.jobs.settings import requests_of, splitting
from arduo.options import TextOptions
from arduo.readers.items import Inputs, Item
from arduo.readers.project import Project
from arduo.readers.prose import LineMap
from arduo.readers.suppression import Suppression
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import Reason
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import ItemError

_WORDLESS = (Reason.NO_WORDS.name, Reason.EMPTY_TEXT.name)


class Place(NamedTuple):
    """Where a character is, counted from 1. A PDF has only pages, and a Word file paragraphs."""

    line: int | None = None
    column: int | None = None
    page: int | None = None
    paragraph: int | None = None


class PlacedFinding(NamedTuple):
    finding: pb.Finding
    first: Place
    last: Place
    """Of its first character, and of its last."""


@dataclass
class CheckedDocument:
    item: Item
    totals: pb.DocumentScore
    findings: list[PlacedFinding]
    """In the order of the text, without those that the document suppresses."""

    @property
    def error(self) -> str | None:
        """Why it could not be checked. To have no words is no error."""
        if self.item.error:
            return described(self.item.error)
        if self.totals.HasField("error") and not is_wordless(self.item, self.totals.error):
            return described(self.totals.error)
        return None


@dataclass
class Check:
    inputs: Inputs
    rules: dict[str, str]
    """Each rule's summary, by its name."""
    reader: str = ""
    documents: list[CheckedDocument] = field(default_factory=list)

    def results(self) -> Results:
        """A row for each finding, and one for each document that failed."""
        places = ["line", "column", "page"] if "page" in self.inputs.places else ["line", "column"]
        own: Columns = dict.fromkeys([*places, "start", "end"], int)
        own |= {"rule": str, "text": str, "message": str, "suggestions": list, "weight": float}

        def rows(document: CheckedDocument) -> Iterator[Row]:
            for finding, first, _ in document.findings:
                cells = [getattr(first, name) for name in places]
                cells += finding.span.start, finding.span.end, finding.rule, finding.text
                cells += finding.message, list(finding.suggestions), finding.weight
                yield row_of(self.inputs, document.item, cells, None)
            if document.error:
                error = optional(document.totals, "error")
                yield row_of(self.inputs, document.item, [None] * len(own), error)

        return Results(self.inputs, own, (Step(list(rows(each)), 0) for each in self.documents))


def check(
    services: Services,
    inputs: Inputs,
    text: TextOptions,
    project: Project,
    advance: Callable[[int], object] = lambda _: None,
) -> Check:
    inputs.check_kept()
    template = pb.CheckRequest(
        reader=project.reader,
        known_words=project.known_words,
        ignored_rules=project.ignored_rules,
        splitting=splitting(text, inputs),
        language=text.lang or "",
    )
    result = Check(inputs, rules_of(services))
    result.reader = next(iter(list(services.regression.check(template, Call())))).header.reader
    done = 0
    for items in requests_of(inputs.items):
        suppressions = [suppression_of(item, result.rules, inputs.notes) for item in items]
        request = pb.CheckRequest(inputs=map(unsuppressed_input, items, suppressions))
        request.MergeFrom(template)
        found: list[list[pb.Finding]] = [[] for _ in items]
        for response in services.regression.check(request, Call()):
            for finding in response.findings:
                suppression = suppressions[finding.input]
                if not (suppression and suppression.hides(finding.rule, finding.span.start)):
                    found[finding.input].append(finding)
            for totals in response.documents:
                item = items[totals.input]
                findings = _placed(item, found[totals.input])
                result.documents.append(CheckedDocument(item, totals, findings))
                done += item.size
            advance(done + response.finished_offset)
    return result


def rules_of(services: Services) -> dict[str, str]:
    info = services.regression.info(pb.RegressionServiceInfoRequest(), Call())
    return {rule.name: rule.summary for rule in info.rules}


def suppression_of(item: Item, rules: dict[str, str], notes: list[str]) -> Suppression | None:
    if item.prose is None or not item.prose.directives:
        return None
    suppression = Suppression(item.prose, rules)
    notes += (f"{item.id}:{problem}" for problem in suppression.problems)
    return suppression


def unsuppressed_input(item: Item, suppression: Suppression | None) -> pb.ScoreInput:
    if suppression is None:
        return score_input(item)
    prose = suppression.remaining_prose()
    return score_input(replace(item, text=prose.text, prose=prose))


def is_wordless(item: Item, error: ItemError) -> bool:
    """Whether it was read, and has no prose."""
    return item.error is None and error.reason in _WORDLESS


def places_of(item: Item, offsets: Sequence[int]) -> list[Place]:
    """For a cell or a string, lines and columns count within it."""
    if not offsets or item.sentences:
        return [Place()] * len(offsets)
    found = item.locate(offsets)
    if not found and item.prose:
        starts = [block.start for block in item.prose.blocks]
        return [Place(paragraph=bisect_right(starts, offset)) for offset in offsets]
    if not found:
        found = {name: at.tolist() for name, at in LineMap.of(item.text).locate(offsets).items()}
    return [Place(**dict(zip(found, at, strict=True))) for at in zip(*found.values(), strict=True)]


def _placed(item: Item, findings: list[pb.Finding]) -> list[PlacedFinding]:
    findings = sorted(findings, key=lambda finding: (finding.span.start, -finding.span.end))
    firsts = places_of(item, [finding.span.start for finding in findings])
    lasts = places_of(item, [finding.span.end - 1 for finding in findings])
    return list(map(PlacedFinding, findings, firsts, lasts))
