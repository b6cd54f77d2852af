"""Cross-validated ridge probes for many targets at once, from sums of products alone.

No vector is kept, so memory does not grow with the corpus.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from arduo_services.regression.fitting.layout import Values

ALPHAS = np.logspace(-2, 7, 19)


class Probes:
    """Of one layer. The vectors are standardised on each training part."""

    def __init__(self, folds: int, width: int, targets: int) -> None:
        # A column of ones stands before the vector, so that these hold counts and sums too.
        self._xx = np.zeros((folds, 1 + width, 1 + width))
        self._xy = np.zeros((folds, 1 + width, targets))
        self._yy = np.zeros((folds, targets))
        self._origin: Values | None = None

    def add(self, vectors: NDArray[np.floating], targets: Values, folds: NDArray[np.intp]) -> None:
        if self._origin is None:  # near the mean, so that centring later cancels little
            self._origin = np.median(vectors, axis=0).astype(np.float64)
        for fold in np.unique(folds):
            rows = folds == fold
            x, y = np.insert(vectors[rows] - self._origin, 0, 1, axis=1), targets[rows]
            self._xx[fold] += x.T @ x
            self._xy[fold] += x.T @ y
            self._yy[fold] += (y * y).sum(axis=0)

    def solve(self, alpha: float | None = None) -> tuple[Values, Values]:
        """Each target's RMSE and R², pooled over the folds.

        With no `alpha`, generalised cross-validation on a training part picks one of `ALPHAS`.
        """
        xx, xy, yy = self._xx.sum(axis=0), self._xy.sum(axis=0), self._yy.sum(axis=0)
        errors = yy.copy()
        for own_xx, own_xy, own_yy in zip(self._xx, self._xy, self._yy, strict=True):
            weights = _ridge(xx - own_xx, xy - own_xy, yy - own_yy, alpha)
            errors += (weights * (own_xx @ weights - 2 * own_xy)).sum(axis=0)
        count, errors = xx[0, 0], errors.clip(0)
        return np.sqrt(errors / count), 1 - errors / (yy - xy[0] ** 2 / count).clip(1e-300)


def _ridge(xx: Values, xy: Values, yy: Values, alpha: float | None) -> Values:
    """[1 + width, targets]: the intercepts, then the slopes."""
    count = xx[0, 0]
    x_mean, y_mean = xx[0, 1:] / count, xy[0] / count
    gram = xx[1:, 1:] - count * np.outer(x_mean, x_mean)
    variance = gram.diagonal() / count
    scale = np.where(variance > 1e-12, variance, np.inf)[:, None] ** -0.5
    spectrum, axes = linalg.eigh(gram * scale * scale.T, driver="evd", check_finite=False)
    spectrum = spectrum.clip(0)[:, None]
    along = axes.T @ (scale * (xy[1:] - count * np.outer(x_mean, y_mean)))
    chosen = np.array(alpha)
    if alpha is None:
        explained = ((spectrum + 2 * ALPHAS) / (spectrum + ALPHAS) ** 2).T @ along**2
        left = count - 1 - (spectrum / (spectrum + ALPHAS)).sum(axis=0)
        risk = (yy - count * y_mean**2 - explained) / left[:, None] ** 2
        # Near an exact fit the estimate is 0 over 0, and would favour no penalty at all.
        chosen = ALPHAS[np.where(left[:, None] > 0.1 * count, risk, np.inf).argmin(axis=0)]
    slopes = scale * (axes @ (along / (spectrum + chosen)))
    return np.vstack([y_mean - x_mean @ slopes, slopes])
