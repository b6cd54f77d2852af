"""An exported encoder: one ONNX graph for each layer, so that a pass can stop at any of them."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_services.inference.batching import Batcher, layout
from arduo_services.inference.session import Session
from arduo_services.inference.vocabulary import TOKENIZER_FILE, VECTORS_FILE, Vocabulary
from arduo_services.runtime.models import StoredModel

Vectors = NDArray[np.float32]


class Window(NamedTuple):
    """One pass: its tokens, the layers wanted, and the runs of tokens whose sums are wanted."""

    ids: list[int]
    layers: Sequence[int]
    starts: NDArray[np.int64]
    stops: NDArray[np.int64]


class Encoder:
    def __init__(self, stored: StoredModel) -> None:
        self.width: int = stored.settings["width"]
        self.window: int = stored.settings["window"]
        self.vocabulary = Vocabulary(stored.file(TOKENIZER_FILE), stored.file(VECTORS_FILE))
        files = stored.settings["layers"]
        sessions = {name: Session(stored.file(name)) for name in set(files)}  # ALBERT repeats one
        self._layers = [sessions[name] for name in files]
        self.depth = len(files) - 1
        self.sums: Batcher[Window, Vectors] = Batcher(self._run, lambda window: len(window.ids))
        """For each window, [runs, layers, width]."""

    def _run(self, batch: list[Window]) -> list[Vectors]:
        lengths = [len(window.ids) for window in batch]
        placed = layout(lengths)
        offsets = [0, *accumulate(lengths)]
        starts = np.concatenate([w.starts + at for w, at in zip(batch, offsets, strict=False)])
        stops = np.concatenate([w.stops + at for w, at in zip(batch, offsets, strict=False)])
        wanted = {layer for window in batch for layer in window.layers}

        vectors = self.vocabulary.vectors(np.array(list(chain(*(window.ids for window in batch)))))
        sums = {}
        for number, layer in enumerate(self._layers[: max(wanted) + 1]):
            if number == 0:
                (hidden,) = layer.run(vectors=vectors, positions=placed["positions"])
            else:
                (hidden,) = layer.run(hidden=hidden, groups=placed["groups"])
            if number in wanted:
                sums[number] = _sums(hidden, starts, stops)

        rows = [0, *accumulate(len(window.starts) for window in batch)]
        return [
            np.stack(
                [sums[layer][first : first + len(window.starts)] for layer in window.layers], 1
            )
            for window, first in zip(batch, rows, strict=False)
        ]


def _sums(hidden: Vectors, starts: NDArray[np.int64], stops: NDArray[np.int64]) -> Vectors:
    sums = hidden[starts]
    for row in np.flatnonzero(stops - starts > 1).tolist():
        np.add.reduce(hidden[starts[row] : stops[row]], out=sums[row])
    return sums
