"""The scores of items."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import Any

from arduo.jobs.results import Columns, Results, Row, Step, optional, row_of
from arduo.jobs.settings import LEVELS, TextOptions, choice, requests_of
from arduo.jobs.targets import MATCH_NAMES, ambiguity_note, resolved
from arduo.readers.items import Inputs, Item
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import MAX_REQUEST_BYTES, PIECE_BYTES
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_WORD

_PLACE: Columns = {"sentence_index": int, "start": int, "end": int}


def score(
    services: Services,
    inputs: Inputs,
    text: TextOptions,
    level: str | None,
    models: Sequence[str],
    *,
    mark_words: bool = False,
) -> Results:
    """With `mark_words`, a sentence's row also gets `hard_words`: their spans in its text."""
    targeted = any(item.target is not None for item in inputs.items)
    request = pb.ScoreRequest(
        models=models, language=text.lang or "", splitting=text.splitting(inputs)
    )
    if level or targeted:
        request.levels.append(choice("level", level or "word", LEVELS))
    header = _header(services, request)
    level = next(name for name, number in LEVELS.items() if number in header.levels)
    request.levels[:] = header.levels
    mark_words = mark_words and level == "sentence" and not models
    if mark_words:
        request.levels.append(LEVEL_WORD)
    return _Job(services, inputs, request, level, header.labels, mark_words).results(targeted)


def _header(services: Services, request: pb.ScoreRequest) -> pb.ScoreHeader:
    """A request with no inputs checks the options, and tells the level and the labels."""
    return next(iter(list(services.regression.score(request, Call())))).header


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
        self._labels: Columns = {label.name: float for label in labels}
        self._sent_ids = level != "document" and any(item.sentences for item in inputs.items)
        self._targeted = False
        self._notes = [f"level: {level}"]

    def results(self, targeted: bool) -> Results:
        self._targeted = targeted
        if self._level == "word":
            own = _PLACE | {"word": str} | self._labels | {"hard": bool}
            own |= {"match": str, "match_count": int} if targeted else {}
        elif self._level == "sentence":
            own = _PLACE | {"text": str} | self._labels | {"split_at_limit": bool}
            own |= {"hard_words": list} if self._mark_words else {}
        else:
            own = {"n_sentences": int, "n_words": int, "hard_word_share": float} | self._labels
        own |= {"out_of_domain": bool} | ({"sent_id": str} if self._sent_ids else {})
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
        request = pb.ScoreRequest(inputs=given)
        request.MergeFrom(self._template)
        for response in self._services.regression.score(request, Call()):
            if response.header.other_parser:
                note = f"the models were trained with another parser than {response.header.parser.name!r}"
                self._notes[1:] = dict.fromkeys([*self._notes[1:], note])
            yield response

    def _documents(self, items: Sequence[Item], done: int) -> Iterator[Step]:
        reached = list(accumulate((item.size for item in items), initial=done))
        for response in self._call(map(_document, items)):
            if self._level == "word":
                rows = [self._word(items[word.input], word) for word in response.words]
            elif self._level == "sentence":
                hard = defaultdict(list)
                for word in response.words:
                    if word.hard:
                        hard[word.input, word.sentence_index].append(word)
                rows = [
                    self._sentence(
                        items[row.input], row, hard.get((row.input, row.sentence_index), ())
                    )
                    for row in response.sentences
                ]
            else:
                rows = [self._totals(items[row.input], row) for row in response.documents]
            yield Step(rows, reached[response.finished_inputs] + response.finished_offset)

    def _word(self, item: Item, row: pb.WordScore) -> Row:
        cells = [row.word or None, *_scores(row), optional(row, "hard")]
        if self._targeted:
            cells += [MATCH_NAMES.get(row.match), row.match_count or None]
        return self._placed(item, row, cells)

    def _sentence(self, item: Item, row: pb.SentenceScore, hard: Sequence[pb.WordScore]) -> Row:
        cells: list[Any] = [row.text or None, *_scores(row), row.split_at_limit]
        if self._mark_words:
            base = row.span.start
            cells.append([(word.span.start - base, word.span.end - base) for word in hard])
        return self._placed(item, row, cells)

    def _placed(self, item: Item, row: pb.WordScore | pb.SentenceScore, cells: list[Any]) -> Row:
        index = optional(row, "sentence_index")
        span = (row.span.start, row.span.end) if row.HasField("span") else (None, None)
        cells.append(optional(row, "out_of_domain"))
        if self._sent_ids:
            cells.append(
                item.sentences[index].id or None if item.sentences and index is not None else None
            )
        return row_of(self._inputs, item, [index, *span, *cells], optional(row, "error"))

    def _totals(self, item: Item, row: pb.DocumentScore) -> Row:
        cells = [optional(row, name) for name in ("n_sentences", "n_words", "hard_word_share")]
        cells += [*_scores(row), optional(row, "out_of_domain")]
        return row_of(self._inputs, item, cells, optional(row, "error"))


def _document(item: Item) -> pb.ScoreInput:
    if not item.sentences:
        return pb.ScoreInput(text=item.text)
    given = pb.ScoreInput(trees=pb.Trees(sentences=item.sentences))
    if given.ByteSize() < MAX_REQUEST_BYTES - PIECE_BYTES:
        return given
    cause = f"its trees pass the limit of {MAX_REQUEST_BYTES >> 20} MiB; part them with '# newdoc' lines"
    item.error = ArduoError(Reason.TOO_LARGE, cause)
    return pb.ScoreInput(text="")


def _scores(row: pb.WordScore | pb.SentenceScore | pb.DocumentScore) -> list[float | None]:
    return [optional(found, "value") for found in row.scores]
