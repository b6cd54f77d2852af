"""Folds, and how well predictions match labels."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import GroupKFold

from arduo_api.errors import ArduoError, Reason
from arduo_services.regression.fitting.layout import Indices, Values

MAX_FOLDS = 100
_WIDEST_CLASSES = 12
"""As from kindergarten to the twelfth grade."""
_RESAMPLES = 1000
_CHUNK_CELLS = 1_000_000

Samples = dict[str, Values]
"""Each measure on the examples as they are, and then on each resample of them."""


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Classes(NamedTuple):
    """How a label's values are read as classes, if they are."""

    threshold: float | None = None
    """It parts two classes, for F1."""
    ordinal: bool = False
    """Each whole number is a class, for accuracy and kappa."""


_NO_CLASSES = Classes()


def classes_of(values: Values, is_cefr: bool) -> Classes:
    distinct = np.unique(values)
    is_whole = bool((distinct == distinct.round()).all()) and np.ptp(distinct) <= _WIDEST_CLASSES
    threshold = float(distinct.mean()) if len(distinct) == 2 else None
    return Classes(threshold, is_cefr or bool(is_whole))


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
    gold: Values, predicted: Values, groups: Indices, seed: int, classes: Classes = _NO_CLASSES
) -> dict[str, Estimate]:
    """With 95% intervals from resampling whole groups."""
    return estimates(bootstrap(gold, predicted, groups, seed, classes))


def bootstrap(
    gold: Values, predicted: Values, groups: Indices, seed: int, classes: Classes = _NO_CLASSES
) -> Samples:
    """The same groups and seed give the same resamples, so two models' samples are paired."""
    names, group = np.unique(groups, return_inverse=True)
    chance, count = np.random.default_rng(seed), len(names)
    size = max(1, _CHUNK_CELLS // len(gold))
    with np.errstate(all="ignore"):
        parts = [_weighted(gold, predicted, np.ones((1, len(gold))), classes)]
        for first in range(0, _RESAMPLES, size):
            picks = chance.integers(count, size=(min(size, _RESAMPLES - first), count))
            times = np.stack([np.bincount(row, minlength=count) for row in picks])
            parts.append(_weighted(gold, predicted, times[:, group].astype(float), classes))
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
    gold: Values, predicted: Values, times: Values, classes: Classes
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
    if classes.ordinal:
        right, given = np.floor(gold + 0.5), np.floor(predicted + 0.5)
        found["accuracy"] = shares @ (right == given)
        # The mean squared difference between a label and another row's prediction.
        by_chance = covariance(right, right) + covariance(given, given)
        by_chance += (shares @ (right - given)) ** 2
        kappa = 1 - shares @ (right - given) ** 2 / by_chance
        kappa[abs(kappa) < 1e-9] = 0  # as for a constant prediction, but for rounding errors
        found["kappa"] = np.where(by_chance > 1e-9, kappa, np.nan)
    if classes.threshold is not None:
        real, claimed = gold > classes.threshold, predicted > classes.threshold
        found["f1"] = 2 * (shares @ (real & claimed)) / (shares @ real + shares @ claimed)
    return found


def _ranks(values: Values, shares: Values) -> Values:
    """Mid-ranks within each resample, from -0.5 to 0.5."""
    order = np.argsort(values)
    _, starts = np.unique(values[order], return_index=True)
    tied = np.add.reduceat(shares[:, order], starts, axis=1)
    middles: Values = tied.cumsum(axis=1) - tied / 2 - 0.5
    return middles[:, np.searchsorted(values[order][starts], values)]
