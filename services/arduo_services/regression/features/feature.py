"""What a feature declares of itself."""

from collections.abc import Callable
from dataclasses import dataclass

from arduo_api.arrays import Numbers
from arduo_services.regression.inputs.batch import Batch

TAGS, FREQUENCY, ENGLISH = "tags", "frequency", "English"
"""What a feature may need: a parser's tags, a list of word frequencies, or English text."""


@dataclass(frozen=True)
class Feature:
    """Stored predictors pick features by name, so one whose meaning changes needs a new name."""

    name: str
    meaning: str
    compute: Callable[[Batch], Numbers]
    """A value for each word row, or for each text, as its block has it."""
    needs: tuple[str, ...] = ()
    """Without these its values mean nothing, and it is not offered for training."""
