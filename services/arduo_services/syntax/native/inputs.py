"""What the tagging and parsing network sees of a sentence, in training and in serving."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_services.inference.vocabulary import Vocabulary

WINDOW = 512
_SUBWORDS_PER_WORD = 6
_CASES = 5
SHAPES = 1 + 2 * _CASES


class Encoded(NamedTuple):
    """Subwords with their shapes, and each word's first and last subword. Word 0 is the root."""

    ids: list[int]
    shapes: list[int]
    firsts: list[int]
    lasts: list[int]


def letter_case(word: str) -> int:
    """Lower, title, upper, mixed or none: what an uncased vocabulary loses."""
    if word.islower():
        return 0
    if word.istitle():
        return 1
    if word.isupper():
        return 2
    return 3 if word.lower() != word else 4


def encode(words: Sequence[str], vocabulary: Vocabulary) -> Encoded:
    """Long words keep their first subwords and their last, so that any sentence fits the window."""
    pieces = list(map(vocabulary.subwords, words))
    most = _SUBWORDS_PER_WORD
    if len(words) * most > WINDOW - 2:
        while most > 1 and sum(min(len(piece), most) for piece in pieces) > WINDOW - 2:
            most -= 1
    ids, shapes, firsts, lasts = [vocabulary.opening], [0], [0], [0]
    for word, piece in zip(words, pieces, strict=True):
        shape = 1 + letter_case(word)
        firsts.append(len(ids))
        shapes.append(shape)
        if len(piece) > 1:
            if len(piece) > most:
                piece = (*piece[: most - 1], piece[-1])
            shapes += [shape + _CASES] * (len(piece) - 1)
        ids += piece
        lasts.append(len(ids) - 1)
    ids.append(vocabulary.closing)
    shapes.append(0)
    return Encoded(ids, shapes, firsts, lasts)


def padded(rows: Sequence[list[int]], filler: int = 0) -> NDArray[np.int64]:
    width = max(map(len, rows))
    return np.array([row + [filler] * (width - len(row)) for row in rows], np.int64)
