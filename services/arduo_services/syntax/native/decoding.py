"""The best single-rooted tree for a matrix of arc scores."""

import numpy as np
from numpy.typing import NDArray

from arduo_api.trees import head_fault


def best_tree(scores: NDArray[np.floating]) -> list[int]:
    """The head of each word. `scores` is [dependent, head], with the root as word 0."""
    scores = scores.astype(np.float64)
    # Any tree pays this once. It is so dear that none can afford to pay it twice.
    toll = len(scores) * (1 + scores.max() - scores.min())
    np.fill_diagonal(scores, -np.inf)
    heads: list[int] = _arborescence(scores)[1:].tolist()
    if heads.count(0) > 1:  # seldom, and the toll makes the search many times longer
        scores[:, 0] -= toll
        heads = _arborescence(scores)[1:].tolist()
    return heads


def is_tree(heads: list[int]) -> bool:
    return heads.count(0) == 1 and head_fault(heads) is None


def _arborescence(scores: NDArray[np.float64]) -> NDArray[np.int64]:
    """Chu-Liu-Edmonds: contract a cycle of the greedy choice, solve the rest, open the cycle."""
    heads: NDArray[np.int64] = scores.argmax(axis=1)
    fault = head_fault(heads[1:].tolist())
    if fault is None:
        return heads
    members = [fault[0]]
    while (word := heads[members[-1]]) != members[0]:
        members.append(word)
    outside = np.ones(len(scores), bool)
    outside[members] = False
    cycle, rest = np.array(members), np.flatnonzero(outside)

    entering = scores[cycle][:, rest] - scores[cycle, heads[cycle]][:, None]
    leaving = scores[rest][:, cycle]
    smaller = np.full((len(rest) + 1, len(rest) + 1), -np.inf)
    smaller[:-1, :-1] = scores[rest][:, rest]
    smaller[-1, :-1] = entering.max(axis=0)
    smaller[:-1, -1] = leaving.max(axis=1)
    solved = _arborescence(smaller)

    inner = solved[:-1] == len(rest)
    heads[rest] = np.where(inner, cycle[leaving.argmax(axis=1)], np.append(rest, 0)[solved[:-1]])
    heads[cycle[entering[:, solved[-1]].argmax()]] = rest[solved[-1]]
    return heads
