"""`Compare`: how each measure of a text moved in its rewrite, and whether that is easier."""

from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from math import inf
from typing import NamedTuple

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT, LEVEL_WORD
from arduo_services.lexicon.spelling import LONGEST_WORD
from arduo_services.regression.inputs.units import EndUnit, SentenceUnit, Unit
from arduo_services.regression.scoring.effort import efforts
from arduo_services.regression.scoring.requests import score_request
from arduo_services.regression.scoring.scorer import Scorer
from arduo_services.regression.scoring.wording import Wording, joined, wording

Prepared = tuple[pb.ScoreHeader, Scorer, Iterator[Unit]]

EFFORT = "effort"

_MOST_WORDS = 100
_BLANK = (Reason.EMPTY_TEXT.name, Reason.NO_WORDS.name)
_SLIGHT_SHARE = 0.03
"""A change of less than this share of a measure's value is too small to matter."""
_SLIGHT_SHARE_OF_RANGE = 0.01
"""The same, for a label whose scale has two ends."""
_SLIGHT_EFFORT = 1.75
"""So is less than two easy words, however short the text."""
_ROUNDING = 1e-5


class _Version(NamedTuple):
    labels: Sequence[pb.Label]
    totals: pb.DocumentScore
    hard: dict[str, float]
    words: set[str]
    wording: Wording | None
    """Only tagged English has one."""


class _Measure(NamedTuple):
    name: str
    kind: "pb.MeasureKind.ValueType"
    higher_is_harder: bool | None
    value: float
    slight: float
    """The largest change from `value` that is too small to matter."""


def compare(
    request: pb.CompareRequest, prepare: Callable[[pb.ScoreRequest], Prepared]
) -> pb.CompareResponse:
    if not 0 <= request.tolerance < inf:
        raise ArduoError(Reason.BAD_REQUEST, f"the tolerance cannot be {request.tolerance}")
    before, after = (
        _version(name, prepare(score_request(request.options, inputs, [LEVEL_DOCUMENT])))
        for name, inputs in (("the original", request.before), ("the rewrite", request.after))
    )
    pairs = zip(_measures(before), _measures(after), strict=True)
    moved = sorted(((old, new.value) for old, new in pairs), key=lambda pair: pair[0].kind)
    first = before.labels[0]
    usual = f"{first.name}_per_word" if first.additive else first.name
    if before.wording and after.wording:
        old, new = efforts(before.wording, after.wording)
        slight = max(_SLIGHT_SHARE * old, _SLIGHT_EFFORT / before.totals.n_words)
        moved.insert(0, (_Measure(EFFORT, pb.MEASURE_KIND_LIKE_FOR_LIKE, True, old, slight), new))
        if not request.options.models:
            usual = EFFORT

    response = pb.CompareResponse(
        hard_words_removed=_only_in(before, after),
        hard_words_added=_only_in(after, before),
        out_of_domain=before.totals.out_of_domain or after.totals.out_of_domain,
        measure=request.measure or usual,
    )
    for measure, value in moved:
        decides = measure.name == response.measure
        tolerated = decides and request.HasField("tolerance")
        verdict = _verdict(measure, value, request.tolerance if tolerated else measure.slight)
        response.changes.add(
            measure=measure.name,
            kind=measure.kind,
            higher_is_harder=measure.higher_is_harder,
            before=measure.value,
            after=value,
            verdict=verdict,
        )
        if decides:
            response.verdict = verdict
    if not response.verdict:
        known = ", ".join(change.measure for change in response.changes if change.verdict)
        cause = f"the measure {quoted(response.measure)} is none of {known}"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    return response


def _verdict(measure: _Measure, after: float, tolerance: float) -> "pb.Verdict.ValueType":
    if measure.higher_is_harder is None:
        return pb.VERDICT_UNSPECIFIED
    if abs(after - measure.value) <= tolerance + _ROUNDING * max(1, abs(measure.value)):
        return pb.VERDICT_SAME
    if (after > measure.value) == measure.higher_is_harder:
        return pb.VERDICT_HARDER
    return pb.VERDICT_EASIER


def _version(name: str, prepared: Prepared) -> _Version:
    header, scorer, units = prepared
    hard: dict[str, float] = {}
    words: set[str] = set()
    wordings, documents = [], []
    for step in scorer.steps(_as_one_document(name, units)):
        documents += scorer.documents(step)
        batch, hardness = step.batch, step.words.hardness
        forms = batch.words.forms.changed(lambda form: form[:LONGEST_WORD].lower())
        words.update(forms.values)
        if hardness:
            degrees = hardness.degree[hardness.hard].tolist()
            hard.update(zip(forms.at(hardness.hard).tolist(), degrees, strict=True))
        if batch.language == "en" and forms.values and batch.words.upos.values != ["_"]:
            wordings.append(wording(batch))
    (totals,) = documents
    if totals.HasField("error"):
        error = ArduoError.of(totals.error, Reason.BAD_TREE)
        raise ArduoError(error.reason, f"{name}: {error}")
    return _Version(header.labels, totals, hard, words, joined(wordings) if wordings else None)


def _as_one_document(name: str, units: Iterator[Unit]) -> Iterator[Unit]:
    for unit in units:
        if isinstance(unit, SentenceUnit):
            yield unit
        elif isinstance(unit, EndUnit) and unit.error and unit.error.reason not in _BLANK:
            raise ArduoError(ArduoError.of(unit.error).reason, f"{name}: {unit.error.message}")
    yield EndUnit(0, None, False)


def _measures(version: _Version) -> Iterator[_Measure]:
    totals = version.totals
    per_word, per_sentence = pb.MEASURE_KIND_PER_WORD, pb.MEASURE_KIND_PER_SENTENCE
    for label, score in zip(version.labels, totals.scores, strict=True):
        harder = label.higher_is_harder
        if label.additive:
            yield _measure(f"{label.name}_per_word", per_word, harder, score.value / totals.n_words)
            yield _measure(label.name, pb.MEASURE_KIND_TOTAL, harder, score.value)
            continue
        kind = per_word if label.level == LEVEL_WORD else per_sentence
        measure = _measure(label.name, kind, harder, score.value)
        if label.HasField("minimum") and label.HasField("maximum"):
            slight = _SLIGHT_SHARE_OF_RANGE * (label.maximum - label.minimum)
            measure = measure._replace(slight=slight)
        yield measure
    if totals.HasField("hard_word_share"):
        yield _measure("hard_word_share", per_word, True, totals.hard_word_share)
    if totals.HasField("flesch_kincaid_grade"):
        yield _measure("flesch_kincaid_grade", per_sentence, True, totals.flesch_kincaid_grade)
    yield _measure("words_per_sentence", per_sentence, True, totals.n_words / totals.n_sentences)
    yield _measure("n_words", pb.MEASURE_KIND_TOTAL, None, totals.n_words)
    yield _measure("n_sentences", pb.MEASURE_KIND_TOTAL, None, totals.n_sentences)


def _measure(
    name: str, kind: "pb.MeasureKind.ValueType", higher_is_harder: bool | None, value: float
) -> _Measure:
    return _Measure(name, kind, higher_is_harder, value, _SLIGHT_SHARE * abs(value))


def _only_in(one: _Version, other: _Version) -> list[str]:
    own = (word for word in one.hard if word not in other.words)
    return nlargest(_MOST_WORDS, own, one.hard.__getitem__)
