"""The scores of items."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, groupby
from typing import Any

from arduo.jobs.cells import Cells, Scored, nonempty_values_of, optional_values_of, values_of
from arduo.jobs.places import place_cells, place_columns
from arduo.jobs.results import Column, Columns, Results, Row, Step, rows_of
from arduo.jobs.settings import LEVELS, choice, requests_of, splitting
from arduo.jobs.targets import MATCH_NAMES, ambiguity_note, resolved, text_by_text, text_input
from arduo.options import ScoreOptions, TextOptions
from arduo.readers.items import Inputs, Item, PassageList
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import MAX_REQUEST_BYTES, PIECE_BYTES
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.tree_pb2 import SPLITTING_AUTOMATIC, SPLITTING_UNSPECIFIED, Splitting

_EXPLANATIONS = {
    "words": pb.EXPLANATION_WORDS,
    "numbers": pb.EXPLANATION_NUMBERS,
    "none": pb.EXPLANATION_UNSPECIFIED,
}


def score_request(options: ScoreOptions, text: TextOptions, inputs: Inputs) -> pb.ScoreRequest:
    """With no inputs and no levels."""
    return pb.ScoreRequest(
        models=options.model,
        language=text.lang or "",
        splitting=_splitting(options, text, inputs),
        explanation=choice("reasons", options.reasons, _EXPLANATIONS),
        open_only=options.open_only,
        reader=options.reader or "",
    )


def _splitting(options: ScoreOptions, text: TextOptions, inputs: Inputs) -> Splitting.ValueType:
    """For rows it is left to the models, which may have been trained on whole rows."""
    if options.split and text.no_split:
        raise ArduoError(Reason.BAD_REQUEST, "give --split or --no-split, not both")
    chosen = splitting(text, inputs)
    are_rows = not (options.split or inputs.has_documents or inputs.one_word_a_row)
    if chosen == SPLITTING_AUTOMATIC and are_rows:
        return SPLITTING_UNSPECIFIED
    return chosen


def score(
    services: Services,
    inputs: Inputs,
    text: TextOptions,
    options: ScoreOptions,
    *,
    for_terminal: bool = False,
) -> Results:
    """With `for_terminal`, each row also gets its document's `verdict`.

    A sentence's row then gets `hard_words` too: their spans in its text.
    """
    inputs.check_kept()
    targeted = any(item.target is not None for item in inputs.items)
    request = score_request(options, text, inputs)
    if options.level or targeted:
        request.levels.append(choice("level", options.level or "word", LEVELS))
    header = header_of(services, request)
    level = next(name for name, number in LEVELS.items() if number in header.levels)
    request.levels[:] = header.levels
    job = _Job(services, inputs, request, level, header.labels, targeted, for_terminal)
    if header.whole_rows and any(item.text for item in inputs.items):
        job.notes.append("each row is scored whole, as in training; --split finds its sentences")
    return Results(inputs, job.columns(), job.steps(), job.notes)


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
            if note not in notes:
                notes.append(note)
        yield response


_Named = list[tuple[str, type, Column]]
"""Each column's name, type and cells."""


