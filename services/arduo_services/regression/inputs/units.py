"""Turns a request's inputs into a stream of sentences, targets and ends of documents."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from arduo_api.call import Call
from arduo_api.edits import EditedText
from arduo_api.errors import ArduoError, Reason
from arduo_api.interfaces import ParserService
from arduo_api.limits import MAX_TARGET_CHARACTERS, batched
from arduo_api.offsets import Offsets
from arduo_api.trees import offset_fault, sentence_error
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import ItemError, OffsetUnit
from arduo_api.v1.parser_pb2 import ParseRequest
from arduo_api.v1.tree_pb2 import SPLITTING_NONE, DocumentPiece, Sentence
from arduo_services.lexicon.spelling import is_word
from arduo_services.regression.inputs.batch import Target
from arduo_services.regression.inputs.literals import as_scored
from arduo_services.regression.inputs.passages import Context, Passages, joined
from arduo_services.regression.inputs.targets import TargetFinder
from arduo_services.runtime.requests import check_items, check_request

_STEP_CHARACTERS = 50_000

Outward = Callable[[Sequence[int]], Sequence[int]]
"""Converts positions to the caller's unit."""


class SentenceUnit(NamedTuple):
    input: int
    sentence_index: int
    sentence: Sentence
    """Checked, with offsets in code points."""
    outward: Outward
    targeted: bool
    context: Context


class TargetUnit(NamedTuple):
    row: pb.WordScore
    """Complete but for its scores."""
    target: Target | None


class EndUnit(NamedTuple):
    input: int
    error: ItemError | None
    """The input has nothing to score, and so had no sentence units."""
    targeted: bool


Unit = SentenceUnit | TargetUnit | EndUnit


def check_inputs(request: pb.ScoreRequest) -> None:
    check_request(request, request.inputs)
    check_items(request.passages)
    if any(given.targets and given.HasField("trees") for given in request.inputs):
        raise ArduoError(Reason.BAD_REQUEST, "only raw text may have targets, not trees")


def units(
    request: pb.ScoreRequest,
    parser: ParserService,
    targets: bool,
    call: Call,
    whole_rows: bool = False,
    passages: Passages | None = None,
) -> Iterator[Unit]:
    """Each tree is checked here, and nowhere after. Without `targets`, the request's are skipped."""
    edited = {
        index: _as_scored(given, request.offset_unit)
        for index, given in enumerate(request.inputs)
        if not given.HasField("trees")
    }
    texts = [found.text for found in edited.values() if isinstance(found, EditedText)]
    parse = ParseRequest(texts=texts, splitting=SPLITTING_NONE if whole_rows else request.splitting)
    replies = parser.parse(parse, call) if texts else ()
    pieces = (piece for reply in replies for piece in reply.pieces)
    passages = passages or Passages(request.passages, request.offset_unit)
    for index, given in enumerate(request.inputs):
        context = passages.context_of(given)
        wanted = given.targets if targets else ()
        offsets = Offsets(given.text, request.offset_unit)
        kept, error, is_raw = [], None, index in edited
        found: Iterator[tuple[Sentence, Outward, Context]]
        try:
            if is_raw:
                trees = _parsed(pieces, edited.pop(index))
                found = ((tree, offsets.outward, context) for tree in trees)
            else:
                found = _given(given.trees.sentences, request.offset_unit)
            for number, (sentence, outward, own_context) in enumerate(found):
                if wanted:
                    kept.append(sentence)
                if not (is_raw and _is_ornament(sentence)):
                    yield SentenceUnit(index, number, sentence, outward, bool(wanted), own_context)
        except _NothingToScore as nothing:
            error = nothing.error
        if wanted:
            text = given.text
            finder = error or TargetFinder(text, offsets, kept, context)
            for target in wanted:
                call.check()
                yield target_unit(pb.WordScore(input=index), target, finder, text, offsets)
        yield EndUnit(index, error, bool(wanted))


def in_steps(found: Iterable[Unit]) -> Iterator[list[Unit]]:
    """Groups of some hundreds of sentences, each to be one batch."""
    return batched(found, _STEP_CHARACTERS, _cost)


