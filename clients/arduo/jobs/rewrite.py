"""Comparing two versions of a text."""

from collections.abc import Sequence

from arduo.jobs.results import Columns, Row, Study
from arduo.jobs.score import score_input, score_request
from arduo.options import GateOptions, ScoreOptions, TextOptions
from arduo.readers.items import Inputs
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.v1 import regression_pb2 as pb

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
        measure=gate.measure or "",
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
