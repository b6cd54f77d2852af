"""An exported encoder on the CPU: a graph for each layer, so that a pass can stop at any of them."""

import threading
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.arrays import Indices, boundaries, integers
from arduo_api.call import Call
from arduo_services.inference.batching import TOKEN_BUDGET, Batcher, cores, layout
from arduo_services.inference.session import Session
from arduo_services.inference.vocabulary import TOKENIZER_FILE, VECTORS_FILE, Vocabulary
from arduo_services.runtime.models import StoredModel

Vectors = NDArray[np.float32]

_WIDE = 768
"""From this width, a full batch overflows a core's cache, and one sentence is worth several cores."""
_MOST_THREADS = 8


class Window(NamedTuple):
    """One pass: its tokens, the layers wanted, and the runs of tokens whose sums are wanted."""

    ids: list[int]
    layers: Sequence[int]
    starts: Sequence[int]
    stops: Sequence[int]


class Encoder:
    def __init__(self, stored: StoredModel) -> None:
        self.width: int = stored.settings["width"]
        self.window: int = stored.settings["window"]
        self.precision: str = stored.settings["precision"]
        self.device = "cpu"
        self.budget = TOKEN_BUDGET // 2 if self.width >= _WIDE else TOKEN_BUDGET
        self.vocabulary = Vocabulary(stored.file(TOKENIZER_FILE), stored.file(VECTORS_FILE))
        self._files: list[str] = stored.settings["layers"]
        self.depth = len(self._files) - 1
        self._stored = stored
        self._sessions: dict[tuple[str, int], Session] = {}
        self._lock = threading.Lock()
        self._batched = Batcher(self._run, lambda window: len(window.ids), self.budget)
        self._callers: set[object] = set()

    def sums(self, windows: Sequence[Window], call: Call | None = None) -> list[Vectors]:
        """For each window, [runs, layers, width]."""
        self._callers.add(caller := object())
        try:
            alone = len(windows) == len(self._callers) == 1
            if alone and self.width >= _WIDE:
                return self._run(list(windows), min(cores(), _MOST_THREADS))
            return self._batched(windows, call)
        finally:
            self._callers.remove(caller)

    def _layer(self, number: int, threads: int) -> Session:
        """Loaded at first use. A session's threads are fixed, so each count has its own."""
        key = self._files[number], threads  # ALBERT's layers share a file
        with self._lock:
            if key not in self._sessions:
                fast_kernel = self._stored.settings.get("weight_bits", 8) < 8
                file = self._stored.file(self._files[number])
                self._sessions[key] = Session(file, threads, fast_kernel=fast_kernel)
            return self._sessions[key]

    def _run(self, batch: list[Window], threads: int = 1) -> list[Vectors]:
        lengths = [len(window.ids) for window in batch]
        placed = layout(lengths)
        runs = integers([len(window.starts) for window in batch])
        offsets = boundaries(integers(lengths))[:-1].repeat(runs)
        starts = integers(chain.from_iterable(window.starts for window in batch)) + offsets
        stops = integers(chain.from_iterable(window.stops for window in batch)) + offsets
        wanted = {tuple(window.layers) for window in batch}

        vectors = self.vocabulary.vectors(integers(chain.from_iterable(w.ids for w in batch)))
        vectors = vectors.astype(np.float16 if self.precision == "fp16" else np.float32, copy=False)
        sums = {}
        for number in range(max(map(max, wanted)) + 1):
            layer = self._layer(number, threads)
            if number == 0:
                hidden = layer.run_bound(vectors=vectors, positions=placed["positions"])
            else:
                hidden = layer.run_bound(hidden=hidden, groups=placed["groups"])
            if any(number in layers for layers in wanted):
                sums[number] = run_sums(
                    hidden.numpy().astype(np.float32, copy=False), starts, stops
                )

        stacked = {layers: np.stack([sums[layer] for layer in layers], 1) for layers in wanted}
        rows = pairwise(boundaries(runs).tolist())
        return [
            stacked[tuple(window.layers)][first:stop]
            for window, (first, stop) in zip(batch, rows, strict=True)
        ]


def run_sums(hidden: Vectors, starts: Indices, stops: Indices) -> Vectors:
    """The sum of each run of rows."""
    sums = hidden[starts]
    for row, (start, stop) in enumerate(zip(starts.tolist(), stops.tolist(), strict=True)):
        if stop - start > 1:
            np.add.reduce(hidden[start:stop], out=sums[row])
    return sums
