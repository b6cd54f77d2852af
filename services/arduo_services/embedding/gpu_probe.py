"""Tries a GPU with the operators that encoders use. A provider may start, and yet run none of them."""

import numpy as np

from arduo_api.errors import ArduoError, Reason
from arduo_services.embedding.encoder import Vectors, Window
from arduo_services.embedding.gpu_encoder import graph_inputs
from arduo_services.embedding.gpu_graph import Array, Embeddings, Layer, Linear, Norm, gpu_graph
from arduo_services.inference.session import Session

_WIDTH, _HEADS = 64, 2
_LENGTH = 40
"""Providers have other kernels for very short sequences."""
_TOLERANCES: dict[type, float] = {np.float32: 1e-3, np.float16: 0.1}


def probe(device: str, real: type) -> None:
    """Raises unless a tiny encoder gives the same numbers there as on the CPU."""
    found, expected = _trial(device, real), _trial("cpu", np.float32)
    if not np.allclose(found, expected, rtol=0, atol=_TOLERANCES[real]):
        raise ArduoError(
            Reason.NO_DEVICE,
            f"{device} gives other numbers than the CPU for a trial encoder; update the GPU's driver",
        )


def _trial(device: str, real: type) -> Vectors:
    chance = np.random.default_rng(0)

    def random(*shape: int) -> Array:
        return chance.normal(0, 0.1, shape).astype(real)

    linear = Linear(random(_WIDTH, _WIDTH), random(_WIDTH))
    norm = Norm(1 + random(_WIDTH), random(_WIDTH), 1e-5)
    layer = Layer(linear, linear, linear, linear, linear, linear, norm, norm, _HEADS, False)
    layers = [layer, layer._replace(tanh_gelu=True)]
    graph = gpu_graph(Embeddings(random(_LENGTH, _WIDTH), norm, linear), layers, [2], real, device)
    windows = [Window([0, 1, 2], [2], [0], [3]), Window(list(range(_LENGTH)), [2], [0, 1], [1, 4])]
    distinct, inputs = graph_inputs(windows, real)
    session = Session(graph, device=device, as_written=True)
    (sums,) = session.run(subwords=random(len(distinct), _WIDTH), **inputs)
    return sums