def _cost(unit: Unit) -> int:
    if isinstance(unit, SentenceUnit):
        return 10 + len(unit.sentence.text)
    if isinstance(unit, TargetUnit):
        return 10 + len(unit.row.word)
    return 10


def _is_ornament(sentence: Sentence) -> bool:
    """Such as "* * *" between two parts of a story."""
    if is_word(sentence.text) or sentence.HasField("error"):
        return False
    return not any(map(is_word, sentence.forms))


def _as_scored(given: pb.ScoreInput, unit: OffsetUnit.ValueType) -> EditedText | ItemError:
    try:
        return as_scored(given, unit)
    except ArduoError as error:
        return error.item()


class _NothingToScore(Exception):
    def __init__(self, error: ItemError) -> None:
        self.error = error


def _parsed(pieces: Iterator[DocumentPiece], edited: EditedText | ItemError) -> Iterator[Sentence]:
    """Takes one document's pieces from the parser's stream."""
    if isinstance(edited, ItemError):
        raise _NothingToScore(edited)
    has_words, count = is_word(edited.text), 0
    while piece := next(pieces, None):
        if piece.HasField("error"):
            raise _NothingToScore(piece.error)
        if has_words:
            count += len(piece.sentences)
            for sentence in map(checked, piece.sentences):
                if edited.changed:
                    edited.restore(sentence)
                yield sentence
        if not piece.continues:
            if not count:
                error = ArduoError(Reason.NO_WORDS, "the text has no letter or digit")
                raise _NothingToScore(error.item())
            return
    raise ArduoError(Reason.INTERNAL, "ParserService gave fewer documents than it was sent texts")


def _given(
    sentences: Sequence[Sentence], unit: OffsetUnit.ValueType
) -> Iterator[tuple[Sentence, Outward, Context]]:
    if not sentences:
        raise _NothingToScore(ArduoError(Reason.EMPTY_TEXT, "there are no sentences").item())
    for given, context in zip(sentences, joined(sentences), strict=True):
        offsets, base, sentence = Offsets(given.text, unit), given.start, given
        if offsets.differ:
            (sentence := Sentence()).CopyFrom(given)
            sentence.end = min(base + len(given.text), given.end)
            try:
                relative = zip(given.starts, given.ends, strict=False)
                spans = [offsets.inward((start - base, end - base)) for start, end in relative]
                sentence.starts[:] = [base + start for start, _ in spans]
                sentence.ends[:] = [base + end for _, end in spans]
            except ArduoError as error:
                sentence.error.CopyFrom(error.item())
        yield checked(sentence), partial(_shifted, offsets, base), context


def _shifted(offsets: Offsets, base: int, positions: Sequence[int]) -> Sequence[int]:
    if not offsets.differ:
        return positions
    return [base + at for at in offsets.outward([max(0, at - base) for at in positions])]


def checked(sentence: Sentence) -> Sentence:
    error = sentence_error(sentence)
    if not error and (fault := offset_fault(sentence)):
        error = ArduoError(Reason.BAD_TREE, fault).item()
    if not error:
        return sentence
    text = "" if error.reason == Reason.TOO_LARGE.name else sentence.text
    return Sentence(text=text, start=sentence.start, end=sentence.end, error=error)


def target_unit(
    row: pb.WordScore,
    target: pb.Target,
    finder: TargetFinder | ItemError,
    text: str,
    offsets: Offsets,
) -> TargetUnit:
    try:
        if isinstance(finder, ItemError):
            raise ArduoError.of(finder)
        found = finder.find(target)
    except ArduoError as error:
        row.word = target.text[:MAX_TARGET_CHARACTERS]
        row.error.CopyFrom(error.item())
        if error.reason is Reason.NO_WORDS and target.HasField("span"):
            with suppress(ArduoError):  # a lone dash has no scores, but it has its place
                start, end = offsets.inward(target.span)
                row.word = text[start:end][:MAX_TARGET_CHARACTERS]
                row.span.CopyFrom(target.span)
        return TargetUnit(row, None)
    row.span.start, row.span.end = offsets.outward([found.start, found.end])
    row.word, row.sentence_index = text[found.start : found.end], found.sentence_index
    row.match, row.match_count = found.match, found.matches
    return TargetUnit(row, found.target)
