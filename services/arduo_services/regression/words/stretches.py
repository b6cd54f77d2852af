"""Cuts a request into stretches of text, each with the rows that are asked of it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.interfaces import ParserService
from arduo_api.limits import MAX_TARGET_CHARACTERS
from arduo_api.offsets import Offsets
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import ItemError
from arduo_services.regression.inputs.passages import Context, Passages
from arduo_services.regression.inputs.targets import TargetFinder
from arduo_services.regression.inputs.units import EndUnit, Outward, SentenceUnit, units

_OVERLAP = ArduoError(Reason.BAD_SPAN, "it overlaps another target; give it its own input").item()


class Asked(NamedTuple):
    """One row. A failed one with a span still counts as a word, so that no lag leaps over it."""

    span: tuple[int, int] | None
    error: ItemError | None = None
    word: str = ""
    """What to show if it has no span."""


class Stretch(NamedTuple):
    """An input that has targets, or one sentence of an input that has none."""

    input: int
    text: str
    start: int
    """Of `text` in the input."""
    context: Context
    outward: Outward
    sentences: Sequence[SentenceUnit]
    """Those that have trees."""
    asked: Sequence[Asked] | None
    """None asks for each written word."""


def stretches(request: pb.ScoreRequest, parser: ParserService, call: Call) -> Iterator[Stretch]:
    passages = Passages(request.passages, request.offset_unit)
    sentences: list[SentenceUnit] = []
    for unit in units(request, parser, False, call, passages=passages):
        if isinstance(unit, SentenceUnit):
            if request.inputs[unit.input].targets:
                sentences.append(unit)
            else:
                yield _of_sentence(unit)
        elif isinstance(unit, EndUnit):
            given = request.inputs[unit.input]
            if given.targets or unit.error:
                offsets = Offsets(given.text, request.offset_unit)
                context = sentences[0].context if sentences else passages.context_of(given)
                yield _of_input(unit, given, offsets, context, sentences)
                sentences = []


def _of_sentence(unit: SentenceUnit) -> Stretch:
    sentence = unit.sentence
    found = Stretch(
        unit.input, sentence.text, sentence.start, unit.context, unit.outward, [unit], None
    )
    if not sentence.HasField("error"):
        return found
    span = (sentence.start, sentence.start + len(sentence.text)) if sentence.text else None
    return found._replace(sentences=[], asked=[Asked(span, sentence.error)])


def _of_input(
    end: EndUnit,
    given: pb.ScoreInput,
    offsets: Offsets,
    context: Context,
    sentences: Sequence[SentenceUnit],
) -> Stretch:
    text, trees = given.text, [unit.sentence for unit in sentences]
    finder = TargetFinder(text, offsets, trees, context)
    # Punctuation alone has no tree, but it has a length and a surprisal.
    error = None if end.error and end.error.reason == Reason.NO_WORDS.name else end.error
    asked = [_located(target, finder, error) for target in given.targets]
    sound = [unit for unit in sentences if not unit.sentence.HasField("error")]
    rows = _apart(asked, text) if asked else [Asked(None, end.error)]
    return Stretch(end.input, text, 0, context, offsets.outward, sound, rows)


def _located(target: pb.Target, finder: TargetFinder, error: ItemError | None) -> Asked:
    if not error:
        try:
            _, (span, *_) = finder.places(target)
            return Asked(span, finder.error_at(*span))
        except ArduoError as failure:
            error = failure.item()
    return Asked(None, error, target.text[:MAX_TARGET_CHARACTERS])


def _apart(asked: Sequence[Asked], text: str) -> list[Asked]:
    """A target that starts within another fails. One that is asked for twice is one word."""
    overlapping, reached = {}, 0
    for start, end in sorted({row.span for row in asked if row.span}):
        if start < reached:
            overlapping[start, end] = Asked(None, _OVERLAP, text[start:end])
        else:
            reached = end
    return [overlapping.get(row.span, row) if row.span else row for row in asked]
