"""Subwords and their frozen vectors, which the bundled parser and encoder share."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from arduo_api.limits import CACHED_WORDS

TOKENIZER_FILE = "tokenizer.json"
VECTORS_FILE = "subword_vectors.npy"

_LONGEST_WORD = 64


def pack_vectors(vectors: NDArray[np.float32], dtype: type) -> NDArray[np.void]:
    """The layout of `VECTORS_FILE`: rows of int8 or of floats, each with its own scale."""
    packed = np.ones(len(vectors), [("scale", "<f4"), ("values", dtype, vectors.shape[1:])])
    if dtype is np.int8:
        packed["scale"] = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
        vectors = np.rint(vectors / packed["scale"][:, None])
    packed["values"] = vectors
    return packed


class Vocabulary:
    def __init__(self, tokenizer: Path, vectors: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is text
        self.opening, self.closing = self.tokenizer.encode("").ids
        packed = np.asarray(np.load(vectors, mmap_mode="r"))
        self._scales, self._values = packed["scale"], packed["values"]
        self.size, self.width = self._values.shape
        known = map(self.tokenizer.token_to_id, ("[UNK]", "<unk>"))
        self.unknown: int = next((token for token in known if token is not None), self.closing)
        self._cached = lru_cache(CACHED_WORDS)(self._encode)

    def subwords(self, word: str) -> Sequence[int]:
        """The subwords of a word on its own: at least one."""
        return self._cached(word[:_LONGEST_WORD])

    def vectors(self, ids: NDArray[np.integer]) -> NDArray[np.float32]:
        """Shape [*ids.shape, width]."""
        vectors: NDArray[np.float32] = self._values[ids].astype(np.float32)
        vectors *= self._scales[ids][..., None]
        return vectors

    def stored_vectors(self, ids: NDArray[np.integer]) -> NDArray[np.floating]:
        """Like `vectors`, but in the table's own type, which must be a float: those have no scale."""
        vectors: NDArray[np.floating] = self._values[ids]
        return vectors

    def _encode(self, word: str) -> tuple[int, ...]:
        # Byte-level vocabularies mark the start of a word by the space before it.
        ids = self.tokenizer.encode(" " + word, add_special_tokens=False).ids
        return tuple(ids) or (self.unknown,)
