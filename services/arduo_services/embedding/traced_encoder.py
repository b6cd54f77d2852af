"""An encoder of any architecture, as one traced graph. It serves in `Encoder`'s place."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from arduo_api.arrays import integers
from arduo_api.call import Call
from arduo_services.embedding.encoder import Vectors, Window, run_sums
from arduo_services.embedding.traced_graph import open_session
from arduo_services.inference.batching import Batcher
from arduo_services.inference.vocabulary import TOKENIZER_FILE, VECTORS_FILE, Vocabulary
from arduo_services.runtime.models import StoredModel


class TracedEncoder:
    """Only windows of one length share a pass, so nothing is ever padded."""

    precision = "fp32"
    budget = 1024
    """Twice `Encoder`'s, so that a step holds more windows of each length."""

    def __init__(self, stored: StoredModel, device: str = "cpu") -> None:
        self.width: int = stored.settings["width"]
        self.window: int = stored.settings["window"]
        self.depth: int = stored.settings["depth"]
        self.device = device
        self.vocabulary = Vocabulary(stored.file(TOKENIZER_FILE), stored.file(VECTORS_FILE))
        self._session = open_session(stored, 1, device)
        self._batched = Batcher(self._run, _length, self.budget)

    def sums(self, windows: Sequence[Window], call: Call | None = None) -> list[Vectors]:
        """For each window, [runs, layers, width]."""
        return self._batched(windows, call)

    def _run(self, batch: list[Window]) -> list[Vectors]:
        found = []
        for _, equal in groupby(batch, _length):
            windows = list(equal)
            ids = np.array([window.ids for window in windows])
            layers = self._session.run(vectors=self.vocabulary.vectors(ids))
            for row, window in enumerate(windows):
                starts, stops = integers(window.starts), integers(window.stops)
                sums = [run_sums(layers[number][row], starts, stops) for number in window.layers]
                found.append(np.stack(sums, axis=1))
        return found


def _length(window: Window) -> int:
    return len(window.ids)
