"""The scores of items."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import Any

from arduo.jobs.results import Columns, Results, Row, Step, optional, row_of
from arduo.jobs.settings import LEVELS, choice, requests_of, splitting
from arduo.jobs.targets import MATCH_NAMES, ambiguity_note, resolved
from arduo.options import ScoreOptions, TextOptions
from arduo.readers.items import Inputs, Item
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import MAX_REQUEST_BYTES, PIECE_BYTES
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT

DOMAINS = {
    number: name.removeprefix("DOMAIN_").lower() for name, number in pb.Domain.items() if number
}
_PLACE: Columns = {"sentence_index": int, "start": int, "end": int}
_EXPLANATIONS = {
    "words": pb.EXPLANATION_WORDS,
    "numbers": pb.EXPLANATION_NUMBERS,
    "none": pb.EXPLANATION_UNSPECIFIED,
}

Scored = pb.WordScore | pb.SentenceScore | pb.DocumentScore


def score_request(options: ScoreOptions, text: TextOptions, inputs: Inputs) -> pb.ScoreRequest:
    """With no inputs and no levels."""
    return pb.ScoreRequest(
        models=options.model,
        language=text.lang or "",
        splitting=splitting(text, inputs),
        explanation=choice("reasons", options.reasons, _EXPLANATIONS),
        open_only=options.open_only,
    )


class Cells:
    """What a row of any level says, as columns: its scores, then what qualifies them."""

    def __init__(self, labels: Sequence[pb.Label], request: pb.ScoreRequest) -> None:
        whole = LEVEL_DOCUMENT in request.levels
        numbers = request.explanation == pb.EXPLANATION_NUMBERS and not whole
        self._ranged = [n for n, label in enumerate(labels) if label.has_interval]
        self._lettered = [n for n, label in enumerate(labels) if label.letters and whole]
        self._caused = {n: len(x.causes) for n, x in enumerate(labels) if x.causes and numbers}
        self._explained = bool(request.explanation)
        self.scores: Columns = {label.name: float for label in labels}
        rest: Columns = {"domain": str}
        rest |= {f"{labels[n].name}_{end}": float for n in self._ranged for end in ("low", "high")}
        rest |= {f"{labels[n].name}_letter": str for n in self._lettered}
        rest |= {"reasons": str} if self._explained else {}
        rest |= {
            f"{labels[n].name}_from_{c}": float for n in self._caused for c in labels[n].causes
        }
        self.rest = self.beside(rest)

    def beside(self, columns: Columns) -> Columns:
        """A user's label keeps its name, if a later release has given that name to a column."""
        return {name + "_" * (name in self.scores): kind for name, kind in columns.items()}

    def of(self, row: Scored) -> tuple[list[Any], list[Any]]:
        if row.HasField("error"):
            return [None] * len(self.scores), [None] * len(self.rest)
        scores = row.scores[:]
        rest: list[Any] = [DOMAINS.get(row.domain)]
        for column in self._ranged:
            rest += scores[column].low, scores[column].high
        for column in self._lettered:
            rest.append(scores[column].letter)
        if self._explained:
            rest.append(row.reasons or None)
        for column in self._caused:
            rest += scores[column].contributions
        return [score.value for score in scores], rest


def score(
    services: Services,
    inputs: Inputs,
    text: TextOptions,
    options: ScoreOptions,
    *,
    mark_words: bool = False,
) -> Results:
    """With `mark_words`, a sentence's row also gets `hard_words`: their spans in its text."""
    targeted = any(item.target is not None for item in inputs.items)
    request = score_request(options, text, inputs)
    if options.level or targeted:
        request.levels.append(choice("level", options.level or "word", LEVELS))
    header = header_of(services, request)
    level = next(name for name, number in LEVELS.items() if number in header.levels)
    request.levels[:] = header.levels
    return _Job(services, inputs, request, level, header.labels, mark_words).results(targeted)


def header_of(services: Services, request: pb.ScoreRequest) -> pb.ScoreHeader:
    """A request with no inputs checks the options, and tells the level and the labels."""
    return next(iter(list(services.regression.score(request, Call())))).header


def scored(
    services: Services, template: pb.ScoreRequest, given: Iterable[pb.ScoreInput], notes: list[str]
) -> Iterator[pb.ScoreResponse]:
    request = pb.ScoreRequest(inputs=given)
    request.MergeFrom(template)
    for response in services.regression.score(request, Call()):
        if response.header.other_parser:
            note = (
                f"the models were trained with another parser than {response.header.parser.name!r}"
            )
            notes += [note] * (note not in notes)
        yield response


