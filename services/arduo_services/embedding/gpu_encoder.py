"""An exported encoder on a GPU: padded batches, each of them one run of one graph."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arduo_api.arrays import Indices, boundaries, integers
from arduo_api.call import Call
from arduo_services.embedding.encoder import Encoder, Vectors, Window
from arduo_services.embedding.gpu_graph import gpu_graph, read_embeddings, read_layer
from arduo_services.inference.batching import Batcher
from arduo_services.inference.session import Session
from arduo_services.runtime.models import StoredModel

_TOKEN_BUDGETS = {"cuda": 16_384, "webgpu": 4_096}
"""WebGPU's keeps a base model's tensors within the 128 MiB that every adapter can bind."""
_BATCHES_AT_ONCE = 2
"""One is packed or unpacked on the host while the other runs."""
_LOADED_GRAPHS = 3
"""Each choice of layers has a graph, with its own copy of the weights on the GPU."""
_LENGTH_STEP = 8
"""CUDA's fused attention takes a bias only at lengths that are multiples of this."""
_MASKED = -10_000
"""Added to a score, it leaves softmax exactly 0. Twice this still fits in 16 bits."""


class GpuEncoder(Encoder):
    def __init__(self, stored: StoredModel, device: str, real: type) -> None:
        """`real` is the type of float that it computes in."""
        super().__init__(stored)
        self.device, self.budget = device, _TOKEN_BUDGETS[device]
        self.real = real
        self._session = lru_cache(_LOADED_GRAPHS)(self._load)
        self._loading = threading.Lock()
        self._batched = Batcher(self._run_padded, _size, self.budget, _BATCHES_AT_ONCE)

    def sums(self, windows: Sequence[Window], call: Call | None = None) -> list[Vectors]:
        return self._batched(windows, call)

    def graph(self, layers: Sequence[int]) -> bytes:
        first, *names = self._files[: max(layers) + 1]
        weights = {name: read_layer(self._stored.file(name)) for name in set(names)}
        embeddings = read_embeddings(self._stored.file(first))
        stack = [weights[name] for name in names]
        return gpu_graph(embeddings, stack, layers, self.real, self.device)

    def _load(self, layers: tuple[int, ...]) -> Session:
        return Session(self.graph(layers), device=self.device, as_written=True)

    def _run_padded(self, batch: list[Window]) -> list[Vectors]:
        places_by_layers = defaultdict(list)
        for place, window in enumerate(batch):
            places_by_layers[tuple(window.layers)].append(place)
        results: dict[int, Vectors] = {}
        for layers, places in places_by_layers.items():
            for part in _of_like_size([_size(batch[p]) for p in places], self.budget // 8):
                sums = self._pass([batch[place] for place in places[part]], layers)
                results.update(zip(places[part], sums, strict=True))
        return [results[place] for place in range(len(batch))]

    def _pass(self, windows: Sequence[Window], layers: Sequence[int]) -> list[Vectors]:
        ascending = tuple(sorted(set(layers)))
        with self._loading:
            session = self._session(ascending)
        distinct, inputs = graph_inputs(windows, self.real)
        inputs["subwords"] = self.vocabulary.stored_vectors(distinct).astype(self.real, copy=False)
        outputs = session.run(**inputs)
        sums = np.stack([outputs[ascending.index(layer)] for layer in layers], 1)
        ends = boundaries(integers([len(window.starts) for window in windows]))
        return [sums[first:stop] for first, stop in pairwise(ends.tolist())]


def graph_inputs(windows: Sequence[Window], real: type) -> tuple[Indices, dict[str, NDArray[Any]]]:
    """The distinct subwords, whose vectors are the graph's input `subwords`, and its other inputs.

    ids        [windows, length]             rows of `subwords`
    positions  [windows, length]             rows of the table of positions
    padding    [windows, 1, 1, length]       0 for a token, and far below it for padding
    members    [windows, most runs, length]  1 where a token belongs to a run
    runs       [runs]                        which of the windows x most runs sums are real

    A window is padded with its own last token, so a NaN in one window cannot reach another.
    """
    lengths = integers([len(window.ids) for window in windows])
    columns = np.arange(_padded(int(lengths.max())))
    positions = np.minimum(columns, lengths[:, None] - 1)
    tokens = integers(chain.from_iterable(window.ids for window in windows))
    distinct, ids = np.unique(tokens, return_inverse=True)
    padding = np.where(columns < lengths[:, None], 0, _MASKED)

    counts = integers([len(window.starts) for window in windows])
    runs = np.flatnonzero(np.arange(counts.max()) < counts[:, None])
    starts = integers(chain.from_iterable(window.starts for window in windows))
    stops = integers(chain.from_iterable(window.stops for window in windows))
    members = np.zeros((len(windows) * counts.max(), len(columns)), np.float32)
    members[runs] = (starts[:, None] <= columns) & (columns < stops[:, None])
    return distinct, {
        "ids": ids[boundaries(lengths)[:-1, None] + positions].astype(np.int32),
        "positions": positions.astype(np.int32),
        "padding": padding[:, None, None].astype(real),
        "members": members.reshape(len(windows), -1, len(columns)),
        "runs": runs.astype(np.int32),
    }


def _padded(length: int) -> int:
    return length + -length % _LENGTH_STEP


def _size(window: Window) -> int:
    """The rows that a window takes on the GPU: for its tokens, or for its sums if those are more."""
    return _padded(max(len(window.ids), len(window.starts)))


def _of_like_size(sizes: Sequence[int], most_padding: int) -> Iterator[slice]:
    """Cuts ascending sizes into parts. Filling a part up to its largest adds `most_padding` at most."""
    first = total = 0
    for place, size in enumerate(sizes):
        if size * (place - first) - total > most_padding:
            yield slice(first, place)
            first, total = place, 0
        total += size
    yield slice(first, len(sizes))
