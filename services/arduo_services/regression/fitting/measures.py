"""Folds, and how well predictions match labels."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold

from arduo_api.errors import ArduoError, Reason
from arduo_services.regression.fitting.layout import Indices, Values

MAX_FOLDS = 100
_RESAMPLES = 1000
_CHUNK_CELLS = 1_000_000

Samples = dict[str, Values]
"""Each measure on the examples as they are, and then on each resample of them."""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def group_numbers(keys: Iterable[str]) -> Indices:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def fold_numbers(groups: Indices, folds: int, seed: int) -> Indices:
    """The fold that tests each row. A group is never split."""
    if not 2 <= folds <= MAX_FOLDS:
        raise ArduoError(Reason.BAD_REQUEST, f"there may be 2 to {MAX_FOLDS} folds, not {folds}")
    if (count := len(np.unique(groups))) < folds:
        cause = f"{folds} folds need {folds} distinct texts, targets or groups; there are {count}"
        raise ArduoError(Reason.BAD_LABELS, cause)
    numbers = np.zeros(len(groups), np.intp)
    splits = GroupKFold(folds, shuffle=True, random_state=seed).split(groups, groups=groups)
    for number, (_, test) in enumerate(splits):
        numbers[test] = number
    return numbers


def measures(
    gold: Values, predicted: Values, groups: Indices, seed: int, threshold: float | None = None
) -> dict[str, Estimate]:
    """With 95% intervals from resampling whole groups. A `threshold` parts two classes, for F1."""
    return estimates(bootstrap(gold, predicted, groups, seed, threshold))


def bootstrap(
    gold: Values, predicted: Values, groups: Indices, seed: int, threshold: float | None = None
) -> Samples:
    """The same groups and seed give the same resamples, so two models' samples are paired."""
    names, group = np.unique(groups, return_inverse=True)
    chance, count = np.random.default_rng(seed), len(names)
    size = max(1, _CHUNK_CELLS // len(gold))
    with np.errstate(all="ignore"):
        parts = [_weighted(gold, predicted, np.ones((1, len(gold))), threshold)]
        for first in range(0, _RESAMPLES, size):
            picks = chance.integers(count, size=(min(size, _RESAMPLES - first), count))
            times = np.stack([np.bincount(row, minlength=count) for row in picks])
            parts.append(_weighted(gold, predicted, times[:, group].astype(float), threshold))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def estimates(samples: Samples) -> dict[str, Estimate]:
    """Of the measures that are defined."""
    found = {}
    for name, values in samples.items():
        whole, resampled = values[0], values[1:]
        if np.isfinite(whole):
            low, high = np.percentile(resampled[np.isfinite(resampled)], [2.5, 97.5])
            found[name] = Estimate(float(whole), float(low), float(high))
    return found


def deltas(samples: Samples, baseline: Samples) -> dict[str, Estimate]:
    return estimates({name: samples[name] - baseline[name] for name in samples})


def _weighted(
    gold: Values, predicted: Values, times: Values, threshold: float | None
) -> dict[str, Values]:
    """Each measure for each row of `times`, which says how often each example was drawn."""
    shares = times / times.sum(axis=1, keepdims=True)

    def covariance(left: Values, right: Values) -> Values:
        return np.asarray(
            np.vecdot(shares * left, right) - np.vecdot(shares, left) * np.vecdot(shares, right)
        )

    def correlation(left: Values, right: Values) -> Values:
        spread = covariance(left, left) * covariance(right, right)
        return np.where(spread > 1e-24, covariance(left, right) / np.sqrt(spread), np.nan)

    mse, unit = shares @ (gold - predicted) ** 2, gold.std() or 1.0
    standard = (gold - gold.mean()) / unit
    variance = covariance(standard, standard)
    found = {
        "mae": shares @ abs(gold - predicted),
        "mse": mse,
        "rmse": np.sqrt(mse),
        "r2": np.where(variance > 1e-12, 1 - mse / unit**2 / variance, np.nan),
        "pearson": correlation(standard, (predicted - predicted.mean()) / unit),
        "spearman": correlation(_ranks(gold, shares), _ranks(predicted, shares)),
    }
    if threshold is not None:
        real, claimed = gold > threshold, predicted > threshold
        found["f1"] = 2 * (shares @ (real & claimed)) / (shares @ real + shares @ claimed)
    return found


def _ranks(values: Values, shares: Values) -> Values:
    """Mid-ranks within each resample, from -0.5 to 0.5."""
    order = np.argsort(values)
    _, starts = np.unique(values[order], return_index=True)
    tied = np.add.reduceat(shares[:, order], starts, axis=1)
    middles: Values = tied.cumsum(axis=1) - tied / 2 - 0.5
    return middles[:, np.searchsorted(values[order][starts], values)]
