"""Runs the rules on each step of a request, and writes their findings document by document."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1 import regression_pb2 as pb
from arduo_services.regression.advice.explanations import explained_terms
from arduo_services.regression.advice.parsed_text import ParsedText
from arduo_services.regression.advice.rule import Finding, Rule
from arduo_services.regression.advice.rules import OF_WORDING, RULES, abbreviation, hard_word
from arduo_services.regression.inputs.units import EndUnit, SentenceUnit, Unit
from arduo_services.regression.scoring.domain import looks_foreign

_OF_TERMS = (hard_word.RULE.name, abbreviation.RULE.name)
"""Their findings depend on the rest of the document, so a sentence's `reasons` leaves them out."""


def rule_messages() -> list[pb.Rule]:
    return [pb.Rule(name=rule.name, summary=rule.summary) for rule in RULES]


def chosen_rules(ignored: Collection[str], with_terms: bool) -> list[Rule]:
    names = [rule.name for rule in RULES]
    for name in ignored:
        if name not in names:
            cause = f"there is no rule {quoted(name)}; the rules are {', '.join(names)}"
            raise ArduoError(Reason.BAD_REQUEST, cause)
    rules = [rule for rule in RULES if rule.name not in ignored]
    return rules if with_terms else [rule for rule in rules if rule.name not in _OF_TERMS]


class Findings:
    """Those of one batch, whose texts are sentences. One that does not look English has none."""

    def __init__(self, text: ParsedText, rules: Sequence[Rule]) -> None:
        self.text = text
        self.by_sentence: dict[int, list[tuple[str, Finding]]] = {}
        """Each with the name of its rule, in the order of the text."""
        is_foreign = text.batch.once(looks_foreign)
        reworded: set[int] = set()
        for rule in rules:
            for finding in rule.find(text):
                if rule in OF_WORDING:
                    words = range(finding.first, finding.last + 1)
                    if not reworded.isdisjoint(words):
                        continue
                    if finding.suggestions or len(words) <= 4:
                        reworded.update(words)
                sentence = text.sentences[finding.first]
                if not is_foreign[sentence]:
                    self.by_sentence.setdefault(sentence, []).append((rule.name, finding))
        for found in self.by_sentence.values():
            found.sort(key=lambda named: (named[1].first, -named[1].last))

    def reasons(self, sentence: int) -> list[str]:
        found = self.by_sentence.get(sentence, ())
        return list(dict.fromkeys(own.reason for name, own in found if name not in _OF_TERMS))


@dataclass
class _Document:
    explained: set[str] = field(default_factory=set)
    asked_to_explain: set[str] = field(default_factory=set)
    abbreviations: dict[str, pb.Finding] = field(default_factory=dict)
    """The first use of each. They wait for the end, since an explanation may yet come."""


class FindingWriter:
    """It must be given each step, in order."""

    def __init__(self) -> None:
        self._document = _Document()

    def rows(
        self, units: Sequence[Unit], read: Sequence[SentenceUnit], findings: Findings | None
    ) -> Iterator[pb.Finding]:
        """`read` has the sentences that `findings` is about."""
        numbers = {id(unit): number for number, unit in enumerate(read)}
        explained: dict[int, list[str]] = {}
        for sentence, term in explained_terms(findings.text) if findings else ():
            explained.setdefault(sentence, []).append(term)
        for unit in units:
            document = self._document
            if isinstance(unit, EndUnit):
                waiting = document.abbreviations.items()
                yield from (row for term, row in waiting if term not in document.explained)
                self._document = _Document()
            elif findings and isinstance(unit, SentenceUnit) and id(unit) in numbers:
                document.explained.update(explained.get(numbers[id(unit)], ()))
                yield from self._of_sentence(unit, findings, numbers[id(unit)])

    def _of_sentence(
        self, unit: SentenceUnit, findings: Findings, sentence: int
    ) -> Iterator[pb.Finding]:
        document = self._document
        for rule, finding in findings.by_sentence.get(sentence, ()):
            term = finding.term
            if term in document.explained:
                continue
            if term and not finding.suggestions:  # one explanation would do for all its uses
                if term in document.asked_to_explain:
                    continue
                document.asked_to_explain.add(term)
            row = _row(unit, findings.text, rule, finding)
            if rule == abbreviation.RULE.name:
                document.abbreviations[term] = row
            else:
                yield row


def _row(unit: SentenceUnit, text: ParsedText, rule: str, finding: Finding) -> pb.Finding:
    row = pb.Finding(
        input=unit.input,
        sentence_index=unit.sentence_index,
        text=text.written(finding.first, finding.last),
        rule=rule,
        message=finding.message,
        suggestions=finding.suggestions,
        weight=round(finding.weight, 2),
    )
    row.span.start, row.span.end = unit.outward(text.span(finding.first, finding.last))
    return row
