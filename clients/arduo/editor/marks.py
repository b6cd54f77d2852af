"""What the page shows of a draft. The services decide all of it: here it is only put in place."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from arduo.editor.draft import Draft
from arduo.jobs.check import is_wordless, rules_of, suppression_of
from arduo.jobs.review import Document
from arduo.readers.items import Item
from arduo.readers.project import Project
from arduo.readers.prose import Prose
from arduo.readers.prose.writer import Span
from arduo.report.annotations import LETTERS
from arduo.report.review import summary_of
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.v1 import common_pb2 as common
from arduo_api.v1 import regression_pb2 as pb

Json = dict[str, Any]

_RULES_OF_WHOLE_TEXTS = ("abbreviation",)
"""One paragraph cannot tell whether another spells an abbreviation out."""
_LONGEST_PHRASE = 8
"""In words. A longer finding is tinted, since an underline would drown it."""


class Marker:
    """Marks one draft for one reader."""

    def __init__(self, services: Services, draft: Draft, project: Project, call: Call) -> None:
        self._services, self._draft, self._project, self._call = services, draft, project, call
        self._notes: list[str] = []
        rules = rules_of(services) if draft.prose.directives else {}
        self._suppression = suppression_of(draft.item, rules, self._notes)
        self._prose = self._suppression.remaining_prose() if self._suppression else draft.prose

    def whole_text(self) -> Json:
        """All the marks, and the verdict that `arduo check` gives."""
        header, (document,) = self._score([(0, len(self._prose.text))], self._project)
        reply: Json = {
            "marks": list(self._marks(document, 0, header.reader)),
            "headings": self._draft.headings(),
            "markup": self._draft.markup(),
            "format": self._draft.kind,
            "summary": None,
        }
        totals = document.totals
        if not is_wordless(document.item, totals.error):
            summary = summary_of(document, header, anchor="")
            reply["summary"] = {
                "verdict": summary.error or totals.verdict,
                "letter": summary.letter,
                "above": totals.above_reader,
                "warnings": summary.warnings + self._notes,
                "figures": [
                    {"name": term.name, "meaning": term.meaning, "value": value}
                    for term, value in summary.figures.items()
                    if summary.letter  # in another language they mean little
                ],
            }
        return reply

    def changed_paragraphs(self, changed: Sequence[Span]) -> Json:
        """The marks of these paragraphs alone. They replace the page's in the `covered` stretches."""
        paragraphs = self._draft.paragraphs_at(changed)
        ignored = [*self._project.ignored_rules, *_RULES_OF_WHOLE_TEXTS]
        header, documents = self._score(paragraphs, replace(self._project, ignored_rules=ignored))
        marks: list[Json] = []
        for (start, _), document in zip(paragraphs, documents, strict=True):
            marks += self._marks(document, start, header.reader)
        return {
            "marks": marks,
            "covered": [self._draft.page_span(*paragraph) for paragraph in paragraphs],
            "skippedRules": _RULES_OF_WHOLE_TEXTS,
        }

    def _score(
        self, stretches: Sequence[Span], project: Project
    ) -> tuple[pb.ScoreHeader, list[Document]]:
        request = pb.ScoreRequest(
            inputs=[_input_of(self._prose, *stretch) for stretch in stretches],
            levels=[common.LEVEL_WORD, common.LEVEL_SENTENCE, common.LEVEL_DOCUMENT],
            models=["complexity", "cefr"],  # words have rows only with a word model
            findings=True,
            reader=project.reader,
            known_words=project.known_words,
            ignored_rules=project.ignored_rules,
        )
        responses = list(self._services.regression.score(request, self._call))
        documents = [Document(Item("the text")) for _ in stretches]
        for response in responses:
            for word in response.words:
                if word.hard:
                    documents[word.input].words.append(word)
            for sentence in response.sentences:
                documents[sentence.input].sentences.append(sentence)
            for finding in response.findings:
                documents[finding.input].findings.append(finding)
            for totals in response.documents:
                documents[totals.input].totals = totals
        return responses[0].header, documents

    def _marks(self, document: Document, base: int, reader: str) -> Iterator[Json]:
        """`base` is where the document starts in the prose."""
        reader_level = LETTERS.index(reader) + 1
        idioms = (finding.span for finding in document.findings if finding.rule == "idiom")
        in_idioms = {offset for span in idioms for offset in range(span.start, span.end)}
        foreign = {
            sentence.sentence_index
            for sentence in document.sentences
            if sentence.domain == pb.DOMAIN_NOT_ENGLISH
        }
        for word in document.words:
            start, end = base + word.span.start, base + word.span.end
            if word.sentence_index in foreign:
                continue
            if word.span.start not in in_idioms and not self._hides("hard-word", start):
                shade = min(3, max(1, round(word.word_cefr) - reader_level))
                yield self._mark("word", start, end) | {
                    "shade": shade,
                    "letter": word.word_cefr_letter,
                    "lemma": word.lemma,
                }
        for sentence in document.sentences:
            letter = next((score.letter for score in sentence.scores if score.label == "cefr"), "")
            if letter in LETTERS[reader_level:] and sentence.sentence_index not in foreign:
                start, end = base + sentence.span.start, base + sentence.span.end
                yield self._mark("sentence", start, end) | {"letter": letter}
        for finding in document.findings:
            start, end = base + finding.span.start, base + finding.span.end
            if not self._hides(finding.rule, start):
                yield self._mark("finding", start, end) | {
                    "rule": finding.rule,
                    "quote": finding.text,
                    "message": finding.message,
                    "weight": finding.weight,
                    "long": len(finding.text.split()) > _LONGEST_PHRASE,
                    "suggestions": list(finding.suggestions),
                    "replaceable": self._draft.is_unbroken(start, end),
                }

    def _mark(self, kind: str, start: int, end: int) -> Json:
        first, last = self._draft.page_span(start, end)
        return {"kind": kind, "from": first, "to": last}

    def _hides(self, rule: str, start: int) -> bool:
        if rule in self._project.ignored_rules:
            return True
        return self._suppression is not None and self._suppression.hides(rule, start)


def _input_of(prose: Prose, start: int, end: int) -> pb.ScoreInput:
    literals = [
        common.Span(start=first - start, end=last - start)
        for first, last in prose.literals
        if start <= first and last <= end
    ]
    return pb.ScoreInput(text=prose.text[start:end], literals=literals)
