"""One ONNX graph for a whole pass on a GPU, from subword vectors to pooled sums.

It is put together at load time from the weights in an export's layer files, so any export serves
and torch is not needed. CUDA and WebGPU run the same nodes, but for attention. No node computes a
shape, so nothing goes back to the host before the end.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from arduo_services.training.graph import CONTRIB, Graph

Array = NDArray[Any]


class Linear(NamedTuple):
    weights: Array
    bias: Array


class Norm(NamedTuple):
    scale: Array
    shift: Array
    epsilon: float


class Embeddings(NamedTuple):
    positions: Array
    norm: Norm
    widen: Linear | None
    """ALBERT's subword vectors are narrower than its layers."""


class Layer(NamedTuple):
    query: Linear
    key: Linear
    value: Linear
    attended: Linear
    widen: Linear
    narrow: Linear
    attended_norm: Norm
    final_norm: Norm
    heads: int
    tanh_gelu: bool


class _ExportedGraph:
    """A file that `training/transformer.py` wrote. Its parts are in the order that they run."""

    def __init__(self, path: Path) -> None:
        graph = onnx.load_model_from_string(path.read_bytes()).graph
        self._nodes = list(graph.node)
        self._constants = {
            tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer
        }

    def nodes(self, kind: str) -> list[onnx.NodeProto]:
        return [node for node in self._nodes if node.op_type == kind]

    def constant(self, node: onnx.NodeProto, place: int) -> Array:
        return self._constants[node.input[place]]

    def linears(self) -> list[Linear]:
        additions = {node.input[0]: node for node in self.nodes("Add")}
        return [
            Linear(self.constant(node, 1), self.constant(additions[node.output[0]], 1))
            for node in self.nodes("MatMul")
        ]

    def norms(self) -> list[Norm]:
        return [
            Norm(self.constant(node, 1), self.constant(node, 2), _attribute(node, "epsilon"))
            for node in self.nodes("LayerNormalization")
        ]


def _attribute(node: onnx.NodeProto, name: str) -> Any:
    return helper.get_node_attr_value(node, name)


def read_embeddings(path: Path) -> Embeddings:
    exported = _ExportedGraph(path)
    (lookup,), (norm,) = exported.nodes("Gather"), exported.norms()
    return Embeddings(exported.constant(lookup, 0), norm, next(iter(exported.linears()), None))


def read_layer(path: Path) -> Layer:
    exported = _ExportedGraph(path)
    query, key, value, attended, widen, narrow = exported.linears()
    attended_norm, final_norm = exported.norms()
    (loop,), (gelu,) = exported.nodes("Loop"), exported.nodes("Gelu")
    (attention,) = (n for n in _attribute(loop, "body").node if n.op_type == "MultiHeadAttention")
    heads = _attribute(attention, "num_heads")
    tanh_gelu = _attribute(gelu, "approximate") == b"tanh"
    return Layer(
        query, key, value, attended, widen, narrow, attended_norm, final_norm, heads, tanh_gelu
    )


def gpu_graph(
    embeddings: Embeddings,
    layers: Sequence[Layer],
    wanted: Collection[int],
    real: type,
    device: str,
) -> bytes:
    """Has an output, [runs, width] in float32, for each wanted layer, from the lowest up.

    `real` is the type that the layers compute in. `gpu_encoder.graph_inputs` describes the inputs.
    """
    graph = _SharingGraph(real)
    subwords = graph.input("subwords", real, "distinct", embeddings.positions.shape[1])
    ids = graph.input("ids", np.int32, "windows", "length")
    positions = graph.input("positions", np.int32, "windows", "length")
    padding = graph.input("padding", real, "windows", 1, 1, "length")
    members = graph.input("members", np.float32, "windows", "most_runs", "length")
    runs = graph.input("runs", np.int32, "runs")

    hidden = graph.op("Gather", subwords, ids)
    placed = graph.op("Gather", embeddings.positions, positions)
    hidden = _add_and_norm(graph, hidden, placed, embeddings.norm)
    width = embeddings.positions.shape[1]
    if embeddings.widen:
        (hidden,) = graph.linear(hidden, embeddings.widen)
        width = len(embeddings.widen.bias)
    states = [hidden]

    if device == "webgpu":
        attend = partial(_plain_attention, graph, padding)
    else:
        square = graph.op("Add", padding, graph.op("Transpose", padding, perm=[0, 1, 3, 2]))
        attend = partial(_fused_attention, graph, square)
    for layer in layers[: max(wanted)]:
        states.append(_layer(graph, layer, states[-1], attend))

    outputs = {}
    for number in sorted(wanted):
        state = states[number]
        if real is not np.float32:  # a sum of hundreds of tokens is too much for 16 bits
            state = graph.op("Cast", state, to=onnx.TensorProto.FLOAT)
        sums = graph.op("Reshape", graph.op("MatMul", members, state), [-1, width])
        outputs[f"layer{number}"] = graph.op("Gather", sums, runs)
    return graph.serialise(outputs)