class _Job:
    def __init__(
        self,
        services: Services,
        inputs: Inputs,
        template: pb.ScoreRequest,
        level: str,
        labels: Sequence[pb.Label],
        targeted: bool,
        for_terminal: bool,
    ) -> None:
        self._services, self._inputs, self._template = services, inputs, template
        self._level, self._targeted, self._for_terminal = level, targeted, for_terminal
        self._cells = Cells(labels, template)
        self._has_trees = any(item.sentences for item in inputs.items)
        self._ambiguous = 0
        self._verdicts: dict[int, str] = {}
        """By input, for the request that is under way."""
        self._has_verdicts = for_terminal and not targeted
        if self._has_verdicts and level != "document":
            _add_documents(services, template)
        self.notes = [f"level: {level}"]

    def columns(self) -> Columns:
        return {name: kind for name, kind, _ in self._table([], [])}

    def steps(self) -> Iterator[Step]:
        done = 0
        for targeted, run in groupby(self._inputs.items, lambda item: item.target is not None):
            items = list(run)
            steps = text_by_text(items, self._targets) if targeted else self._documents(items)
            for rows, reached in steps:
                yield Step(rows, done + reached)
            done += sum(item.size for item in items)
        self.notes += ambiguity_note(self._ambiguous)

    def _call(
        self, given: Sequence[pb.ScoreInput], passages: PassageList
    ) -> Iterator[pb.ScoreResponse]:
        template = pb.ScoreRequest(passages=passages.texts)
        template.MergeFrom(self._template)
        return scored(self._services, template, given, self.notes)

    def _targets(self, all_items: Sequence[Item]) -> Iterator[Step]:
        done = 0
        for items in requests_of(all_items):
            passages = PassageList()
            words = resolved(items, partial(self._call, passages=passages), passages)
            self._ambiguous += sum(word.match_count > 1 for word in words)
            done += sum(item.size for item in items)
            yield Step(self._rows(items, words), done)

    def _documents(self, all_items: Sequence[Item]) -> Iterator[Step]:
        done = 0
        for items in requests_of(all_items):
            reached = list(accumulate((item.size for item in items), initial=done))
            passages = PassageList()
            responses = self._call([score_input(item, passages) for item in items], passages)
            for found, response in self._found(responses):
                rows = self._rows([items[row.input] for row in found], found)
                yield Step(rows, reached[response.finished_inputs] + response.finished_offset)
            done = reached[-1]

    def _found(
        self, responses: Iterable[pb.ScoreResponse]
    ) -> Iterator[tuple[list[Scored], pb.ScoreResponse]]:
        """The rows that each response makes ready. One that needs a verdict waits for it."""
        self._verdicts = {}
        waiting: deque[Scored] = deque()
        for response in responses:
            found: list[Scored] = [*response.words, *response.sentences]
            if self._level == "document":
                found += response.documents
            if self._has_verdicts:
                self._verdicts |= {row.input: row.verdict for row in response.documents}
                waiting += found
                found = []
                while waiting and waiting[0].input in self._verdicts:
                    found.append(waiting.popleft())
            yield found, response

    def _rows(self, items: Sequence[Item], found: Sequence[Scored]) -> list[Row]:
        columns = [cells for _, _, cells in self._table(items, found)]
        errors = [row.error if row.HasField("error") else None for row in found]
        return rows_of(self._inputs, items, columns, errors)

    def _table(self, items: Sequence[Item], rows: Sequence[Any]) -> _Named:
        """The job's own columns, for these rows and the item of each."""
        if self._level == "document":
            before, after = _document_columns(rows)
            last: _Named = []
        else:
            before, last = self._place_columns(items, rows)
            if self._level == "word":
                before.append(("word", str, nonempty_values_of(rows, "word")))
                after = self._word_columns(rows)
            else:
                before.append(("text", str, nonempty_values_of(rows, "text")))
                after = self._sentence_columns(rows)
        after.append(("out_of_domain", bool, optional_values_of(rows, "out_of_domain")))
        if self._has_verdicts:
            after.append(("verdict", str, [self._verdicts[row.input] for row in rows]))
        scores, rest = self._cells.columns_of(rows)
        return [
            *self._beside(before),
            *_named(self._cells.scores, scores),
            *self._beside(after),
            *_named(self._cells.rest, rest),
            *self._beside(last),
        ]

    def _beside(self, columns: _Named) -> _Named:
        kinds = self._cells.beside({name: kind for name, kind, _ in columns})
        return _named(kinds, [cells for _, _, cells in columns])

    def _place_columns(self, items: Sequence[Item], rows: Sequence[Any]) -> tuple[_Named, _Named]:
        """Where each word or sentence is in its text, and where in its file."""
        indices = optional_values_of(rows, "sentence_index")
        spans = [row.span if row.HasField("span") else None for row in rows]
        starts = [None if span is None else span.start for span in spans]
        ends = [None if span is None else span.end for span in spans]
        in_file = _named(place_columns(self._inputs), place_cells(self._inputs, items, starts))
        if self._has_trees:
            in_file.insert(0, ("sent_id", str, list(map(sentence_id, items, indices))))
        return [
            ("sentence_index", int, indices),
            ("start", int, starts),
            ("end", int, ends),
        ], in_file

    def _word_columns(self, rows: Sequence[pb.WordScore]) -> _Named:
        found: _Named = [("hard", bool, optional_values_of(rows, "hard"))]
        if self._targeted:
            found.append(("match", str, list(map(MATCH_NAMES.get, values_of(rows, "match")))))
            found.append(("match_count", int, nonempty_values_of(rows, "match_count")))
        return found

    def _sentence_columns(self, rows: Sequence[pb.SentenceScore]) -> _Named:
        found: _Named = [("split_at_limit", bool, values_of(rows, "split_at_limit"))]
        if self._for_terminal:
            found.append(("hard_words", list, list(map(_hard_words, rows))))
        return found


def _add_documents(services: Services, request: pb.ScoreRequest) -> None:
    """Asks for their rows too. The models are named, since the default ones follow the levels."""
    used = header_of(services, request).predictors[:]
    request.levels.append(LEVELS["document"])
    used += header_of(services, request).predictors
    request.models[:] = request.models[:] or list(dict.fromkeys(m.fingerprint for m in used))


def _document_columns(rows: Sequence[pb.DocumentScore]) -> tuple[_Named, _Named]:
    """Those before the scores, and those after them."""

    def taken(columns: Columns) -> _Named:
        return _named(columns, [optional_values_of(rows, name) for name in columns])

    before = taken({"n_sentences": int, "n_words": int, "hard_word_share": float})
    return before, taken({"flesch_kincaid_grade": float, "reading_seconds": float})


def _named(kinds: Columns, columns: Sequence[Column]) -> _Named:
    return [(name, kinds[name], cells) for name, cells in zip(kinds, columns, strict=True)]


def sentence_id(item: Item, index: int | None) -> str | None:
    if index is None or not item.sentences:
        return None
    return item.sentences[index].id or None


def _hard_words(row: pb.SentenceScore) -> list[tuple[int, int]]:
    base = row.span.start
    return [(span.start - base, span.end - base) for span in row.hard_words]


def score_input(item: Item, passages: PassageList | None = None) -> pb.ScoreInput:
    if not item.sentences:
        return text_input(item, passages)
    given = pb.ScoreInput(trees=pb.Trees(sentences=item.sentences))
    if given.ByteSize() < MAX_REQUEST_BYTES - PIECE_BYTES:
        return given
    cause = f"its trees pass the limit of {MAX_REQUEST_BYTES >> 20} MiB; part them with '# newdoc' lines"
    item.error = ArduoError(Reason.TOO_LARGE, cause)
    return pb.ScoreInput(text="")
