"""Which subwords make each row of a text, and which windows read them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import check_text
from arduo_api.offsets import Offsets
from arduo_api.v1 import embedding_pb2 as pb
from arduo_services.embedding.encoder import Vectors, Window
from arduo_services.inference.vocabulary import Vocabulary

MAX_CHARACTERS = 5_000_000
MAX_SPANS = 20_000

Indices = NDArray[np.int64]


@dataclass
class Plan:
    """The work for one text. A row is the sum of its runs in all windows, over its `count`."""

    counts: list[int]
    errors: dict[int, ArduoError] = field(default_factory=dict)
    windows: list[tuple[Window, list[int]]] = field(default_factory=list)
    """Each with the rows that its runs belong to."""


def pooled(
    plans: Sequence[Plan], sums: Iterable[Vectors], shape: tuple[int, int]
) -> tuple[Vectors, dict[int, ArduoError]]:
    """The rows of all plans, and their errors, from a result for each window. A row has `shape`."""
    counts = np.array([count for plan in plans for count in plan.counts], np.float32)
    vectors = np.zeros((len(counts), *shape), np.float32)
    errors, first, results = {}, 0, iter(sums)
    for plan in plans:
        for _, rows in plan.windows:
            if len(rows) == len(plan.counts):
                vectors[first : first + len(rows)] += next(results)
            else:
                vectors[first:][rows] += next(results)
        for row, error in plan.errors.items():
            errors[first + row] = error
        first += len(plan.counts)
    vectors /= counts.clip(1)[:, None, None]
    for row in np.flatnonzero(~np.isfinite(vectors).all(axis=(1, 2))).tolist():
        errors[row] = ArduoError(Reason.NON_FINITE, "the encoder gave NaN or infinity")
    vectors[list(errors)] = np.nan
    return vectors, errors


def row_count(item: pb.EmbedItem, request: pb.EmbedRequest) -> int:
    return len(item.spans) if request.pooling == pb.POOLING_SPAN else 1


def plans_for(
    items: Sequence[pb.EmbedItem],
    request: pb.EmbedRequest,
    vocabulary: Vocabulary,
    size: int,
    layers: Sequence[int],
) -> list[Plan]:
    """`size` is the encoder's window, in tokens."""
    texts = [item.text for item in items]
    texts = [text if len(text) <= MAX_CHARACTERS else "" for text in texts]
    # Unlike `encode`, these let other threads run meanwhile. The fast one gives no offsets.
    whole = [_is_whole(item, request) for item in items]
    tokenizer = vocabulary.tokenizer
    encode = tokenizer.encode_batch_fast if all(whole) else tokenizer.encode_batch
    encodings = encode(texts, add_special_tokens=False)
    return [
        _plan(item, encoding, is_whole, request, vocabulary, size, layers)
        for item, encoding, is_whole in zip(items, encodings, whole, strict=True)
    ]


def _plan(
    item: pb.EmbedItem,
    encoding: Encoding,
    is_whole: bool,
    request: pb.EmbedRequest,
    vocabulary: Vocabulary,
    size: int,
    layers: Sequence[int],
) -> Plan:
    rows, text = row_count(item, request), item.text
    try:
        check_text(text, MAX_CHARACTERS)
        if not (ids := encoding.ids):
            raise ArduoError(Reason.NO_WORDS, "the encoder reads nothing in the text")
    except ArduoError as error:
        return Plan([0] * rows, dict.fromkeys(range(rows), error))

    if len(ids) <= size - 2 and is_whole:  # the usual case, without arrays
        runs_by_pooling = {pb.POOLING_SPAN: (1, len(ids) + 1), pb.POOLING_CLS: (0, 1)}
        start, stop = runs_by_pooling.get(request.pooling, (0, len(ids) + 2))
        window = Window([vocabulary.opening, *ids, vocabulary.closing], layers, [start], [stop])
        return Plan([stop - start], windows=[(window, [0])])

    # Subwords count from 0, so the opening token is -1 and the closing one is len(ids).
    errors: dict[int, ArduoError] = {}
    if request.pooling != pb.POOLING_SPAN:
        starts, stops = np.array([-1]), np.array([len(ids) + 1])
    elif is_whole:
        starts, stops = np.array([0]), np.array([len(ids)])
    else:
        starts, stops = _subwords(item, request, encoding.offsets, errors)
    found = Plan((stops - starts).tolist(), errors)
    for first, last, own_start, own_stop in _windows(len(ids), size - 2):
        if request.pooling == pb.POOLING_CLS:
            begin, end = np.array([first - 1]), np.array([first])
            found.counts[0] = len(found.windows) + 1
        else:
            begin, end = np.maximum(starts, own_start), np.minimum(stops, own_stop)
        if len(present := np.flatnonzero(begin < end)):
            tokens = [vocabulary.opening, *ids[first:last], vocabulary.closing]
            runs = (begin[present] + 1 - first).tolist(), (end[present] + 1 - first).tolist()
            found.windows.append((Window(tokens, layers, *runs), present.tolist()))
    return found


def _is_whole(item: pb.EmbedItem, request: pb.EmbedRequest) -> bool:
    """Whether the item has one row, for all of its text."""
    if request.pooling != pb.POOLING_SPAN:
        return True
    text, spans = item.text, item.spans
    if len(spans) != 1 or text[:1].isspace() or text[-1:].isspace():
        return False
    return spans[0].start == 0 and spans[0].end == Offsets(text, request.offset_unit).length


def _subwords(
    item: pb.EmbedItem,
    request: pb.EmbedRequest,
    places: list[tuple[int, int]],
    errors: dict[int, ArduoError],
) -> tuple[Indices, Indices]:
    """The run of subwords that overlap each span."""
    text = item.text
    offsets = Offsets(text, request.offset_unit)
    spans = []
    for row, span in enumerate(item.spans):
        try:
            start, end = offsets.inward(span)
            if text[start].isspace() or text[end - 1].isspace():
                inside = text[start:end]
                start, end = end - len(inside.lstrip()), start + len(inside.rstrip())
        except ArduoError as error:
            errors[row], start, end = error, 0, 0
        spans.append((start, end))
    bounds, tokens = np.array(spans, np.int64).reshape(-1, 2), np.array(places, np.int64)
    starts = tokens[:, 1].searchsorted(bounds[:, 0], "right")
    stops = np.where(bounds[:, 0] < bounds[:, 1], tokens[:, 0].searchsorted(bounds[:, 1]), 0)
    for row in np.flatnonzero(stops <= starts).tolist():
        errors.setdefault(row, ArduoError(Reason.NO_WORDS, "the encoder reads nothing in the span"))
    return starts, stops


def _windows(count: int, size: int) -> Iterator[tuple[int, int, int, int]]:
    """Each window's subwords, then those that it answers for: the ones nearest its middle."""
    firsts = [*range(0, count - size, max(1, size // 2)), max(0, count - size)]
    own_start = -1
    for first, following in pairwise(firsts):
        own_stop = (following + first + size) // 2
        yield first, first + size, own_start, own_stop
        own_start = own_stop
    yield firsts[-1], count, own_start, count + 1
