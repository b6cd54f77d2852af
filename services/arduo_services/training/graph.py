"""Writes ONNX graphs node by node, so that they hold just the fused operators that we want."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import compose, helper, numpy_helper

Floats = NDArray[np.float32]
Affine = tuple[Floats, Floats]
"""Weights [inputs, outputs] and bias [outputs]."""

CONTRIB = "com.microsoft"
"""The domain of onnxruntime's own operators."""
ML = "ai.onnx.ml"
OPSETS = {"": 21, ML: 3}


def values(parameter: Any) -> Floats:
    """A torch parameter as an array."""
    array: Floats = parameter.detach().float().numpy()
    return array


def affine(module: Any) -> Affine:
    """The parameters of a torch `Linear`."""
    return values(module.weight).T, values(module.bias)


class Graph:
    """Methods return the name of the value that they add."""

    def __init__(self, real: type = np.float32, prefix: str = "") -> None:
        self.real = real
        """The type that floating-point constants take."""
        self._prefix = prefix
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self.projected: list[str] = []
        """The input of each `linear` so far."""

    def input(self, name: str, dtype: type, *shape: int | str) -> str:
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        if all(name != other.name for other in self._inputs):
            self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def constant(self, value: Any) -> str:
        array = np.asarray(value)
        return self._stored(array.astype(self.real) if array.dtype.kind == "f" else array)

    def _stored(self, array: NDArray[Any]) -> str:
        self._constants.append(
            numpy_helper.from_array(array, f"{self._prefix}c{len(self._constants)}")
        )
        return self._constants[-1].name

    def exact(self, value: Any) -> str:
        """A float64 constant."""
        return self._stored(np.asarray(value, np.float64))

    def compact(self, weights: Floats) -> str:
        """A float32 constant that is stored in half the space."""
        return self.op("Cast", self._stored(weights.astype(np.float16)), to=onnx.TensorProto.FLOAT)

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input that is no name becomes a constant."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"{self._prefix}v{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def linear(self, value: str, *layers: Affine) -> list[str]:
        """Each layer applied to the last axis of the one value."""
        self.projected.append(value)
        return [self.op("Add", self.op("MatMul", value, weights), bias) for weights, bias in layers]

    def concatenated(self, rows: str, body: Callable[["Graph", str], str]) -> str:
        """The results of `body` for each row of `rows`, joined along their first axis."""
        inner = Graph(self.real, f"{self._prefix}loop{len(self._nodes)}")
        step = inner.input(inner._prefix + "step", np.int64)
        going = inner.input(inner._prefix + "going", np.bool_)
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(self.real))
        so_far = helper.make_tensor_sequence_value_info(inner._prefix + "so_far", kind, None)
        inner._inputs.append(so_far)
        longer = inner.op(
            "SequenceInsert", so_far.name, body(inner, inner.op("Gather", rows, step))
        )
        steps = inner._finished([inner.op("Identity", going), longer])
        count = self.op("Gather", self.op("Shape", rows), 0)
        results = self.op("Loop", count, "", self.op("SequenceEmpty", dtype=kind), body=steps)
        return self.op("ConcatFromSequence", results, axis=0)

    def inline(self, model: onnx.ModelProto, **inputs: str) -> list[str]:
        """Another model's outputs, given a value for each of its inputs."""
        prefix = f"{self._prefix}m{len(self._nodes)}/"
        inner = compose.add_prefix(model, prefix).graph
        self._nodes += [helper.make_node("Identity", [v], [prefix + k]) for k, v in inputs.items()]
        self._nodes += inner.node
        self._constants += inner.initializer
        return [output.name for output in inner.output]

    def serialise(self, outputs: Mapping[str, str]) -> bytes:
        """`outputs` gives values their public names."""
        self._nodes += [helper.make_node("Identity", [v], [name]) for name, v in outputs.items()]
        sets = [helper.make_opsetid(*pair) for pair in {**OPSETS, CONTRIB: 1}.items()]
        model = helper.make_model(self._finished(outputs), opset_imports=sets, ir_version=10)
        serialised: bytes = model.SerializeToString()
        return serialised

    def _finished(self, outputs: Iterable[str]) -> onnx.GraphProto:
        results = [helper.make_empty_tensor_value_info(name) for name in outputs]
        return helper.make_graph(self._nodes, "arduo", self._inputs, results, self._constants)