class _Job:
    def __init__(
        self,
        services: Services,
        inputs: Inputs,
        template: pb.ScoreRequest,
        level: str,
        labels: Sequence[pb.Label],
        mark_words: bool,
    ) -> None:
        self._services, self._inputs, self._template = services, inputs, template
        self._level, self._mark_words = level, mark_words
        self._cells = Cells(labels, template)
        self._sent_ids = level != "document" and any(item.sentences for item in inputs.items)
        self._targeted = False
        self._notes = [f"level: {level}"]

    def results(self, targeted: bool) -> Results:
        self._targeted, labels = targeted, self._cells.scores
        if self._level == "word":
            own = _PLACE | {"word": str} | labels | {"hard": bool}
            own |= {"match": str, "match_count": int} if targeted else {}
        elif self._level == "sentence":
            own = _PLACE | {"text": str} | labels | {"split_at_limit": bool}
            own |= {"hard_words": list} if self._mark_words else {}
        else:
            own = {"n_sentences": int, "n_words": int, "hard_word_share": float} | labels
            own |= self._cells.beside({"flesch_kincaid_grade": float})
        own |= {"out_of_domain": bool} | self._cells.rest
        own |= {"sent_id": str} if self._sent_ids else {}
        return Results(self._inputs, own, self._steps(), self._notes)

    def _steps(self) -> Iterator[Step]:
        done = ambiguous = 0
        for targeted, run in groupby(self._inputs.items, lambda item: item.target is not None):
            for items in requests_of(run):
                size = sum(item.size for item in items)
                if targeted:
                    words = resolved(items, self._call)
                    ambiguous += sum(word.match_count > 1 for word in words)
                    yield Step(list(map(self._word, items, words)), done + size)
                else:
                    yield from self._documents(items, done)
                done += size
        self._notes += ambiguity_note(ambiguous)

    def _call(self, given: Iterable[pb.ScoreInput]) -> Iterator[pb.ScoreResponse]:
        return scored(self._services, self._template, given, self._notes)

    def _documents(self, items: Sequence[Item], done: int) -> Iterator[Step]:
        reached = list(accumulate((item.size for item in items), initial=done))
        for response in self._call(map(score_input, items)):
            rows = [self._word(items[row.input], row) for row in response.words]
            rows += [self._sentence(items[row.input], row) for row in response.sentences]
            rows += [self._totals(items[row.input], row) for row in response.documents]
            yield Step(rows, reached[response.finished_inputs] + response.finished_offset)

    def _word(self, item: Item, row: pb.WordScore) -> Row:
        own = [optional(row, "hard")]
        if self._targeted:
            own += [MATCH_NAMES.get(row.match), row.match_count or None]
        return self._placed(item, row, row.word, own)

    def _sentence(self, item: Item, row: pb.SentenceScore) -> Row:
        own: list[Any] = [row.split_at_limit]
        if self._mark_words:
            base = row.span.start
            own.append([(span.start - base, span.end - base) for span in row.hard_words])
        return self._placed(item, row, row.text, own)

    def _placed(
        self, item: Item, row: pb.WordScore | pb.SentenceScore, text: str, own: list[Any]
    ) -> Row:
        index = optional(row, "sentence_index")
        span = (row.span.start, row.span.end) if row.HasField("span") else (None, None)
        scores, rest = self._cells.of(row)
        cells = [index, *span, text or None, *scores, *own, optional(row, "out_of_domain"), *rest]
        if self._sent_ids:
            cells.append(
                item.sentences[index].id or None if item.sentences and index is not None else None
            )
        return row_of(self._inputs, item, cells, optional(row, "error"))

    def _totals(self, item: Item, row: pb.DocumentScore) -> Row:
        scores, rest = self._cells.of(row)
        cells = [optional(row, name) for name in ("n_sentences", "n_words", "hard_word_share")]
        cells += [
            *scores,
            optional(row, "flesch_kincaid_grade"),
            optional(row, "out_of_domain"),
            *rest,
        ]
        return row_of(self._inputs, item, cells, optional(row, "error"))


def score_input(item: Item) -> pb.ScoreInput:
    if not item.sentences:
        return pb.ScoreInput(text=item.text)
    given = pb.ScoreInput(trees=pb.Trees(sentences=item.sentences))
    if given.ByteSize() < MAX_REQUEST_BYTES - PIECE_BYTES:
        return given
    cause = f"its trees pass the limit of {MAX_REQUEST_BYTES >> 20} MiB; part them with '# newdoc' lines"
    item.error = ArduoError(Reason.TOO_LARGE, cause)
    return pb.ScoreInput(text="")
