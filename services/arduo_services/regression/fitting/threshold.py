"""The score from which a model of a user's word labels calls a word hard."""

import numpy as np

from arduo_services.regression.fitting.layout import Values

HARD_SHARE = 0.2
"""Labels above those of all but this share of the examples count as hard."""


def hard_from(gold: Values, predicted: Values, higher_is_harder: bool) -> float | None:
    """`Label.hard_from`: it marks as many of some held-out examples as their labels do.

    Of two values, such as 0 and 1, the harder one is hard. A model's scores spread less than its
    labels, so the labels' own cut would mark too few. None if nothing can be told apart.
    """
    sign = 1 if higher_is_harder else -1
    gold, predicted = sign * gold, sign * predicted
    values = np.unique(gold)
    if len(values) < 2 or not np.ptp(predicted):
        return None
    # The cut lies below the hardest value, however many examples have that.
    cut = min(float(np.quantile(gold, 1 - HARD_SHARE)), values[-2])
    return sign * float(np.quantile(predicted, np.mean(gold <= cut), method="midpoint"))
