"""The parser's trained networks as ONNX graphs."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from onnx import TensorProto

from arduo_api.limits import batched
from arduo_services.inference.batching import TOKEN_BUDGET
from arduo_services.inference.session import Session
from arduo_services.syntax.native.atoms import DILATIONS
from arduo_services.syntax.native.tagger import RecurrentNetwork
from arduo_services.syntax.native.transformer_inputs import WINDOW, encode, network_inputs
from arduo_services.syntax.parser_training.networks import (
    FARTHEST,
    RecurrentTagger,
    Tagger,
    TransformerTagger,
)
from arduo_services.syntax.parser_training.segmenter import Segmenter
from arduo_services.syntax.parser_training.treebank import Labels
from arduo_services.training.graph import Affine, Graph, affine, values
from arduo_services.training.int8 import quantised
from arduo_services.training.int8_lstm import WEIGHT_BITS, bidirectional_lstm
from arduo_services.training.transformer import Transformer

TagSet = Sequence[tuple[str, str, str]]


def segmenter_graph(segmenter: Segmenter) -> bytes:
    graph, width = Graph(), segmenter.vocabulary.width
    op = graph.op
    vectors = graph.input("vectors", np.float32, "atoms", width)
    shapes = graph.input("shapes", np.int64, "atoms")
    (hidden,) = graph.linear(
        op("LayerNormalization", vectors, np.ones(width)), affine(segmenter.project)
    )
    hidden = op("Add", hidden, op("Gather", values(segmenter.shapes.weight), shapes))
    present = op("Cast", op("Greater", shapes, 0), to=TensorProto.FLOAT)
    hidden = op("Mul", op("Unsqueeze", op("Transpose", hidden), [0]), present)
    for step, layer in zip(DILATIONS, segmenter.convolutions, strict=True):
        kernel = (
            values(layer.weight).reshape(segmenter.project.out_features, 3, -1).transpose(0, 2, 1)
        )
        weights = graph.compact(kernel), values(layer.bias)
        found = op("Conv", hidden, *weights, dilations=[step], pads=[step, step])
        hidden = op("Add", hidden, op("Mul", op("Relu", found), present))
    hidden = op("Transpose", op("Squeeze", hidden, [0]))
    return graph.serialise({"scores": graph.linear(hidden, affine(segmenter.decide))[0]})


def transformer_graph(
    tagger: TransformerTagger, labels: Labels, tags: TagSet, calibration: Sequence[Sequence[str]]
) -> bytes:
    """In int8, calibrated on these sentences."""
    transformer = Transformer(tagger.encoder)

    def build(graph: Graph) -> dict[str, str]:
        op = graph.op
        vectors = graph.input("vectors", np.float32, "tokens", tagger.vocabulary.width)
        shapes = graph.input("shapes", np.int64, "tokens")
        shaped = op("Gather", values(tagger.shapes.weight), shapes)
        hidden = transformer.embed(graph, op("Add", vectors, shaped))
        for layer in transformer.layers:
            hidden = transformer.apply(graph, layer, hidden)
        firsts = graph.input("firsts", np.int64, "batch", "words")
        lasts = graph.input("lasts", np.int64, "batch", "words")
        words = op("Mul", op("Add", op("Gather", hidden, firsts), op("Gather", hidden, lasts)), 0.5)
        # Padding points at the root's subword, so the words are those that differ from the first.
        is_word = op("Not", op("Equal", firsts, op("Slice", firsts, [0], [1], [1])))
        counts = op("ReduceSum", op("Cast", is_word, to=TensorProto.INT64), [1], keepdims=0)
        return _decisions(graph, tagger, labels, tags, words, op("Add", counts, 1))

    encoded = [encode(words, tagger.vocabulary) for words in calibration]
    groups = batched(encoded, TOKEN_BUDGET, lambda item: len(item.ids))
    return quantised(build, [network_inputs(group, tagger.vocabulary) for group in groups])


def embedder_graph(tagger: RecurrentTagger) -> bytes:
    """A word's vector out of context, which is computed once for each distinct word."""
    graph = Graph()
    op = graph.op
    vectors = graph.input("vectors", np.float32, "words", tagger.widen.in_features)
    rows = graph.input("rows", np.int64, "words", "rows")
    (wide,) = graph.linear(_normalised(graph, vectors, tagger.subword_norm), affine(tagger.widen))
    (narrow,) = graph.linear(op("Gelu", wide), affine(tagger.narrow))
    table = graph.compact(values(tagger.table.weight))
    learnt = op("ReduceSum", op("Gather", table, rows), [1], keepdims=0)
    return graph.serialise(
        {"words": _normalised(graph, op("Add", narrow, learnt), tagger.word_norm)}
    )


