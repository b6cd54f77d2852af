"""The general exporter: it records what a torch module does, as one ONNX graph in fp32.

A trace keeps only the branches that its example took, so callers check the result against
transformers at other lengths, the longest included.
"""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import helper

from arduo_api.errors import ArduoError, Reason
from arduo_services.embedding.traced_graph import GRAPH_FILE, WEIGHTS_FILE

_SAMPLE = Path(__file__).with_name("calibration.txt")
_OPSET = 20
_PAGE = 4096
"""Weights start at a multiple of this, so that onnxruntime can map them into memory."""
_SMALL_BYTES = 1024
"""Less stays in the graph, where onnxruntime can read it to infer shapes."""


def trace(
    module: torch.nn.Module,
    example: Mapping[str, torch.Tensor],
    outputs: Sequence[str],
    folder: Path,
) -> dict[str, bytes | Path]:
    """The graph's files. The first two axes of each input, batch and length, may later vary.

    The module loses its weights, which makes room to load the graph and check it.
    """
    # The weights are left out here and written one by one, since torch would hold several copies.
    written = io.BytesIO()
    with torch.no_grad(), _quietly():
        torch.onnx.export(
            module.eval(),
            tuple(example.values()),
            written,  # type: ignore[arg-type]
            dynamo=False,  # which is 20 times slower, and needs another package
            export_params=False,
            do_constant_folding=False,
            opset_version=_OPSET,
            input_names=list(example),
            output_names=list(outputs),
            dynamic_axes={name: {0: f"{name}_batch", 1: f"{name}_length"} for name in example},
        )
    model = onnx.load_from_string(written.getvalue())
    _write_weights(model.graph, module.state_dict(), folder / WEIGHTS_FILE)
    module.to("meta")
    return {GRAPH_FILE: model.SerializeToString(), WEIGHTS_FILE: folder / WEIGHTS_FILE}


def sample_ids(encode: Callable[[str], list[int]], most: int) -> list[list[int]]:
    """What to check an export on: the `most` subwords that it takes, a lone one, and some sentences."""
    sentences = [encode(text) for text in _SAMPLE.read_text("utf-8").splitlines()[:4]]
    longest = list(islice(cycle(chain(*sentences)), most))
    return [ids[:most] for ids in (longest, longest[:1], *sentences)]


@contextmanager
def refusing_failures(model: Any) -> Iterator[None]:
    """An unknown architecture can fail anywhere in transformers, torch or onnxruntime."""
    try:
        yield
    except (ArduoError, OSError, MemoryError):
        raise
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:300]
        message = f"Arduo cannot export this {model.config.model_type} model: {cause}"
        raise ArduoError(Reason.BAD_MODEL, message) from None


@contextmanager
def _quietly() -> Iterator[None]:
    """Tracing warns of each branch, and on failure prints its whole graph to standard output."""
    with warnings.catch_warnings(action="ignore"), patch("torch._C._jit_onnx_log", create=True):
        yield


def _write_weights(graph: onnx.GraphProto, state: Mapping[str, torch.Tensor], path: Path) -> None:
    """Turns the inputs that stand for weights into constants, with their values in `path`."""
    weights = {value.name: state[value.name] for value in graph.input if value.name in state}
    inputs = [value for value in graph.input if value.name not in weights]

    # A linear layer transposes its weights. Doing that now spares a copy of them at each load.
    nodes = []
    for node in graph.node:
        if node.op_type == "Transpose" and node.input[0] in weights:
            weights[node.output[0]] = weights[node.input[0]].permute(*node.attribute[0].ints)
        else:
            nodes.append(node)
    used = {name for node in nodes for name in _names_read(node)}
    graph.ClearField("input")
    graph.input.extend(inputs)
    graph.ClearField("node")
    graph.node.extend(nodes)

    with path.open("wb") as file:
        for name, tensor in weights.items():
            if name not in used:
                continue
            array = tensor.contiguous().numpy()
            if array.nbytes < _SMALL_BYTES:
                graph.initializer.append(onnx.numpy_helper.from_array(array, name))
            else:
                file.write(bytes(-file.tell() % _PAGE))
                graph.initializer.append(_external(name, array, file.tell()))
                file.write(array.data)


def _names_read(node: onnx.NodeProto) -> Iterator[str]:
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:  # the branches of an If, or the body of a Loop
            yield from _names_read(inner)


def _external(name: str, array: NDArray[Any], offset: int) -> onnx.TensorProto:
    tensor = onnx.TensorProto(
        name=name,
        dims=array.shape,
        data_type=helper.np_dtype_to_tensor_dtype(np.dtype(array.dtype)),
        data_location=onnx.TensorProto.EXTERNAL,
    )
    for key, value in (("location", WEIGHTS_FILE), ("offset", offset), ("length", array.nbytes)):
        tensor.external_data.add(key=key, value=str(value))
    return tensor
