"""Int8 graphs in which a token's result does not depend on the rest of its batch.

Weights have a scale for each output, and activations one for each token, found as the graph runs.
A few channels of a transformer's activations are far larger than the rest, and would leave those
only a few levels; so, as in SmoothQuant, each channel first shares its range with its weights.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_services.inference.session import Session
from arduo_services.training.graph import CONTRIB, Affine, Floats, Graph

Feed = Mapping[str, NDArray[Any]]
Builder = Callable[[Graph], Mapping[str, str]]
"""Adds a network to a graph, and names its outputs."""

_SHARES = (0.3, 0.4, 0.5, 0.6)
"""How much of a channel's range may move to its weights."""
_ZEROS = np.arange(8, 256, 8)
"""The unsigned level that may stand for 0. After GELU, little lies below it."""


def quantised(build: Builder, calibration: Iterable[Feed], weight_bits: int = 8) -> bytes:
    """The network with each `linear` in int8. Their inputs must be [tokens, width]."""
    graph = Graph()
    build(graph)
    session = Session(graph.serialise({f"seen{n}": v for n, v in enumerate(graph.projected)}))
    seen = zip(*(session.run(**feed) for feed in calibration), strict=True)
    graph = _Int8Graph(map(np.concatenate, seen), 2 ** (weight_bits - 1) - 1)
    return graph.serialise(build(graph))


class _Rounding(NamedTuple):
    noise: float
    """The variance that rounding is expected to add to the outputs."""
    smoothing: Floats
    zero: int


def _best_rounding(seen: Floats, weights: Floats, top: int) -> _Rounding:
    largest, heaviest = np.abs(seen).max(axis=0), np.abs(weights).max(axis=1) + 1e-6
    largest += 0.02 * largest.mean() + 1e-9  # a channel that was quiet here may not be elsewhere
    candidates = []
    for share in _SHARES:
        smoothing = largest**share / heaviest ** (1 - share)
        inputs, scaled = seen / smoothing, weights * smoothing[:, None]
        highest, lowest = inputs.max(axis=1, keepdims=True), inputs.min(axis=1, keepdims=True)
        steps = (np.maximum(highest / (255 - _ZEROS), -lowest / _ZEROS) ** 2).mean(axis=0)
        of_inputs = steps.min() * (scaled**2).sum()
        of_weights = ((np.abs(scaled).max(axis=0) / top) ** 2).sum() * inputs.var(axis=0).sum()
        candidates.append(_Rounding(of_inputs + of_weights, smoothing, int(_ZEROS[steps.argmin()])))
    return min(candidates, key=lambda candidate: candidate.noise)


class _Int8Graph(Graph):
    def __init__(self, seen: Iterable[Floats], top: int) -> None:
        """`top` is the largest integer that a weight may become."""
        super().__init__()
        self._seen, self._top = iter(seen), top

    def linear(self, value: str, *layers: Affine) -> list[str]:
        seen = next(self._seen)
        _, smoothing, level = _best_rounding(
            seen, np.hstack([weights for weights, _ in layers]), self._top
        )
        zero = np.uint8(level)  # x86 multiplies unsigned activations by signed weights
        value = self.op("Mul", value, 1 / smoothing)
        above, below = (
            self.op("Mul", self.op(f"Reduce{end}", value, [1], keepdims=0), 1 / room)
            for end, room in (("Max", 255 - level), ("Min", -level))
        )
        step = self.op("Max", above, below, 1e-20)
        zeros = self.op("Expand", zero, self.op("Shape", step))
        rounded = self.op("QuantizeLinear", value, step, zeros, axis=0)
        step = self.op("Unsqueeze", step, [1])
        outputs = []
        for weights, bias in layers:
            weights = weights * smoothing[:, None]
            scales = np.abs(weights).max(axis=0) / self._top + 1e-20
            integers = np.rint(weights / scales).astype(np.int8)
            drift = (seen.mean(axis=0) / smoothing) @ (weights - integers * scales)
            product = self.op(
                "MatMulIntegerToFloat", rounded, integers, 1.0, scales, zero, domain=CONTRIB
            )
            outputs.append(self.op("Add", self.op("Mul", product, step), bias + drift))
        return outputs
