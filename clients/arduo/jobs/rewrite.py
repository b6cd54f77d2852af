"""Comparing two versions of a text, and ranking substitutes for a word."""

from collections.abc import Sequence

from arduo.jobs.cells import Cells
from arduo.jobs.results import Columns, Row, Study, described, optional
from arduo.jobs.score import score_input, score_request
from arduo.jobs.targets import ambiguity_note
from arduo.options import GateOptions, ScoreOptions, TextOptions
from arduo.readers.items import Inputs, storable
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import Span

_KINDS = {
    number: name.removeprefix("MEASURE_KIND_").lower() for name, number in pb.MeasureKind.items()
}
_VERDICTS = {pb.VERDICT_EASIER: "easier", pb.VERDICT_SAME: "same", pb.VERDICT_HARDER: "harder"}
_SHOWN_WORDS = 12


def compare(
    services: Services,
    versions: Sequence[Inputs],
    text: TextOptions,
    options: ScoreOptions,
    gate: GateOptions,
) -> tuple[Study, str]:
    """Also the verdict by the gate's measure."""
    before, after = ([score_input(item) for item in inputs.items] for inputs in versions)
    for item in (item for inputs in versions for item in inputs.items if item.error):
        raise ArduoError(Reason.BAD_INPUT, f"{item.id}: {item.error}")
    request = pb.CompareRequest(
        before=before,
        after=after,
        options=score_request(options, text, versions[0]),
        measure=gate.measure,
        tolerance=gate.tolerance,
    )
    request.options.ClearField("explanation")
    reply = services.regression.compare(request, Call())

    columns: Columns = {"id": str, "measure": str, "kind": str}
    columns |= dict.fromkeys(("before", "after", "change"), float) | {"verdict": str, "error": str}
    rows: list[Row] = []
    for number, change in enumerate(reply.changes):
        values = change.before, change.after, change.after - change.before
        verdict = _VERDICTS.get(change.verdict)
        rows.append((str(number), change.measure, _KINDS[change.kind], *values, verdict, None))
    notes = [note for inputs in versions for note in inputs.notes]
    return Study("compare", columns, rows, notes + _notes(reply)), _VERDICTS[reply.verdict]


def _notes(reply: pb.CompareResponse) -> list[str]:
    notes = []
    for verb, words in (("removed", reply.hard_words_removed), ("added", reply.hard_words_added)):
        shown = words[:_SHOWN_WORDS]
        if len(words) > _SHOWN_WORDS:
            shown.append("…")
        if shown:
            notes.append(f"hard words {verb}: {', '.join(shown)}")
    if reply.out_of_domain:
        notes.append("a version lies outside what the models know, so its scores are a guess")
    gated = next(change for change in reply.changes if change.measure == reply.measure)
    moved = f"{gated.measure} went from {gated.before:.4g} to {gated.after:.4g}"
    return [*notes, f"{moved}: {_VERDICTS[reply.verdict]}"]


def rank(
    services: Services,
    text: str,
    target: str | Sequence[int],
    candidates: Sequence[str],
    reading: TextOptions,
    options: ScoreOptions,
) -> Study:
    """`target` is a string, or a start and an end. A row's `id` is its candidate's position."""
    if any(storable(part) != part for part in (text, str(target), *candidates)):
        raise ArduoError(
            Reason.BAD_TEXT, "the text, the target or a candidate is not valid Unicode"
        )
    request = pb.RankRequest(
        text=text, candidates=candidates, options=score_request(options, reading, Inputs())
    )
    if isinstance(target, str):
        request.target.text = target
    elif len(target) == 2 and all(0 <= offset < 2**32 for offset in target):
        request.target.span.CopyFrom(Span(start=target[0], end=target[1]))
    else:
        raise ArduoError(Reason.BAD_SPAN, f"a span is a start and an end, not {quoted(target)}")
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
    stands = (
        f"{quoted(original.word)} has {original.scores[0].label} {original.scores[0].value:.3g}"
    )
    return Study(
        "rank",
        columns | {"error": str},
        rows,
        [stands, *ambiguity_note(int(original.match_count > 1))],
    )