def recurrent_graph(
    tagger: RecurrentTagger, labels: Labels, tags: TagSet, calibration: Sequence[Sequence[str]]
) -> bytes:
    """In integers, calibrated on these sentences."""

    def build(graph: Graph) -> dict[str, str]:
        op = graph.op
        vectors = graph.input("vectors", np.float32, "distinct", tagger.narrow.out_features)
        hidden = op("Gather", vectors, graph.input("words", np.int64, "longest", "batch"))
        lengths = graph.input("lengths", np.int32, "batch")
        for number, (layer, norm) in enumerate(zip(tagger.layers, tagger.norms, strict=True)):
            found = bidirectional_lstm(graph, layer, hidden, lengths)
            if number:
                found = op("Add", found, hidden)
            hidden = _normalised(graph, found, norm)
        words = op("Transpose", hidden, perm=[1, 0, 2])
        return _decisions(
            graph, tagger, labels, tags, words, op("Cast", lengths, to=TensorProto.INT64)
        )

    network = RecurrentNetwork(Session(embedder_graph(tagger)), tagger.inputs)
    feeds = [
        network.feeder(list(words))(np.arange(len(words))[None], np.array([len(words)]))
        for words in calibration
    ]
    return quantised(build, feeds, WEIGHT_BITS)


def labeller_graph(tagger: Tagger, labels: Labels) -> bytes:
    """Chooses among the relations but `root`, which belongs to the word with head 0."""
    graph = Graph()
    pair = [
        graph.input(name, np.float32, "batch", "words", tagger.role_sizes[-1])
        for name in ("dependents", "heads")
    ]
    both = graph.op("Mul", *pair), graph.op("Relu", graph.op("Sub", *pair))
    kept = [index for index, deprel in enumerate(labels.deprels) if deprel != "root"]
    layer = _columns(affine(tagger.relation), kept)
    (scores,) = graph.linear(graph.op("Concat", *both, axis=2), layer)
    return graph.serialise({"relations": graph.op("ArgMax", scores, axis=2, keepdims=0)})


def _decisions(
    graph: Graph, tagger: Tagger, labels: Labels, tags: TagSet, words: str, sizes: str
) -> dict[str, str]:
    """A tagger's outputs, from `words` [sentences, words, width] and their number with the root."""
    op = graph.op
    upos, xpos, feats, edits, opens = _split(affine(tagger.tags), tagger.tag_sizes)
    # A combination scores the sum of its three tags' scores, which is one more linear layer.
    columns = zip((upos, xpos, feats), (labels.upos, labels.xpos, labels.feats), strict=True)
    chosen = [
        _columns(layer, [names.index(tag[column]) for tag in tags])
        for column, (layer, names) in enumerate(columns)
    ]
    combined = np.sum([w for w, _ in chosen], axis=0), np.sum([b for _, b in chosen], axis=0)
    opening = opens[0][:, 1:] - opens[0][:, :1], opens[1][1:] - opens[1][:1]
    roles = _split(affine(tagger.roles), tagger.role_sizes)

    flat = op("Reshape", words, [-1, tagger.tags.in_features])
    tag, edit, opened, *played = graph.linear(flat, combined, edits, opening, *roles)
    arc_dependent, arc_head, dependents, governors = (op("Gelu", role) for role in played)
    query, by_distance = graph.linear(arc_dependent, affine(tagger.arc), affine(tagger.distances))
    shape = op("Concat", op("Shape", words, end=2), [-1], axis=0)

    def by_sentence(value: str) -> str:
        return op("Reshape", value, shape)

    return {
        "tags": op("ArgMax", by_sentence(tag), axis=2, keepdims=0),
        "edits": by_sentence(edit),
        "opens": by_sentence(opened),
        "arcs": _arcs(
            graph, by_sentence(query), by_sentence(arc_head), by_sentence(by_distance), sizes
        ),
        "dependents": by_sentence(dependents),
        "governors": by_sentence(governors),
    }


def _arcs(graph: Graph, query: str, head: str, by_distance: str, sizes: str) -> str:
    """[sentence, dependent, head]. No word may hang from itself or from padding."""
    op = graph.op
    scores = op("MatMul", query, op("Transpose", head, perm=[0, 2, 1]))
    places = op("Slice", np.arange(WINDOW), [0], op("Shape", head, start=1, end=2))
    offset = op("Sub", places, op("Unsqueeze", places, [1]))
    distance = op("Add", op("Clip", offset, -FARTHEST, FARTHEST), FARTHEST)
    distance = op("Where", op("Equal", places, 0), 2 * FARTHEST + 1, distance)
    distance = op("Expand", distance, op("Shape", scores))
    scores = op("Add", scores, op("GatherElements", by_distance, distance, axis=2))
    padding = op("GreaterOrEqual", places, op("Unsqueeze", sizes, [1, 2]))
    scores = op("Add", scores, op("Where", padding, -1e4, 0.0))
    return op("Add", scores, op("Where", op("Equal", offset, 0), -1e4, 0.0))


def _normalised(graph: Graph, value: str, norm: Any) -> str:
    return graph.op("LayerNormalization", value, values(norm.weight), values(norm.bias))


def _columns(layer: Affine, indices: Sequence[int]) -> Affine:
    return layer[0][:, indices], layer[1][list(indices)]


def _split(layer: Affine, sizes: Sequence[int]) -> list[Affine]:
    stops = accumulate(sizes)
    return [
        _columns(layer, range(stop - size, stop)) for size, stop in zip(sizes, stops, strict=True)
    ]
