"""The advice that one scoring request asks for."""

from collections.abc import Collection, Sequence

from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_SENTENCE
from arduo_services.regression.advice.fields import FieldTracker
from arduo_services.regression.advice.findings import Findings, FindingWriter, chosen_rules
from arduo_services.regression.advice.parsed_text import ParsedText
from arduo_services.regression.advice.reader import Reader
from arduo_services.regression.advice.rules import OF_WORDING
from arduo_services.regression.advice.suggestions import suggest, suggest_for_compound
from arduo_services.regression.inputs.batch import Batch
from arduo_services.regression.inputs.units import SentenceUnit


class Advisor:
    def __init__(self, request: pb.ScoreRequest, levels: Collection[int]) -> None:
        self.reader = Reader(request.reader, request.known_words)
        self.writer = FindingWriter() if request.findings else None
        self._rules = chosen_rules(request.ignored_rules, with_terms=request.findings)
        self._runs_rules = request.findings or (LEVEL_SENTENCE in levels and request.explanation)
        self._suggests = request.suggestions
        self._tracker = FieldTracker()

    def findings(self, batch: Batch, read: Sequence[SentenceUnit]) -> Findings | None:
        """For the rows of findings, and for the reasons of sentences. `read` has the sentences."""
        if not self._runs_rules or batch.language != "en" or not len(batch.word_tokens):
            return None
        fields = self._tracker.fields(batch, [unit.input for unit in read])
        return Findings(ParsedText(batch, self.reader, fields), self._rules)

    def suggestions(self, batch: Batch) -> list[list[str]]:
        """For each target of the batch. Empty if none are wanted."""
        if not self._suggests or batch.language != "en":
            return []
        text, rows = ParsedText(batch, Reader("A1")), batch.rows
        firsts = batch.tokens.first_words[rows.tokens[rows.firsts]].tolist()
        lasts = batch.tokens.first_words[
            rows.tokens[rows.firsts + rows.by_row.sizes() - 1]
        ].tolist()
        of_phrases = {}
        if firsts != lasts:
            findings = (finding for rule in reversed(OF_WORDING) for finding in rule.find(text))
            of_phrases = {(found.first, found.last): found.suggestions for found in findings}
        found: list[list[str]] = []
        for first, last, target in zip(firsts, lasts, batch.targets or (), strict=True):
            start, end = text.span(first, first)
            if start < target.start or target.end < end:  # it is a part of a word
                found.append([])
            elif first == last:
                found.append([suggestion.text for suggestion in suggest(text, first)])
            elif (first, last) in of_phrases:
                found.append(list(of_phrases[first, last]))
            else:
                found.append([own.text for own in suggest_for_compound(text, first, last)])
        return found
