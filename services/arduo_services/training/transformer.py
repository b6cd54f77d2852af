"""The BERT family's layers as ONNX nodes. Only this module knows how transformers names them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from arduo_api.errors import ArduoError, Reason
from arduo_services.training.graph import CONTRIB, Graph, affine, values

_POSITIONS_AFTER_PADDING = ("roberta", "xlm-roberta", "camembert")
ARCHITECTURES = ("bert", "albert", "electra", *_POSITIONS_AFTER_PADDING)
_ACTIVATIONS = {"gelu": "none", "gelu_new": "tanh", "gelu_pytorch_tanh": "tanh"}


@dataclass(frozen=True)
class Layer:
    """The torch modules of one layer."""

    query: Any
    key: Any
    value: Any
    attended: Any
    attended_norm: Any
    widen: Any
    narrow: Any
    final_norm: Any


def in_bert_family(config: Any) -> bool:
    """Whether `Transformer` can write its layers. Any other encoder is traced."""
    return (
        config.model_type in ARCHITECTURES
        and not getattr(config, "is_decoder", False)
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and config.hidden_act in _ACTIVATIONS
    )


def check_bert_family(config: Any, name: str) -> None:
    if not in_bert_family(config):
        raise ArduoError(
            Reason.BAD_MODEL,
            f"{name} is a {config.model_type} model, and this needs one of "
            f"{', '.join(ARCHITECTURES)}, with absolute positions and GELU",
        )


class Transformer:
    """A transformers encoder whose subword vectors are looked up outside the graph."""

    def __init__(self, encoder: Any) -> None:
        self._encoder = encoder
        self._config = config = encoder.config
        self._first = (
            config.pad_token_id + 1 if config.model_type in _POSITIONS_AFTER_PADDING else 0
        )
        self.window: int = config.max_position_embeddings - self._first
        self.width: int = config.hidden_size
        self.layers = _layers(encoder)

    def embed(self, graph: Graph, vectors: str) -> str:
        """Layer 0, from subword vectors [tokens, their width]."""
        parts = self._encoder.embeddings
        table = values(parts.position_embeddings.weight)[self._first :]
        table = table + values(parts.token_type_embeddings.weight)[0]
        positions = graph.op("Gather", table, graph.input("positions", np.int64, "tokens"))
        hidden = _add_and_norm(graph, vectors, positions, parts.LayerNorm)
        widen = getattr(self._encoder.encoder, "embedding_hidden_mapping_in", None)
        if widen := widen or getattr(self._encoder, "embeddings_project", None):
            weights, bias = affine(widen)
            hidden = graph.op("Add", graph.op("MatMul", hidden, weights), bias)
        return hidden

    def apply(self, graph: Graph, layer: Layer, hidden: str) -> str:
        """One layer over [tokens, width]: sequences end to end, as `batching.layout` describes."""
        parts = graph.linear(hidden, *map(affine, (layer.query, layer.key, layer.value)))

        def attend(inner: Graph, group: str) -> str:
            start, stop, length = (inner.op("Gather", group, [column]) for column in range(3))
            shape = inner.op("Concat", [-1], length, [self.width], axis=0)
            own = [
                inner.op("Reshape", inner.op("Slice", part, start, stop), shape) for part in parts
            ]
            mixed = inner.op(
                "MultiHeadAttention",
                *own,
                domain=CONTRIB,
                num_heads=self._config.num_attention_heads,
            )
            return inner.op("Reshape", mixed, [-1, self.width])

        context = graph.concatenated(graph.input("groups", np.int64, "count", 3), attend)
        (attended,) = graph.linear(context, affine(layer.attended))
        hidden = _add_and_norm(graph, attended, hidden, layer.attended_norm)
        (wide,) = graph.linear(hidden, affine(layer.widen))
        wide = graph.op("Gelu", wide, approximate=_ACTIVATIONS[self._config.hidden_act])
        (narrow,) = graph.linear(wide, affine(layer.narrow))
        return _add_and_norm(graph, narrow, hidden, layer.final_norm)


def _add_and_norm(graph: Graph, value: str, skip: str, norm: Any) -> str:
    """onnxruntime's fused SkipLayerNormalization is seven times slower on a CPU than these two."""
    scale, shift = values(norm.weight), values(norm.bias)
    return graph.op(
        "LayerNormalization", graph.op("Add", value, skip), scale, shift, epsilon=norm.eps
    )


def _layers(encoder: Any) -> list[Layer]:
    """ALBERT repeats its layers, so its list holds equal entries."""
    config = encoder.config
    if config.model_type != "albert":
        return [
            Layer(
                block.attention.self.query,
                block.attention.self.key,
                block.attention.self.value,
                block.attention.output.dense,
                block.attention.output.LayerNorm,
                block.intermediate.dense,
                block.output.dense,
                block.output.LayerNorm,
            )
            for block in encoder.encoder.layer
        ]
    groups = encoder.encoder.albert_layer_groups
    depth = config.num_hidden_layers
    return [
        Layer(
            block.attention.query,
            block.attention.key,
            block.attention.value,
            block.attention.dense,
            block.attention.LayerNorm,
            block.ffn,
            block.ffn_output,
            block.full_layer_layer_norm,
        )
        for index in range(depth)
        for block in groups[index * len(groups) // depth].albert_layers
    ]