def _fused_attention(
    graph: Graph, bias: str, layer: Layer, query: str, key: str, value: str
) -> str:
    """`bias` is [windows, 1, length, length]."""
    inputs = query, key, value, "", "", bias
    return graph.op("MultiHeadAttention", *inputs, num_heads=layer.heads, domain=CONTRIB)


def _plain_attention(
    graph: Graph, bias: str, layer: Layer, query: str, key: str, value: str
) -> str:
    """From 32 tokens, the WebGPU plug-in's MultiHeadAttention gives wrong numbers on some adapters."""
    width = len(layer.query.bias)
    head_width = width // layer.heads

    def by_head(vectors: str, order: list[int]) -> str:
        split = graph.op("Reshape", vectors, [0, 0, layer.heads, head_width])
        return graph.op("Transpose", split, perm=order)

    query = graph.op("Mul", query, head_width**-0.5)
    scores = graph.op("MatMul", by_head(query, [0, 2, 1, 3]), by_head(key, [0, 2, 3, 1]))
    shares = graph.op("Softmax", graph.op("Add", scores, bias))
    mixed = graph.op("MatMul", shares, by_head(value, [0, 2, 1, 3]))
    return graph.op("Reshape", graph.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, width])


def _layer(graph: Graph, layer: Layer, hidden: str, attend: Callable[..., str]) -> str:
    # Two biases need no pass over the batch. The keys' adds the same to all of a query's scores,
    # which softmax ignores. The values' comes through attention unchanged, and joins the next.
    (query,) = graph.linear(hidden, layer.query)
    key = graph.op("MatMul", hidden, layer.key.weights)
    value = graph.op("MatMul", hidden, layer.value.weights)
    carried = layer.value.bias.astype(np.float32) @ layer.attended.weights.astype(np.float32)
    attended = graph.op("MatMul", attend(layer, query, key, value), layer.attended.weights)
    attended_bias = layer.attended.bias + carried
    hidden = _add_and_norm(graph, attended, hidden, layer.attended_norm, attended_bias)

    wide = graph.op("MatMul", hidden, layer.widen.weights)
    gelu = "FastGelu" if layer.tanh_gelu else "BiasGelu"
    wide = graph.op(gelu, wide, layer.widen.bias, domain=CONTRIB)
    narrow = graph.op("MatMul", wide, layer.narrow.weights)
    return _add_and_norm(graph, narrow, hidden, layer.final_norm, layer.narrow.bias)


def _add_and_norm(graph: Graph, value: str, skip: str, norm: Norm, *bias: Array) -> str:
    inputs = value, skip, norm.scale, norm.shift, *bias
    return graph.op("SkipLayerNormalization", *inputs, epsilon=norm.epsilon, domain=CONTRIB)


class _SharingGraph(Graph):
    """Stores an array once, however many nodes use it: ALBERT's layers share their weights."""

    def __init__(self, real: type) -> None:
        super().__init__(real)
        self._names: dict[int, tuple[str, Any]] = {}

    def constant(self, value: Any) -> str:
        if id(value) not in self._names:
            self._names[id(value)] = super().constant(value), value  # held, so its id stays its own
        return self._names[id(value)][0]
