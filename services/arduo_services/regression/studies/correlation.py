"""Spearman's correlation of many features with one label, perhaps with others held constant."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, stats

from arduo_services.regression.fitting.layout import Matrix, Values

_FEWEST_DEGREES = 2
_NOTHING_LEFT = 1e-9
"""Of a variable's spread: with less than this after the controls, they determine it."""


class Correlated(NamedTuple):
    column: int
    examples: int
    degrees_of_freedom: int
    rho: float
    p: float
    p_adjusted: float


class _Partial:
    """Correlations with one label, on rows where nothing is missing."""

    def __init__(self, values: Values, controls: Matrix) -> None:
        ranks = _centred_ranks(controls)
        # An orthonormal basis, in which a constant or redundant control takes no column.
        self._basis = linalg.orth(ranks, _NOTHING_LEFT) if ranks.size else ranks
        self.degrees = len(values) - 2 - self._basis.shape[1]
        self._label = self._residuals(values)

    def rho(self, feature: Matrix) -> float | None:
        residuals = self._residuals(feature)
        if residuals is None or self._label is None or self.degrees < _FEWEST_DEGREES:
            return None
        return float(np.clip(residuals @ self._label, -1, 1))

    def _residuals(self, values: Matrix | Values) -> Values | None:
        """What the controls leave of the ranks, scaled to length 1."""
        ranks = _centred_ranks(values)
        left: Values = ranks - self._basis @ (self._basis.T @ ranks)
        length = np.linalg.norm(left)
        return left / length if length > _NOTHING_LEFT * np.linalg.norm(ranks) else None


def correlations(
    features: Matrix, values: Values, fdr: bool, controls: Matrix | None = None
) -> list[Correlated]:
    """From the strongest down, for each column that varies, on the rows where it has a value.

    With `controls`, they are partial, and a row needs a value for each control too.
    """
    controls = features[:, :0] if controls is None else controls
    controlled = np.isfinite(controls).all(axis=1)
    if not controlled.any():
        return []
    on_all = _Partial(values[controlled], controls[controlled])
    found = []
    for column, feature in enumerate(features.T):
        rows = controlled & np.isfinite(feature)
        if not rows.any():
            continue
        partial = on_all if (rows == controlled).all() else _Partial(values[rows], controls[rows])
        rho = partial.rho(feature[rows])
        if rho is not None:
            found.append((column, int(rows.sum()), partial.degrees, rho, _p(rho, partial.degrees)))
    if not found:
        return []
    raw = np.array([p for *_, p in found])
    adjusted = stats.false_discovery_control(raw) if fdr else _holm(raw)
    ranked = (Correlated(*row, float(p)) for row, p in zip(found, adjusted, strict=True))
    return sorted(ranked, key=lambda row: -abs(row.rho))


def _centred_ranks(values: Matrix | Values) -> Values:
    ranks: Values = stats.rankdata(values, axis=0).astype(np.float64)
    return ranks - (len(values) + 1) / 2


def _p(rho: float, degrees: int) -> float:
    """Two-sided."""
    if abs(rho) == 1:
        return 0.0
    return float(2 * stats.t.sf(abs(rho) * np.sqrt(degrees / (1 - rho**2)), degrees))


def _holm(p: Values) -> Values:
    order = np.argsort(p)
    stepped = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return stepped.clip(max=1)[np.argsort(order)]
