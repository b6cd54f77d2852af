"""The words and phrases of each document that are above the reader, and its coverage by level."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from arduo.jobs.check import is_wordless, places_of, rules_of, suppression_of, unsuppressed_input
from arduo.jobs.places import place_columns
from arduo.jobs.results import Columns, Results, Row, Step, described, row_of
from arduo.jobs.settings import requests_of, splitting
from arduo.options import TextOptions
from arduo.readers.items import Inputs, Item
from arduo.readers.project import Project
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.v1 import regression_pb2 as pb

_ENTRY_FIELDS: Columns = {
    "lemma": str,
    "upos": str,
    "word_cefr": float,
    "word_cefr_letter": str,
    "count": int,
    "example": str,
}
_COVERAGE_COLUMNS: Columns = {
    "word_cefr_letter": str,
    "n_words": int,
    "share": float,
    "cumulative_share": float,
}


@dataclass
class WordList:
    item: Item
    totals: pb.DocumentVocabulary = field(default_factory=pb.DocumentVocabulary)
    entries: list[pb.VocabularyEntry] = field(default_factory=list)

    @property
    def error(self) -> str | None:
        """Why it has no list. To have no words is no error."""
        if self.totals.HasField("error") and not is_wordless(self.item, self.totals.error):
            return described(self.item.error or self.totals.error)
        return None


@dataclass
class Vocabulary:
    inputs: Inputs
    documents: list[WordList]

    def entries(self) -> Results:
        """A row for each lemma or phrase of each document, with the place where it first stands."""
        places = place_columns(self.inputs)
        own = _ENTRY_FIELDS | {"suggestions": list, "start": int, "end": int} | places

        def cells(document: WordList) -> Iterator[Row]:
            starts = [entry.span.start for entry in document.entries]
            located = places_of(document.item, starts)
            for entry, place in zip(document.entries, located, strict=True):
                yield (
                    *(getattr(entry, name) or None for name in _ENTRY_FIELDS),
                    *(list(entry.suggestions), entry.span.start, entry.span.end),
                    *(getattr(place, name) for name in places),
                )

        return self._results(own, cells)

    def coverage(self) -> Results:
        """A row for each level of each document."""

        def cells(document: WordList) -> Iterator[Row]:
            for level in document.totals.coverage:
                yield level.letter, level.n_words, level.share, level.cumulative_share

        return self._results(_COVERAGE_COLUMNS, cells)

    def _results(self, own: Columns, cells: Callable[[WordList], Iterator[Row]]) -> Results:
        def step(document: WordList) -> Step:
            item = document.item
            if document.error:
                failed = row_of(self.inputs, item, [None] * len(own), document.totals.error)
                return Step([failed], 0)
            return Step([row_of(self.inputs, item, row, None) for row in cells(document)], 0)

        return Results(self.inputs, own, map(step, self.documents))


def vocabulary(
    services: Services,
    inputs: Inputs,
    text: TextOptions,
    project: Project,
    advance: Callable[[int], object] = lambda _: None,
) -> Vocabulary:
    inputs.check_kept()
    rules = rules_of(services)
    documents: list[WordList] = []
    done = 0
    for items in requests_of(inputs.items):
        suppressions = [suppression_of(item, rules, inputs.notes) for item in items]
        request = pb.VocabularyRequest(
            inputs=map(unsuppressed_input, items, suppressions),
            reader=project.reader,
            known_words=project.known_words,
            splitting=splitting(text, inputs),
            language=text.lang or "",
        )
        own = list(map(WordList, items))
        for response in services.regression.vocabulary(request, Call()):
            for entry in response.entries:
                own[entry.input].entries.append(entry)
            for totals in response.documents:
                own[totals.input].totals = totals
                done += items[totals.input].size
            advance(done)
        documents += own
    return Vocabulary(inputs, documents)
