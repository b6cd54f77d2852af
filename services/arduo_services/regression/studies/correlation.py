"""Spearman's correlation of many features with one label."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from arduo_services.regression.fitting.layout import Matrix, Values

_FEWEST = 4


class Correlated(NamedTuple):
    column: int
    examples: int
    rho: float
    p: float
    p_adjusted: float


def correlations(features: Matrix, values: Values, fdr: bool) -> list[Correlated]:
    """From the strongest down, for each column that varies, on the rows where it has a value."""
    found = []
    for column, feature in enumerate(features.T):
        rows = np.isfinite(feature)
        if rows.sum() >= _FEWEST and np.ptp(feature[rows]) and np.ptp(values[rows]):
            rho, p = stats.spearmanr(feature[rows], values[rows])
            found.append((column, int(rows.sum()), float(rho), float(p)))
    if not found:
        return []
    raw = np.array([p for *_, p in found])
    adjusted = stats.false_discovery_control(raw) if fdr else _holm(raw)
    ranked = (Correlated(*row, float(p)) for row, p in zip(found, adjusted, strict=True))
    return sorted(ranked, key=lambda row: -abs(row.rho))


def _holm(p: Values) -> Values:
    order = np.argsort(p)
    stepped = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return stepped.clip(max=1)[np.argsort(order)]
