"""A BiLSTM in integers, in which a sentence's result does not depend on the rest of its batch.

onnxruntime's `DynamicQuantizeLSTM` scales its inputs, and its hidden states at each step, by their
least and greatest value in the whole batch. So each row gets two more inputs and two more hidden
units, which are pinned to the ends of the range and feed nothing. The scales are then constants.
"""

from typing import Any

import numpy as np

from arduo_services.training.graph import CONTRIB, Floats, Graph, values

WEIGHT_BITS = 7
"""With 8, the fast kernel could overflow on an x86 processor without VNNI."""

_INPUT_RANGE = 5.0
"""The inputs are normalised, so few are clipped to this."""
_SATURATED = 30.0
"""A gate with this bias is fully open, and a cell with this state gives 1."""


def bidirectional_lstm(graph: Graph, lstm: Any, inputs: str, lengths: str) -> str:
    """torch's one-layer `lstm` over `inputs` [longest, batch, width], with both directions joined."""
    op, size = graph.op, lstm.hidden_size
    pinned = op("Clip", inputs, -_INPUT_RANGE, _INPUT_RANGE)
    for end in (-_INPUT_RANGE, _INPUT_RANGE):
        pinned = op("Pad", pinned, [0, 1], end, [2])

    biases = _by_gate(lstm, "bias_ih") + _by_gate(lstm, "bias_hh")
    biases[:, :, size:] = (
        np.array([-1, 1, 1, 0])[:, None] * _SATURATED
    )  # these units keep their state
    biases = np.pad(biases.reshape(2, -1), [(0, 0), (0, biases[0].size)])
    shape = op("Concat", [2], op("Shape", lengths), [size + 2], axis=0)
    ends = np.array([0] * size + [-1, 1], np.float32)
    states = op("Expand", ends, shape), op("Expand", _SATURATED * ends, shape)

    weights, *weight_scaling = _integers(_by_gate(lstm, "weight_ih"))
    recurrence, *recurrence_scaling = _integers(_by_gate(lstm, "weight_hh"))
    found = op(
        "DynamicQuantizeLSTM",
        *(pinned, weights, recurrence, biases, lengths, *states, ""),
        *weight_scaling,
        *recurrence_scaling,
        domain=CONTRIB,
        direction="bidirectional",
        hidden_size=size + 2,
    )
    found = op("Transpose", op("Slice", found, [0], [size], [3]), perm=[0, 2, 1, 3])
    return op("Reshape", found, [0, 0, -1])


def _by_gate(lstm: Any, name: str) -> Floats:
    """A parameter as [directions, gates, units, ...], with zeros for the two pinned units.

    torch orders the gates input, forget, cell, output; ONNX input, output, forget, cell.
    """
    both = np.stack([values(getattr(lstm, name + suffix)) for suffix in ("_l0", "_l0_reverse")])
    gates = both.reshape(2, 4, lstm.hidden_size, *both.shape[2:])[:, [0, 3, 1, 2]]
    padded: Floats = np.pad(gates, [(0, 0), (0, 0), *[(0, 2)] * (gates.ndim - 2)])
    return padded


def _integers(gates: Floats) -> tuple[Any, Floats, Any]:
    """Weights [directions, inputs, outputs], and each output's scale and zero."""
    weights = gates.reshape(2, -1, gates.shape[-1]).transpose(0, 2, 1)
    scales = np.abs(weights).max(axis=1) / (2 ** (WEIGHT_BITS - 1) - 1) + 1e-20
    return (
        np.rint(weights / scales[:, None]).astype(np.int8),
        scales,
        np.zeros_like(scales, np.int8),
    )
