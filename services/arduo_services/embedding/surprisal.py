"""From a language model's predictions for subwords to the surprisal and entropy of any span.

Each subword's surprisal is spread over its visible characters, and a span has the sum of its own.
So the parts of a text always add up to the whole, however the caller cuts it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arduo_api.arrays import Indices, Mask, boundaries
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.languages import language_code
from arduo_api.limits import batched, check_text
from arduo_api.offsets import Offsets
from arduo_api.v1 import embedding_pb2 as pb
from arduo_services.embedding.language_model import (
    CONTINUES_WORD,
    ENDS_TEXT,
    STARTS_WORD,
    Floats,
    LanguageModel,
    Predictions,
)
from arduo_services.embedding.plain_text import PlainText, plain_text
from arduo_services.embedding.pooling import MAX_CHARACTERS

_LEAST_WINDOW = 4
_STEP_CHARACTERS = 200_000
"""Enough for many sentences of each length, which then share a pass."""


class Row(NamedTuple):
    surprisal: float
    entropy: float
    subwords: int
    splits_subword: bool


@dataclass
class _Passage:
    plain: PlainText
    ids: list[int]
    starts: Indices
    stops: Indices
    """Of each subword, in visible characters. A lone space counts as the character after it."""


def window_for(request: pb.SurprisalRequest, model: LanguageModel) -> int:
    if request.window and not _LEAST_WINDOW <= request.window <= model.window:
        raise ArduoError(
            Reason.BAD_REQUEST,
            f"the window is {request.window:,} tokens; "
            f"this model takes {_LEAST_WINDOW} to {model.window:,}",
        )
    return request.window or model.window


def measure(
    request: pb.SurprisalRequest, model: LanguageModel, window: int, call: Call
) -> Iterator[Iterator[Row | ArduoError]]:
    """The rows of all spans, some passages at a time."""
    wanted = [passage for passage in request.passages if passage.spans]
    for step in batched(wanted, _STEP_CHARACTERS, lambda passage: len(passage.text)):
        call.check()
        yield _step(step, request, model, window, call)


def _step(
    step: Sequence[pb.SurprisalPassage],
    request: pb.SurprisalRequest,
    model: LanguageModel,
    window: int,
    call: Call,
) -> Iterator[Row | ArduoError]:
    passages: dict[int, _Passage] = {}
    errors: dict[int, ArduoError] = {}
    for number, given in enumerate(step):
        try:
            passages[number] = _tokenised(given.text, language_code(request.language), model)
        except ArduoError as error:
            errors[number] = error
    predicted = model.predict([passage.ids for passage in passages.values()], window, call)
    predictions = dict(zip(passages, predicted, strict=True))

    for number, given in enumerate(step):
        if number in errors:
            yield from [errors[number]] * len(given.spans)
            continue
        passage, found = passages[number], predictions[number]
        bits = _by_character(passage, found.surprisal[:-1])
        if not request.no_boundary_correction:
            bits += _boundary_correction(passage, found, model.starts_word[passage.ids])
        if np.isfinite(bits).all() and np.isfinite(found.entropy).all():
            yield from _rows(given, request, passage, bits, found.entropy)
        else:
            broken = ArduoError(Reason.NON_FINITE, "the language model gave NaN or infinity")
            yield from [broken] * len(given.spans)


def _tokenised(text: str, language: str, model: LanguageModel) -> _Passage:
    check_text(text, MAX_CHARACTERS)
    plain = plain_text(text, language or "en")
    # Unlike `encode`, this lets other threads run meanwhile.
    (encoding,) = model.tokenizer.encode_batch([plain.text], add_special_tokens=False)
    if not encoding.ids:
        raise ArduoError(Reason.NO_WORDS, "the language model reads nothing in the text")
    starts, stops = plain.visible_before[np.array(encoding.offsets)].T
    starts = np.minimum(starts, plain.visible_before[-1] - 1)
    return _Passage(plain, encoding.ids, starts, np.maximum(stops, starts + 1))


def _by_character(passage: _Passage, values: Floats) -> Floats:
    """Spreads a value for each subword evenly over its characters."""
    lengths = passage.stops - passage.starts
    within = np.arange(lengths.sum()) - boundaries(lengths)[:-1].repeat(lengths)
    spread = np.zeros(passage.plain.visible_before[-1])
    np.add.at(spread, passage.starts.repeat(lengths) + within, (values / lengths).repeat(lengths))
    return spread


@np.errstate(divide="ignore", invalid="ignore")
def _boundary_correction(passage: _Passage, found: Predictions, starts_word: Mask) -> Floats:
    """What Pimentel and Meister (2024) add to each character's surprisal.

    A subword such as " owl" says two things: that the word before it is over, and that the next
    starts with "owl". The surprisal of the first moves to the last character of the word before.
    """
    probabilities = found.class_probabilities
    word_is_over = -np.log2(probabilities[:, STARTS_WORD] + probabilities[:, ENDS_TEXT])
    moved = np.where(starts_word, word_is_over[:-1], 0.0)
    if not starts_word[0]:  # GPT-2's first word has no space, and that it has none is no news
        moved[0] = -np.log2(probabilities[0, CONTINUES_WORD] + probabilities[0, ENDS_TEXT])
    correction = -_by_character(passage, moved)
    has_word_before = passage.starts > 0
    np.add.at(correction, passage.starts[has_word_before] - 1, moved[has_word_before])
    if not passage.plain.ends_unspaced:
        correction[-1] += word_is_over[-1]
    return correction


def _rows(
    given: pb.SurprisalPassage,
    request: pb.SurprisalRequest,
    passage: _Passage,
    bits: Floats,
    entropy: Floats,
) -> Iterator[Row | ArduoError]:
    offsets = Offsets(given.text, request.offset_unit)
    bits_before = np.concatenate([[0.0], bits.cumsum()])
    for span in given.spans:
        try:
            start, stop = passage.plain.visible_before_original[list(offsets.inward(span))]
        except ArduoError as error:
            yield error.with_traceback(None)
            continue
        first = passage.stops.searchsorted(start, "right")
        last = passage.starts.searchsorted(stop) - 1
        if start == stop or last < first:
            yield ArduoError(Reason.NO_WORDS, "the language model reads nothing in the span")
            continue
        yield Row(
            surprisal=max(0.0, bits_before[stop] - bits_before[start]),
            entropy=max(0.0, entropy[first]),
            subwords=int(last - first + 1),
            splits_subword=bool(passage.starts[first] < start or passage.stops[last] > stop),
        )
