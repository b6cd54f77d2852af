"""An exported causal language model: from subwords to what it predicts at each of them."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from arduo_api.arrays import Mask
from arduo_api.call import Call
from arduo_services.embedding.traced_graph import open_session
from arduo_services.inference.batching import cores
from arduo_services.inference.vocabulary import TOKENIZER_FILE
from arduo_services.runtime.models import StoredModel

Floats = NDArray[np.float64]

CLASSES_FILE = "subword_classes.npy"
STARTS_WORD, CONTINUES_WORD, ENDS_TEXT = CLASSES = range(3)
"""What a subword does to the word before it."""

_BATCH_TOKENS = 512


class Predictions(NamedTuple):
    """A row before each subword of a text, and one more after the last."""

    surprisal: Floats
    """In bits, of the subword that came. It means nothing in the last row."""
    entropy: Floats
    """In bits, over the whole vocabulary."""
    class_probabilities: Floats
    """[rows, CLASSES]"""


class _Window(NamedTuple):
    text: int
    """Its text's number."""
    first: int
    """The first subword that it reads."""
    start: int
    stop: int
    """The rows that it answers for. Row n is predicted from the subwords before subword n."""


class LanguageModel:
    """Only windows of one length share a pass, so nothing is ever padded.

    Passes run one at a time on all cores. So a lone passage is as quick as many, and memory does
    not grow with the number of cores or of callers.
    """

    def __init__(self, stored: StoredModel, device: str = "cpu") -> None:
        self.window: int = stored.settings["window"]
        self.device = device
        self.tokenizer = Tokenizer.from_file(str(stored.file(TOKENIZER_FILE)))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # "<|endoftext|>" in a user's text is text
        self.starts_word: Mask = np.load(stored.file(CLASSES_FILE)) == STARTS_WORD
        self._opening: int = stored.settings["opening"]
        self._piece: int = stored.settings["piece"]
        self._session = open_session(stored, cores(), device)
        self._running = threading.Lock()

    def predict(self, texts: Sequence[list[int]], window: int, call: Call) -> list[Predictions]:
        """`window` counts the opening token, with which each pass starts."""
        by_shape = defaultdict(list)
        for number, ids in enumerate(texts):
            for found in _windows(number, len(ids) + 1, window):
                by_shape[found.stop - found.first, found.stop - found.start].append(found)

        results = [_empty(len(ids) + 1) for ids in texts]
        for (length, _), windows in by_shape.items():
            size = max(1, _BATCH_TOKENS // length)
            for at in range(0, len(windows), size):
                self._run(windows[at : at + size], texts, results, call)
        return results

    def _run(
        self,
        batch: list[_Window],
        texts: Sequence[list[int]],
        results: list[Predictions],
        call: Call,
    ) -> None:
        """Fills in the rows of `results` that the windows answer for."""
        ids = np.array([[self._opening, *texts[w.text][w.first : w.stop - 1]] for w in batch])
        targets = np.zeros((len(batch), batch[0].stop - batch[0].start), np.int64)
        for row, window in enumerate(batch):
            following = texts[window.text][window.start : window.stop]
            targets[row, : len(following)] = following
        pieces, places = np.divmod(targets, self._piece)
        with self._running:
            call.check()
            (summaries,) = self._session.run(ids=ids, places=places)
        for window, summary, piece in zip(batch, summaries, pieces, strict=True):
            for whole, part in zip(results[window.text], _combined(summary, piece), strict=True):
                whole[window.start : window.stop] = part


def _empty(rows: int) -> Predictions:
    return Predictions(np.empty(rows), np.empty(rows), np.empty((rows, len(CLASSES))))


def _windows(text: int, rows: int, size: int) -> list[_Window]:
    """They overlap by half, and count from the start, so that what follows a word cannot move them."""
    windows = [_Window(text, 0, 0, min(size, rows))]
    while windows[-1].stop < rows:
        first = windows[-1].first + size // 2
        windows.append(_Window(text, first, windows[-1].stop, min(first + size, rows)))
    return windows


@np.errstate(all="ignore")  # NaN from a broken model becomes its passage's error
def _combined(summaries: NDArray[np.float32], target_pieces: NDArray[np.int64]) -> Predictions:
    """The softmax over the vocabulary, from the graph's [rows, pieces, 6] summaries of its pieces.

    A summary holds the piece's highest logit. Then, with that taken from each logit x: the x at the
    target's place, the sum of x * exp(x), and the sum of exp(x) over each class.
    """
    values = summaries.astype(np.float64)
    highest, target, weighted, masses = *np.moveaxis(values[..., :3], 2, 0), values[..., 3:]
    shifts = highest - highest.max(axis=1, keepdims=True)
    scales = np.exp(shifts)
    class_masses = (masses * scales[..., None]).sum(axis=1)
    total = class_masses.sum(axis=1)
    mean_logit = (scales * (weighted + shifts * masses.sum(axis=2))).sum(axis=1) / total
    target_logit = (target + shifts)[np.arange(len(values)), target_pieces]
    return Predictions(
        (np.log(total) - target_logit) / np.log(2),
        (np.log(total) - mean_logit) / np.log(2),
        class_masses / total[:, None],
    )
