"""The predictors of reading time for each word."""

from collections import Counter, deque
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np

from arduo.jobs.cells import nonempty_values_of, optional_values_of
from arduo.jobs.passages import language_model_choice
from arduo.jobs.places import place_cells, place_columns
from arduo.jobs.results import Column, Columns, Results, Row, Step, row_of
from arduo.jobs.score import score_input, sentence_id
from arduo.jobs.settings import REQUEST_CHARACTERS, count, requests_of, splitting
from arduo.options import TextOptions, WordOptions
from arduo.readers.items import Inputs, Item, PassageList
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.limits import batched
from arduo_api.tensors import from_tensor
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import ItemError, Span

_PLACE: Columns = {"sentence_index": int, "start": int, "end": int}
_TEXTS = ("word", "lemma", "upos", "xpos", "feats", "deprel")
_STEP_ROWS = 5_000
_NO_WORD = ArduoError(Reason.EMPTY_TEXT, "the row has no word").item()


class _Answer(NamedTuple):
    input: int
    cells: Row
    """Those of `_PLACE`, of `_TEXTS` and of the numeric columns."""
    error: ItemError | None


def word_profile(
    services: Services, inputs: Inputs, text: TextOptions, options: WordOptions
) -> Results:
    request = pb.ProfileWordsRequest(
        language=text.lang or "",
        splitting=splitting(text, inputs),
        language_model=language_model_choice(options),
        lags=count("lags", options.lags or 0),
    )
    job = _Job(services, inputs, request)
    return Results(inputs, job.columns, job.steps(), job.notes)


class _Job:
    def __init__(
        self, services: Services, inputs: Inputs, template: pb.ProfileWordsRequest
    ) -> None:
        self._services, self._inputs, self._template = services, inputs, template
        self._has_trees = any(item.sentences for item in inputs.items)
        # Empty inputs of the kinds that will follow check the options, and tell the columns.
        kinds = [pb.ScoreInput(trees=pb.Trees())] if self._has_trees else []
        if any(item.text for item in inputs.items):
            kinds.append(pb.ScoreInput(text=""))
        header, *_ = self._call(kinds)
        self._numeric: Columns = {
            column.name: int if column.scale == "count" else float for column in header.columns
        }
        self.columns = _PLACE | dict.fromkeys(_TEXTS, str) | self._numeric
        self._nothing = (None,) * len(self.columns)
        if self._has_trees:
            self.columns["sent_id"] = str
        self.columns |= place_columns(inputs)
        self.notes = ["level: word"]
        if "depth" not in self._numeric:
            self.notes.append(
                "there is no parser, so there are no tags, lemmas or distances; "
                "--parser stanza, or a parser's folder, gives them"
            )
        if "zipf" not in self._numeric:
            self.notes.append(
                f"there is no list of word frequencies for {quoted(template.language)}"
            )
        if model := header.language_model.name:
            how = "without" if template.language_model.no_boundary_correction else "with"
            self.notes.append(f"surprisal: in bits, from {model}, {how} the boundary correction")

    def steps(self) -> Iterator[Step]:
        done = 0
        for targeted, run in groupby(self._inputs.items, lambda item: item.target is not None):
            items = list(run)
            for rows, reached in self._targets(items) if targeted else self._documents(items):
                yield Step(rows, done + reached)
            done += sum(item.size for item in items)

    def _call(
        self, given: Sequence[pb.ScoreInput], passages: Sequence[str] = ()
    ) -> Iterator[pb.ProfileWordsResponse]:
        request = pb.ProfileWordsRequest(inputs=given, passages=passages)
        request.MergeFrom(self._template)
        return self._services.regression.profile_words(request, Call())

    def _documents(self, all_items: Sequence[Item]) -> Iterator[Step]:
        done = 0
        for items in requests_of(all_items):
            reached = list(accumulate((item.size for item in items), initial=done))
            for answers in self._answers(list(map(score_input, items))):
                rows = self._rows([items[answer.input] for answer in answers], answers)
                yield Step(rows, reached[answers[-1].input] + (answers[-1].cells[2] or 0))
            done = reached[-1]

    def _targets(self, items: Sequence[Item]) -> Iterator[Step]:
        """Each passage is sent once and whole, however many readers it has and wherever its rows are."""
        keys = list(map(_key, items))
        wanted = Counter(keys)
        known: dict[Hashable, _Answer] = {None: _Answer(0, self._nothing, _NO_WORD)}
        first = done = 0
        for found in self._answers_by_key(items, keys):
            known |= {key: answer for key, answer in found.items() if wanted[key]}
            stop = first
            while stop < len(items) and keys[stop] in known:
                stop += 1
            for start in range(first, stop, _STEP_ROWS):
                own = slice(start, min(start + _STEP_ROWS, stop))
                done += sum(item.size for item in items[own])
                yield Step(self._rows(items[own], [known[key] for key in keys[own]]), done)
            for key in filter(None, keys[first:stop]):
                wanted[key] -= 1
                if not wanted[key]:
                    del known[key]
            first = stop

    def _answers_by_key(
        self, items: Sequence[Item], keys: Sequence[Hashable]
    ) -> Iterator[dict[Hashable, _Answer]]:
        yield {}  # rows with no word wait for nothing
        one_each = {item.passage or key: item for item, key in zip(items, keys, strict=True) if key}
        for group in batched(one_each.values(), REQUEST_CHARACTERS, _cost):
            passages, given, asked = PassageList(), [], deque[Hashable]()
            for item in group:
                for own_keys, one in _questions(item, passages):
                    given.append(one)
                    asked += own_keys
            for answers in self._answers(given, passages.texts):
                yield {asked.popleft(): answer for answer in answers}

    def _answers(
        self, given: Sequence[pb.ScoreInput], passages: Sequence[str] = ()
    ) -> Iterator[list[_Answer]]:
        responses = self._call(given, passages)
        places = {column.name: place for place, column in enumerate(next(responses).columns)}
        for response in responses:
            words, values = response.words[:], from_tensor(response.values)
            spans = [word.span if word.HasField("span") else None for word in words]
            columns = [
                optional_values_of(words, "sentence_index"),
                [None if span is None else span.start for span in spans],
                [None if span is None else span.end for span in spans],
                *(nonempty_values_of(words, name) for name in _TEXTS),
            ]
            for name, kind in self._numeric.items():
                own = values[:, places[name]] if name in places else np.full(len(words), np.nan)
                columns.append(_cells(own, kind))
            yield [
                _Answer(word.input, cells, word.error if word.HasField("error") else None)
                for word, cells in zip(words, zip(*columns, strict=True), strict=True)
            ]

    def _rows(self, items: Sequence[Item], answers: Sequence[_Answer]) -> list[Row]:
        in_file = place_cells(self._inputs, items, [answer.cells[1] for answer in answers])
        if self._has_trees:
            indices = [answer.cells[0] for answer in answers]
            in_file.insert(0, list(map(sentence_id, items, indices)))
        return [
            row_of(self._inputs, item, [*answer.cells, *last], answer.error)
            for item, answer, *last in zip(items, answers, *in_file, strict=True)
        ]


