"""`Rank`: how each candidate scores in the place of a word."""

from collections.abc import Callable, Iterator

from arduo_api.errors import ArduoError, Reason
from arduo_api.offsets import Offsets
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import (
    LEVEL_WORD,
    OFFSET_UNIT_CODE_POINT,
    Span,
)
from arduo_services.lexicon.spelling import LONGEST_WORD
from arduo_services.regression.scoring.requests import score_request

MAX_CANDIDATES = 1000
_CONTEXT_CHARACTERS = 600
"""On each side. Only the target's sentence counts, and this spares parsing a long text each time."""


def rank(
    request: pb.RankRequest, score: Callable[[pb.ScoreRequest], Iterator[pb.ScoreResponse]]
) -> pb.RankResponse:
    if len(request.candidates) > MAX_CANDIDATES:
        cause = (
            f"there may be at most {MAX_CANDIDATES:,} candidates, not {len(request.candidates):,}"
        )
        raise ArduoError(Reason.BAD_REQUEST, cause)
    text, options = request.text, score_request(request.options, [], [LEVEL_WORD])
    options.models[:] = options.models[:] or ["complexity"]  # reading times order nothing
    given = pb.ScoreInput(text=text, targets=[request.target])
    of_original = score_request(options, [given], [LEVEL_WORD])
    of_original.suggestions = not request.candidates
    responses = list(score(of_original))
    (original,) = (word for response in responses for word in response.words)
    if original.HasField("error"):
        raise ArduoError.of(original.error)

    start, end = Offsets(text, options.offset_unit).inward(original.span)
    left, right = (
        text[max(0, start - _CONTEXT_CHARACTERS) : start],
        text[end : end + _CONTEXT_CHARACTERS],
    )
    candidates = [candidate.strip() for candidate in request.candidates or original.suggestions]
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
    substituted = score_request(options, inputs, [LEVEL_WORD])
    substituted.offset_unit = OFFSET_UNIT_CODE_POINT
    rows = [word for response in score(substituted) for word in response.words]
    for row in rows:
        row.word = candidates[row.input][: 16 * LONGEST_WORD]
        for field in ("span", "sentence_index", "match", "match_count"):
            row.ClearField(field)
    header = responses[0].header
    if request.candidates:  # suggestions keep their order, which is by fit
        sign = 1 if header.labels[0].higher_is_harder else -1
        rows.sort(key=lambda row: (row.HasField("error"), sign * row.scores[0].value))
    return pb.RankResponse(header=header, original=original, candidates=rows)
