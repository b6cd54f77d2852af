"""The vectors of items."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from arduo.jobs.places import place_cells, place_columns
from arduo.jobs.results import Columns, Results, Step, row_of
from arduo.jobs.settings import choice, precision, requests_of
from arduo.jobs.targets import MATCH_NAMES, ambiguity_note, located, text_by_text
from arduo.options import EmbedOptions
from arduo.readers.items import Inputs, Item
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.tensors import PRECISION_NAMES, from_tensor
from arduo_api.v1 import embedding_pb2 as pb
from arduo_api.v1.regression_pb2 import MATCH_OFFSETS, WordScore

_POOLINGS = {"mean": pb.POOLING_MEAN, "cls": pb.POOLING_CLS, "target": pb.POOLING_SPAN}
_TARGET: Columns = {"start": int, "end": int, "word": str, "match": str, "match_count": int}


def embed_request(options: EmbedOptions) -> pb.EmbedRequest:
    """With no items."""
    request = pb.EmbedRequest(
        encoder=options.encoder or "",
        pooling=choice("pooling", options.pooling, _POOLINGS),
        precision=precision(options.precision),
    )
    if isinstance(options.layers, str) and options.layers == "all":
        request.all_layers = True
    elif options.layers is not None:
        request.layers.extend(layer_numbers(options.layers))
    return request


def layer_numbers(layers: Any) -> list[int]:
    try:
        listed = layers.split(",") if isinstance(layers, str) else np.atleast_1d(layers)
        return pb.EmbedRequest(layers=map(int, listed)).layers[:]
    except ValueError:
        cause = f"layers is {quoted(layers)}, not 'all' or numbers such as 0,6,-1"
        raise ArduoError(Reason.BAD_REQUEST, cause) from None


def embed(services: Services, inputs: Inputs, options: EmbedOptions) -> Results:
    """A row for each text, target or given sentence. `vector` is [width], or [layers, width]."""
    inputs.check_kept()
    template = embed_request(options)
    by_target = template.pooling == pb.POOLING_SPAN
    inputs = replace(inputs, items=[part for item in inputs.items for part in _texts(item)])
    if by_target and any(item.target is None and not item.error for item in inputs.items):
        cause = "target pooling needs a table with a token or target column, or start and end"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    (empty,) = services.embedding.embed(template, Call())
    _, layers, width = empty.vectors.shape
    shape = (layers, width) if layers > 1 else (width,)
    arithmetic = PRECISION_NAMES.get(empty.precision, "some precision")
    notes = [
        f"encoder: {empty.encoder.name}, in {arithmetic} on {empty.device}; {options.pooling} pooling "
        f"of layer {', '.join(map(str, empty.layers))}"
    ]

    def steps(all_items: Sequence[Item]) -> Iterator[Step]:
        done = ambiguous = 0
        for items in requests_of(all_items):
            request = pb.EmbedRequest()
            request.CopyFrom(template)
            if by_target:
                words = _located(services, items)
                request.items.extend(_spanned(items, words))
            else:
                words = [WordScore()] * len(items)
                request.items.extend(pb.EmbedItem(text=item.text) for item in items)
            ambiguous += sum(word.match_count > 1 for word in words)
            waiting = zip(items, words, strict=True)
            for reply in services.embedding.embed(request, Call()):
                rows, errors = [], dict(reply.errors)
                for row, vector in enumerate(from_tensor(reply.vectors)):
                    item, word = next(waiting)
                    error = word.error if word.HasField("error") else errors.get(row)
                    cells = _target_cells(inputs, item, word) if by_target else []
                    rows.append(row_of(inputs, item, [*cells, vector.reshape(shape)], error))
                    done += item.size
                yield Step(rows, done)
        notes.extend(ambiguity_note(ambiguous))

    if not by_target:
        return Results(inputs, {"vector": np.ndarray}, steps(inputs.items), notes, shape)
    columns = _TARGET | place_columns(inputs) | {"vector": np.ndarray}
    return Results(inputs, columns, text_by_text(inputs.items, steps), notes, shape)


def _texts(item: Item) -> Iterator[Item]:
    """Given trees stand for their sentences."""
    if not item.sentences:
        yield item
    for sentence in item.sentences:
        own_id = sentence.id or item.id
        if sentence.HasField("error"):
            yield Item(own_id, kept=item.kept, error=ArduoError.of(sentence.error))
        else:
            yield Item(own_id, sentence.text, kept=item.kept)


def _located(services: Services, items: Sequence[Item]) -> list[WordScore]:
    """Offsets need no finding, and so no service but Embedding."""
    words = []
    for given, run in groupby(
        items, lambda item: item.target is None or item.target.HasField("span")
    ):
        if given:
            for item in run:
                span = item.target.span if item.target else None
                word = item.text[span.start : span.end] if span else ""
                words.append(WordScore(span=span, word=word, match=MATCH_OFFSETS, match_count=1))
        else:
            words += located(services, list(run))
    return words


def _spanned(items: Sequence[Item], words: Sequence[WordScore]) -> Iterator[pb.EmbedItem]:
    """Neighbours with one text share one pass over it. A target that was not found gets an empty span."""
    for text, pairs in groupby(zip(items, words, strict=True), lambda pair: pair[0].text):
        yield pb.EmbedItem(text=text, spans=[word.span for _, word in pairs])


def _target_cells(inputs: Inputs, item: Item, word: WordScore) -> list[Any]:
    start, end = (word.span.start, word.span.end) if word.HasField("span") else (None, None)
    found = [word.word or None, MATCH_NAMES.get(word.match), word.match_count or None]
    return [start, end, *found, *(column[0] for column in place_cells(inputs, [item], [start]))]
