"""An exported encoder: one ONNX graph for each layer, so that a pass can stop at any of them."""

import threading
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.call import Call
from arduo_services.inference.batching import TOKEN_BUDGET, Batcher, cores, layout
from arduo_services.inference.session import Session
from arduo_services.inference.vocabulary import TOKENIZER_FILE, VECTORS_FILE, Vocabulary
from arduo_services.runtime.models import StoredModel

Vectors = NDArray[np.float32]

_GPU_TOKEN_BUDGET = 16_384
_WIDE = 768
"""From this width, a full batch overflows a core's cache, and one sentence is worth several cores."""
_MOST_THREADS = 8


class Window(NamedTuple):
    """One pass: its tokens, the layers wanted, and the runs of tokens whose sums are wanted."""

    ids: list[int]
    layers: Sequence[int]
    starts: NDArray[np.int64]
    stops: NDArray[np.int64]


class Encoder:
    def __init__(self, stored: StoredModel, device: str = "cpu") -> None:
        self.width: int = stored.settings["width"]
        self.window: int = stored.settings["window"]
        self.precision: str = stored.settings["precision"]
        self.device = "cpu" if self.precision == "int8" else device
        self.budget = TOKEN_BUDGET // 2 if self.width >= _WIDE else TOKEN_BUDGET
        if self.device == "cuda":
            self.budget = _GPU_TOKEN_BUDGET
        self.vocabulary = Vocabulary(stored.file(TOKENIZER_FILE), stored.file(VECTORS_FILE))
        self.depth = len(stored.settings["layers"]) - 1
        self._stored = stored
        self._sessions: dict[int, list[Session]] = {}
        self._lock = threading.Lock()
        self._batched = Batcher(self._run, lambda window: len(window.ids), self.budget)
        self._callers: set[object] = set()

    def sums(self, windows: Sequence[Window], call: Call | None = None) -> list[Vectors]:
        """For each window, [runs, layers, width]."""
        self._callers.add(caller := object())
        try:
            alone = len(windows) == len(self._callers) == 1
            if alone and self.width >= _WIDE and self.device == "cpu":
                return self._run(list(windows), min(cores(), _MOST_THREADS))
            return self._batched(windows, call)
        finally:
            self._callers.remove(caller)

    def _layers(self, threads: int) -> list[Session]:
        """A session's threads are fixed, so each count has its own, loaded at first use."""
        with self._lock:
            if threads not in self._sessions:
                files = self._stored.settings["layers"]  # ALBERT's repeat
                fast_kernel = self._stored.settings.get("weight_bits", 8) < 8
                loaded = {
                    name: Session(self._stored.file(name), threads, self.device, fast_kernel)
                    for name in set(files)
                }
                self._sessions[threads] = [loaded[name] for name in files]
            return self._sessions[threads]

    def _run(self, batch: list[Window], threads: int = 1) -> list[Vectors]:
        lengths = [len(window.ids) for window in batch]
        placed = layout(lengths)
        offsets = [0, *accumulate(lengths)]
        starts = np.concatenate([w.starts + at for w, at in zip(batch, offsets, strict=False)])
        stops = np.concatenate([w.stops + at for w, at in zip(batch, offsets, strict=False)])
        wanted = {layer for window in batch for layer in window.layers}

        vectors = self.vocabulary.vectors(np.array(list(chain(*(window.ids for window in batch)))))
        vectors = vectors.astype(np.float16 if self.precision == "fp16" else np.float32, copy=False)
        sums = {}
        for number, layer in enumerate(self._layers(threads)[: max(wanted) + 1]):
            if number == 0:
                hidden = layer.run_bound(vectors=vectors, positions=placed["positions"])
            else:
                hidden = layer.run_bound(hidden=hidden, groups=placed["groups"])
            if number in wanted:
                sums[number] = _sums(hidden.numpy().astype(np.float32, copy=False), starts, stops)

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
