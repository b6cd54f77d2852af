"""Int8 graphs in which a token's result does not depend on the other sequences of its batch."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arduo_services.inference.session import Session
from arduo_services.training.graph import Graph

Feed = Mapping[str, NDArray[Any]]
Builder = Callable[[Graph], Mapping[str, str]]

MODE = {"dynamic": lambda index, width: False, "alpha": 0.5, "smooth": lambda index, width: True}


def quantised(build: Builder, calibration: Iterable[Feed]) -> bytes:
    graph = Graph()
    build(graph)
    session = Session(graph.serialise(dict(zip(map(str, range(999)), graph.projected))))
    seen = [[] for _ in graph.projected]
    for feed in calibration:
        for rows, output in zip(seen, session.run(**feed), strict=True):
            rows.append(output.reshape(-1, output.shape[-1]))
    graph = _Int8Graph([np.concatenate(rows) for rows in seen])
    return graph.serialise(build(graph))


class _Int8Graph(Graph):
    def __init__(self, samples):
        super().__init__()
        self._samples = samples

    def linear(self, value, *layers):
        index = len(self.projected)
        x = self._samples[index]
        self.projected.append(value)
        wmax = np.max([np.abs(w).max(1) for w, _ in layers], 0) + 1e-6
        a = MODE["alpha"]
        smooth = (np.abs(x).max(0) + 1e-3) ** a / wmax ** (1 - a)
        if MODE["smooth"](index, x.shape[1]):
            value = self.op("Mul", value, 1 / smooth)
        else:
            smooth = np.ones_like(smooth)
        x = x / smooth
        outs = []
        dyn = MODE["dynamic"](index, x.shape[1])
        if dyn:
            top = self.op("ReduceMax", self.op("Abs", value), [-1])
            q = self.op("QuantizeLinear", self.op("Div", value, top), 1 / 127, np.uint8(128))
            scale, zero = 1 / 127, 128
        else:
            lo, hi = min(x.min(), 0), x.max()
            scale = float(hi - lo) / 255
            zero = round(-lo / scale)
            q = self.op("QuantizeLinear", value, scale, np.uint8(zero))
        for w, b in layers:
            w = w * smooth[:, None]
            ws = np.abs(w).max(0) / 127 + 1e-12
            wq = np.rint(w / ws).astype(np.int8)
            b = (b + x.mean(0) @ (w - wq * ws)).astype(np.float32)
            if dyn:
                y = self.op("MatMulIntegerToFloat", q, wq, scale, ws, np.uint8(zero))
                outs.append(self.op("Add", self.op("Mul", y, top), b))
            else:
                outs.append(
                    self.op("MatMulIntegerToFloat", q, wq, scale, ws, np.uint8(zero), "", b)
                )
        return outs
