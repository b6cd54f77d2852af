"""The parser's trained networks as ONNX graphs."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from onnx import TensorProto

from arduo_api.limits import batched
from arduo_services.inference.batching import TOKEN_BUDGET
from arduo_services.syntax.native.atoms import DILATIONS
from arduo_services.syntax.native.inputs import WINDOW, encode
from arduo_services.syntax.native.tagger import network_inputs
from arduo_services.syntax.parser_training.segmenter import Segmenter
from arduo_services.syntax.parser_training.tagger import ARC_WIDTH, FARTHEST, RELATION_WIDTH, Tagger
from arduo_services.syntax.parser_training.treebank import Labels
from arduo_services.training.graph import Affine, Graph, affine, values
from arduo_services.training.int8 import quantised
from arduo_services.training.transformer import Transformer


def segmenter_graph(segmenter: Segmenter) -> bytes:
    graph = Graph()
    vectors = graph.input("vectors", np.float32, "atoms", segmenter.vocabulary.width)
    shapes = graph.input("shapes", np.int64, "atoms")
    norm = segmenter.norm
    vectors = graph.op("LayerNormalization", vectors, values(norm.weight), values(norm.bias))
    (hidden,) = graph.linear(vectors, affine(segmenter.project))
    hidden = graph.op("Add", hidden, graph.op("Gather", values(segmenter.shapes.weight), shapes))
    present = graph.op("Cast", graph.op("Greater", shapes, 0), to=TensorProto.FLOAT)
    hidden = graph.op("Mul", graph.op("Unsqueeze", graph.op("Transpose", hidden), [0]), present)
    for step, layer in zip(DILATIONS, segmenter.convolutions, strict=True):
        weights = graph.compact(values(layer.weight)), values(layer.bias)
        found = graph.op("Conv", hidden, *weights, dilations=[step], pads=[step, step])
        hidden = graph.op("Add", hidden, graph.op("Mul", graph.op("Relu", found), present))
    hidden = graph.op("Transpose", graph.op("Squeeze", hidden, [0]))
    return graph.serialise({"scores": graph.linear(hidden, affine(segmenter.decide))[0]})


def tagger_graph(
    tagger: Tagger,
    labels: Labels,
    tags: Sequence[tuple[str, str, str]],
    calibration: Sequence[Sequence[str]],
) -> bytes:
    """In int8, calibrated on these sentences."""
    transformer = Transformer(tagger.encoder)
    upos, xpos, feats, edits, opens = _split(affine(tagger.tags), tagger.sizes)
    # A combination scores the sum of its three tags' scores, which is one more linear layer.
    columns = zip((upos, xpos, feats), (labels.upos, labels.xpos, labels.feats), strict=True)
    chosen = [
        _columns(layer, [names.index(tag[column]) for tag in tags])
        for column, (layer, names) in enumerate(columns)
    ]
    combined = np.sum([w for w, _ in chosen], axis=0), np.sum([b for _, b in chosen], axis=0)
    opening = opens[0][:, 1:] - opens[0][:, :1], opens[1][1:] - opens[1][:1]
    roles = _split(affine(tagger.roles), [ARC_WIDTH, ARC_WIDTH, RELATION_WIDTH, RELATION_WIDTH])

    def build(graph: Graph) -> dict[str, str]:
        vectors = graph.input("vectors", np.float32, "tokens", tagger.vocabulary.width)
        shapes = graph.input("shapes", np.int64, "tokens")
        shaped = graph.op("Gather", values(tagger.shapes.weight), shapes)
        hidden = transformer.embed(graph, graph.op("Add", vectors, shaped))
        for layer in transformer.layers:
            hidden = transformer.apply(graph, layer, hidden)
        first, last = (
            graph.op("Gather", hidden, graph.input(name, np.int64, "batch", "words"))
            for name in ("firsts", "lasts")
        )
        words = graph.op("Mul", graph.op("Add", first, last), 0.5)
        words = graph.op("Reshape", words, [-1, transformer.width])
        tag, edit, opened, *played = graph.linear(words, combined, edits, opening, *roles)
        arc_dependent, arc_head, dependents, governors = (graph.op("Gelu", role) for role in played)
        query, by_distance = graph.linear(
            arc_dependent, affine(tagger.arc), affine(tagger.distances)
        )
        shape = graph.op("Concat", graph.op("Shape", "firsts"), [-1], axis=0)

        def by_sentence(value: str) -> str:
            return graph.op("Reshape", value, shape)

        return {
            "tags": graph.op("ArgMax", by_sentence(tag), axis=2, keepdims=0),
            "edits": by_sentence(edit),
            "opens": by_sentence(opened),
            "arcs": _arcs(graph, *map(by_sentence, (query, arc_head, by_distance))),
            "dependents": by_sentence(dependents),
            "governors": by_sentence(governors),
        }

    encoded = [encode(words, tagger.vocabulary) for words in calibration]
    groups = batched(encoded, TOKEN_BUDGET, lambda item: len(item.ids))
    feeds = [network_inputs(group, tagger.vocabulary) for group in groups]
    return quantised(build, feeds)


def labeller_graph(tagger: Tagger, labels: Labels) -> bytes:
    """Chooses among the relations but `root`, which belongs to the word with head 0."""
    graph = Graph()
    pair = [
        graph.input(name, np.float32, "batch", "words", RELATION_WIDTH)
        for name in ("dependents", "heads")
    ]
    both = graph.op("Mul", *pair), graph.op("Relu", graph.op("Sub", *pair))
    kept = [index for index, deprel in enumerate(labels.deprels) if deprel != "root"]
    layer = _columns(affine(tagger.relation), kept)
    (scores,) = graph.linear(graph.op("Concat", *both, axis=2), layer)
    return graph.serialise({"relations": graph.op("ArgMax", scores, axis=2, keepdims=0)})


def _arcs(graph: Graph, query: str, head: str, by_distance: str) -> str:
    """[sentence, dependent, head]. No word may hang from itself or from padding."""
    scores = graph.op("MatMul", query, graph.op("Transpose", head, perm=[0, 2, 1]))
    places = graph.op("Slice", np.arange(WINDOW), [0], graph.op("Shape", head, start=1, end=2))
    offset = graph.op("Sub", places, graph.op("Unsqueeze", places, [1]))
    distance = graph.op("Add", graph.op("Clip", offset, -FARTHEST, FARTHEST), FARTHEST)
    distance = graph.op("Where", graph.op("Equal", places, 0), 2 * FARTHEST + 1, distance)
    distance = graph.op("Expand", distance, graph.op("Shape", scores))
    scores = graph.op("Add", scores, graph.op("GatherElements", by_distance, distance, axis=2))
    padding = graph.op("Equal", "firsts", graph.op("Slice", "firsts", [0], [1], [1]))
    padding = graph.op("Unsqueeze", graph.op("And", padding, graph.op("Greater", places, 0)), [1])
    return graph.op("Where", graph.op("Or", padding, graph.op("Equal", offset, 0)), -1e4, scores)


def _columns(layer: Affine, indices: Sequence[int]) -> Affine:
    return layer[0][:, indices], layer[1][list(indices)]


def _split(layer: Affine, sizes: Sequence[int]) -> list[Affine]:
    stops = accumulate(sizes)
    return [
        _columns(layer, range(stop - size, stop)) for size, stop in zip(sizes, stops, strict=True)
    ]
