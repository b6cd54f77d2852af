"""Writes the graph with which `inference.session` asks the processor whether its int8 sums saturate."""

import numpy as np

from arduo_services.inference.session import SATURATION_PROBE
from arduo_services.training.graph import Graph


def main() -> None:
    graph = Graph()
    rows = graph.input("rows", np.uint8, 4, 16)
    sums = graph.op("MatMulInteger", rows, np.full((16, 16), 127, np.int8))
    SATURATION_PROBE.write_bytes(graph.serialise({"sums": sums}))


if __name__ == "__main__":
    main()