def _key(item: Item) -> Hashable:
    """What the rows that have one answer share. None for a row that has no word."""
    target = item.target or pb.Target()
    if item.passage and not item.error and target.HasField("span"):
        return item.passage, item.passage_start + target.span.start
    if item.passage or item.error:
        return None
    return item.text, tuple(item.literals), target.SerializeToString()


def _cost(item: Item) -> int:
    if item.passage:
        return len(item.passage.text) + 100 * len(item.passage.parts)
    return item.size + 100


def _questions(item: Item, passages: PassageList) -> Iterator[tuple[list[Hashable], pb.ScoreInput]]:
    """The inputs that answer a row, each with the keys of its targets.

    A row of a table of targets goes alone, so that no other row changes its distances and lags.
    """
    passage = item.passage
    if passage is None:
        given = score_input(item)
        given.targets.append(item.target or pb.Target())
        yield [_key(item)], given
        return
    for part in passage.parts:
        if part.words:
            targets = [pb.Target(span=Span(start=start, end=end)) for start, end in part.words]
            context = passages.context(passage, part.start, part.text)
            keys: list[Hashable] = [(passage, part.start + start) for start, _ in part.words]
            yield keys, pb.ScoreInput(text=part.text, targets=targets, context=context)


def _cells(values: np.ndarray, kind: type) -> Column:
    """With None for NaN."""
    missing = np.isnan(values)
    cells: Column = (np.nan_to_num(values).astype(np.int64) if kind is int else values).tolist()
    for row in np.flatnonzero(missing).tolist():
        cells[row] = None
    return cells
