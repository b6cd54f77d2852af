"""What the transformer tagger sees of a sentence, in training and in serving."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_services.inference.batching import layout
from arduo_services.inference.vocabulary import Vocabulary
from arduo_services.lexicon.spelling import LETTER_CASES, letter_case

WINDOW = 512
_SUBWORDS_PER_WORD = 6
SHAPES = 1 + 2 * LETTER_CASES


class Encoded(NamedTuple):
    """Subwords with their shapes, and each word's first and last subword. Word 0 is the root."""

    ids: list[int]
    shapes: list[int]
    firsts: list[int]
    lasts: list[int]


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
            shapes += [shape + LETTER_CASES] * (len(piece) - 1)
        ids += piece
        lasts.append(len(ids) - 1)
    ids.append(vocabulary.closing)
    shapes.append(0)
    return Encoded(ids, shapes, firsts, lasts)


def padded(rows: Sequence[list[int]], filler: int = 0) -> NDArray[np.int64]:
    width = max(map(len, rows))
    return np.array([row + [filler] * (width - len(row)) for row in rows], np.int64)


def network_inputs(
    batch: Sequence[Encoded], vocabulary: Vocabulary
) -> dict[str, NDArray[np.generic]]:
    ids, shapes, firsts, lasts = zip(*batch, strict=True)
    lengths = list(map(len, ids))
    starts = np.cumsum([0, *lengths[:-1]])[:, None]
    return {
        "vectors": vocabulary.vectors(np.array(list(chain(*ids)))),
        "shapes": np.array(list(chain(*shapes)), np.int64),
        "firsts": padded(firsts) + starts,
        "lasts": padded(lasts) + starts,
        **layout(lengths),
    }
