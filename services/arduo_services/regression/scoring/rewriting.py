"""`Compare` and `Rank`: what a change to a text does to its scores."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from arduo_api.errors import ArduoError, Reason
from arduo_api.offsets import Offsets
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import (
    LEVEL_DOCUMENT,
    LEVEL_WORD,
    OFFSET_UNIT_CODE_POINT,
    Level,
    Span,
)
from arduo_services.lexicon.spelling import LONGEST_WORD
from arduo_services.regression.inputs.units import EndUnit, SentenceUnit, Unit
from arduo_services.regression.scoring.scorer import Scorer

Prepared = tuple[pb.ScoreHeader, Scorer, Iterator[Unit]]

MAX_CANDIDATES = 1000
_MOST_WORDS = 100
_CONTEXT_CHARACTERS = 600
"""On each side. Only the target's sentence counts, and this spares parsing a long text each time."""
_BLANK = (Reason.EMPTY_TEXT.name, Reason.NO_WORDS.name)


class _Version(NamedTuple):
    header: pb.ScoreHeader
    totals: pb.DocumentScore
    hard: dict[str, float]
    words: set[str]


def compare(
    request: pb.CompareRequest, prepare: Callable[[pb.ScoreRequest], Prepared]
) -> pb.CompareResponse:
    offered = prepare(_request(request.options, (), [LEVEL_DOCUMENT]))[0].labels
    levels = [LEVEL_DOCUMENT] + [LEVEL_WORD] * any(label.level == LEVEL_WORD for label in offered)
    before, after = (
        _version(name, prepare(_request(request.options, inputs, levels)))
        for name, inputs in (("the original", request.before), ("the rewrite", request.after))
    )
    pairs = zip(_measures(before), _measures(after), strict=True)
    changes = [
        pb.Change(measure=name, kind=kind, higher_is_harder=harder, before=old, after=new)
        for (name, kind, harder, old), (*_, new) in pairs
    ]
    return pb.CompareResponse(
        changes=sorted(changes, key=lambda change: change.kind),
        hard_words_removed=_only_in(before, after),
        hard_words_added=_only_in(after, before),
        out_of_domain=before.totals.out_of_domain or after.totals.out_of_domain,
    )


def rank(
    request: pb.RankRequest, score: Callable[[pb.ScoreRequest], Iterator[pb.ScoreResponse]]
) -> pb.RankResponse:
    if not 0 < len(request.candidates) <= MAX_CANDIDATES:
        cause = f"there may be 1 to {MAX_CANDIDATES:,} candidates, not {len(request.candidates):,}"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    text, options = request.text, request.options
    given = pb.ScoreInput(text=text, targets=[request.target])
    responses = list(score(_request(options, [given], [LEVEL_WORD])))
    (original,) = (word for response in responses for word in response.words)
    if original.HasField("error"):
        raise ArduoError.of(original.error)

    start, end = Offsets(text, options.offset_unit).inward(original.span)
    left, right = (
        text[max(0, start - _CONTEXT_CHARACTERS) : start],
        text[end : end + _CONTEXT_CHARACTERS],
    )
    candidates = [candidate.strip() for candidate in request.candidates]
    inputs = [
        pb.ScoreInput(
            text=left + candidate + right,
            targets=[
                pb.Target(
                    span=Span(start=len(left), end=len(left) + len(candidate))
                    if candidate
                    else None
                )
            ],
        )
        for candidate in candidates
    ]
    substituted = _request(options, inputs, [LEVEL_WORD])
    substituted.offset_unit = OFFSET_UNIT_CODE_POINT
    rows = [word for response in score(substituted) for word in response.words]
    for row in rows:
        row.word = candidates[row.input][: 16 * LONGEST_WORD]
        for field in ("span", "sentence_index", "match", "match_count"):
            row.ClearField(field)
    header = responses[0].header
    sign = 1 if header.labels[0].higher_is_harder else -1
    rows.sort(key=lambda row: (row.HasField("error"), sign * row.scores[0].value))
    return pb.RankResponse(header=header, original=original, candidates=rows)


def _request(
    options: pb.ScoreRequest, inputs: Iterable[pb.ScoreInput], levels: Sequence[Level.ValueType]
) -> pb.ScoreRequest:
    (request := pb.ScoreRequest()).CopyFrom(options)
    del request.inputs[:]
    request.inputs.extend(inputs)
    request.levels[:] = levels
    return request


def _version(name: str, prepared: Prepared) -> _Version:
    header, scorer, units = prepared

    def as_one() -> Iterator[Unit]:
        for unit in units:
            if isinstance(unit, SentenceUnit):
                yield unit._replace(targeted=False)
            elif isinstance(unit, EndUnit) and unit.error and unit.error.reason not in _BLANK:
                raise ArduoError(ArduoError.of(unit.error).reason, f"{name}: {unit.error.message}")
        yield EndUnit(0, None, False)

    hard, words = {}, set()
    for response in scorer.responses(as_one()):
        for row in response.words:
            words.add(word := row.word[:LONGEST_WORD].lower())
            if row.hard:
                hard[word] = row.scores[0].value
    (totals,) = response.documents
    if totals.HasField("error"):
        error = ArduoError.of(totals.error, Reason.BAD_TREE)
        raise ArduoError(error.reason, f"{name}: {error}")
    return _Version(header, totals, hard, words)


def _measures(
    version: _Version,
) -> Iterator[tuple[str, pb.MeasureKind.ValueType, bool | None, float]]:
    totals, per_word, per_sentence = (
        version.totals,
        pb.MEASURE_KIND_PER_WORD,
        pb.MEASURE_KIND_PER_SENTENCE,
    )
    for label, score in zip(version.header.labels, totals.scores, strict=True):
        kind = per_word if label.level == LEVEL_WORD else per_sentence
        if label.additive:
            kind = pb.MEASURE_KIND_TOTAL
            yield (
                f"{label.name}_per_word",
                per_word,
                label.higher_is_harder,
                score.value / totals.n_words,
            )
        yield label.name, kind, label.higher_is_harder, score.value
    if totals.HasField("hard_word_share"):
        yield "hard_word_share", per_word, True, totals.hard_word_share
    if totals.HasField("flesch_kincaid_grade"):
        yield "flesch_kincaid_grade", per_sentence, True, totals.flesch_kincaid_grade
    yield "words_per_sentence", per_sentence, True, totals.n_words / totals.n_sentences
    yield "n_words", pb.MEASURE_KIND_TOTAL, None, totals.n_words
    yield "n_sentences", pb.MEASURE_KIND_TOTAL, None, totals.n_sentences


def _only_in(one: _Version, other: _Version) -> list[str]:
    return nlargest(
        _MOST_WORDS, (w for w in one.hard if w not in other.words), one.hard.__getitem__
    )
