"""The best single-rooted tree for a matrix of arc scores."""

import numpy as np
from numpy.typing import NDArray

from arduo_api.trees import head_fault

_LIKELY_ROOTS = 4


def best_tree(scores: NDArray[np.floating]) -> list[int]:
    """The head of each word. `scores` is [dependent, head], with the root as word 0."""
    scores = scores.astype(np.float64)
    penalty = len(scores) * (1 + scores.max() - scores.min())
    np.fill_diagonal(scores, -np.inf)
    heads = _from_likely_roots(scores, penalty) if len(scores) > 2 else None
    if heads is None:
        # Penalise root arcs so heavily that the best tree has only one. This search is much longer.
        scores[:, 0] -= penalty
        heads = _arborescence(scores)
    found: list[int] = heads[1:].tolist()
    return found


def _from_likely_roots(scores: NDArray[np.float64], penalty: float) -> NDArray[np.int64] | None:
    """Tries a few words as the only root. None if an untried one might do better."""
    words = np.arange(1, len(scores))
    best_arcs = scores[1:, 1:].max(axis=1)
    # No tree with that root beats giving every other word its best head.
    bounds = best_arcs.sum() - best_arcs + scores[1:, 0]
    best, best_total = None, -np.inf
    for tried, root in enumerate(np.argsort(-bounds).tolist()):
        if bounds[root] <= best_total:
            break
        if tried == _LIKELY_ROOTS:
            return None
        limited = scores.copy()
        limited[:, 0] -= penalty
        limited[root + 1, 0] += 2 * penalty
        heads = _arborescence(limited)
        if (total := scores[words, heads[1:]].sum()) > best_total:
            best, best_total = heads, total
    return best


def are_trees(heads: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each row has one root and no cycle. A row is the root, `length` words, and padding."""
    places = np.arange(heads.shape[1])
    is_word = (places > 0) & (places <= lengths[:, None])
    ancestors = heads * is_word
    roots = (is_word & (heads == 0)).sum(axis=1)
    rows = np.arange(len(heads))[:, None]
    for _ in range(len(places).bit_length()):  # each round doubles the steps that were taken
        ancestors = ancestors[rows, ancestors]
    found: NDArray[np.bool_] = (roots == 1) & ~ancestors.any(axis=1)
    return found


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
