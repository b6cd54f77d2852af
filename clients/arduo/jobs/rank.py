"""Substitutes for a word or phrase: the user's own, or those that the service suggests."""

from collections.abc import Iterator, Sequence

from arduo.jobs.cells import Cells, nonempty_values_of, optional_values_of
from arduo.jobs.results import Columns, Results, Step, Study, described, optional, rows_of
from arduo.jobs.score import score_request, scored
from arduo.jobs.settings import requests_of
from arduo.jobs.targets import ambiguity_note, resolved, text_by_text
from arduo.options import ScoreOptions, TextOptions
from arduo.readers.items import Inputs, Item, storable
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_WORD, Span

_SUGGESTION_COLUMNS: Columns = {
    "start": int,
    "end": int,
    "word": str,
    "word_cefr": float,
    "word_cefr_letter": str,
    "hard": bool,
    "suggestions": list,
}


def rank(
    services: Services,
    text: str,
    target: str | Sequence[int],
    candidates: Sequence[str],
    reading: TextOptions,
    options: ScoreOptions,
) -> Study:
    """`target` is a string, or a start and an end. A row's `id` is its candidate's position.

    With no candidates, the rows are the service's suggestions, the best first.
    """
    if any(storable(part) != part for part in (text, str(target), *candidates)):
        cause = "the text, the target or a candidate is not valid Unicode"
        raise ArduoError(Reason.BAD_TEXT, cause)
    request = pb.RankRequest(
        text=text,
        target=_target(target),
        candidates=candidates,
        options=score_request(options, reading, Inputs()),
    )
    reply = services.regression.rank(request, Call())
    cells, original = Cells(reply.header.labels, request.options), reply.original
    columns: Columns = {"id": str} | cells.beside({"rank": int, "candidate": str}) | cells.scores
    columns |= cells.beside({"change": float}) | {"hard": bool, "out_of_domain": bool} | cells.rest
    rows = []
    for place, row in enumerate(reply.candidates, 1):
        (scores, rest), error = cells.of(row), optional(row, "error")
        change = None if error else scores[0] - original.scores[0].value
        flags = optional(row, "hard"), optional(row, "out_of_domain")
        first = str(row.input), None if error else place, row.word
        rows.append((*first, *scores, change, *flags, *rest, error and described(error)))

    score = original.scores[0]
    notes = [f"{quoted(original.word)} has {score.label} {score.value:.3g}"]
    notes += ambiguity_note(int(original.match_count > 1))
    if not rows:
        notes.append("Arduo knows no plainer word for it there; --candidates ranks your own")
    return Study("rank", columns | {"error": str}, rows, notes)


def _target(target: str | Sequence[int]) -> pb.Target:
    if isinstance(target, str):
        return pb.Target(text=target)
    if len(target) == 2 and all(0 <= offset < 2**32 for offset in target):
        return pb.Target(span=Span(start=target[0], end=target[1]))
    raise ArduoError(Reason.BAD_SPAN, f"a span is a start and an end, not {quoted(target)}")


def suggest(
    services: Services, inputs: Inputs, text: TextOptions, options: ScoreOptions
) -> Results:
    """A row for each target of a table, with the service's suggestions for it."""
    inputs.check_kept(by_word=True)
    for item in inputs.items:
        if item.target is None:
            raise item.error or ArduoError(
                Reason.BAD_INPUT,
                "there is nothing to replace; give a table with a column of targets "
                "(--target-column), or one --text with its --target",
            )
    request = score_request(options, text, inputs)
    request.levels.append(LEVEL_WORD)
    request.suggestions = True
    request.ClearField("explanation")
    notes: list[str] = []

    def steps(all_items: Sequence[Item]) -> Iterator[Step]:
        done = ambiguous = 0
        for items in requests_of(all_items):
            words = resolved(items, lambda given: scored(services, request, given, notes))
            ambiguous += sum(word.match_count > 1 for word in words)
            done += sum(item.size for item in items)
            spans = [optional(word, "span") for word in words]
            errors = [optional(word, "error") for word in words]
            columns = [
                [span and span.start for span in spans],
                [span and span.end for span in spans],
                nonempty_values_of(words, "word"),
                optional_values_of(words, "word_cefr"),
                nonempty_values_of(words, "word_cefr_letter"),
                optional_values_of(words, "hard"),
                [list(word.suggestions) for word in words],
            ]
            yield Step(rows_of(inputs, items, columns, errors), done)
        notes.extend(ambiguity_note(ambiguous))

    return Results(inputs, _SUGGESTION_COLUMNS, text_by_text(inputs.items, steps), notes)
