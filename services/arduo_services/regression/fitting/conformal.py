"""Conformal intervals: as wide as the errors on rows that the model did not learn from."""

import math

import numpy as np

from arduo_services.regression.fitting.layout import Values

COVERAGE = 0.9
_SLOPED_FROM = 100


def margin(gold: Values, predicted: Values) -> tuple[float, float, float] | None:
    """`Label.margin`. None if the rows are too few to promise `COVERAGE`."""
    errors = abs(gold - predicted)
    if (rank := math.ceil((len(errors) + 1) * COVERAGE)) > len(errors):
        return None
    slope, constant, floor = 0.0, 1.0, 1.0
    if len(errors) >= _SLOPED_FROM and predicted.std() and errors.any():
        slope, constant = np.polyfit(predicted, errors, 1)
        floor = errors.mean() / 4
    factor = np.sort(errors / np.maximum(floor, constant + slope * predicted))[rank - 1]
    return float(factor * floor), float(factor * constant), float(factor * slope)
