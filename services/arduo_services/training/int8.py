"""Int8 graphs in which a token's result does not depend on the rest of its batch.

Weights have a scale for each output, and activations one for each token, found as the graph runs.
A few channels of a transformer's activations are far larger than the rest, and would leave those
only a few levels; so, as in SmoothQuant, each channel first shares its range with its weights.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_services.inference.session import Session
from arduo_services.training.graph import CONTRIB, Affine, Floats, Graph

Feed = Mapping[str, NDArray[Any]]
Builder = Callable[[Graph], Mapping[str, str]]
"""Adds a network to a graph, and names its outputs."""

_ZERO = np.uint8(128)  # x86 multiplies unsigned activations by signed weights


class _Channels(NamedTuple):
    """What calibration saw at the input of one `linear`."""

    largest: Floats
    mean: Floats


def quantised(build: Builder, calibration: Iterable[Feed]) -> bytes:
    """The network with each `linear` in int8. Their inputs must be [tokens, width]."""
    graph = Graph()
    build(graph)
    session = Session(graph.serialise({f"seen{n}": v for n, v in enumerate(graph.projected)}))
    seen: list[list[_Channels]] = [[] for _ in graph.projected]
    for feed in calibration:
        for batches, rows in zip(seen, session.run(**feed), strict=True):
            batches.append(_Channels(np.abs(rows).max(axis=0), rows.mean(axis=0)))
    graph = _Int8Graph(
        [
            _Channels(np.max([b.largest for b in s], 0), np.mean([b.mean for b in s], 0))
            for s in seen
        ]
    )
    return graph.serialise(build(graph))


class _Int8Graph(Graph):
    def __init__(self, seen: Sequence[_Channels]) -> None:
        super().__init__()
        self._seen = iter(seen)

    def linear(self, value: str, *layers: Affine) -> list[str]:
        largest, mean = next(self._seen)
        heaviest = np.max([np.abs(weights).max(axis=1) for weights, _ in layers], axis=0)
        smoothing = np.sqrt((largest + 0.02 * largest.mean() + 1e-9) / (heaviest + 1e-6))
        value = self.op("Mul", value, 1 / smoothing)
        highest, lowest = (
            self.op(f"Reduce{end}", value, [1], keepdims=0) for end in ("Max", "Min")
        )
        step = self.op("Mul", self.op("Max", highest, self.op("Neg", lowest), 1e-20), 1 / 127)
        zeros = self.op("Expand", _ZERO, self.op("Shape", step))
        rounded = self.op("QuantizeLinear", value, step, zeros, axis=0)
        step = self.op("Unsqueeze", step, [1])
        outputs = []
        for weights, bias in layers:
            weights = weights * smoothing[:, None]
            scales = np.abs(weights).max(axis=0) / 127 + 1e-20
            integers = np.rint(weights / scales).astype(np.int8)
            bias = bias + (mean / smoothing) @ (weights - integers * scales)  # the rounding's drift
            product = self.op(
                "MatMulIntegerToFloat", rounded, integers, 1.0, scales, _ZERO, domain=CONTRIB
            )
            outputs.append(self.op("Add", self.op("Mul", product, step), bias))
        return outputs
