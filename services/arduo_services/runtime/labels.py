"""What labels must be like for anything to be learnt from them."""

import math
from collections.abc import Sequence

from arduo_api.errors import ArduoError, Reason, quoted

MIN_EXAMPLES = 10


def check_labels(
    names: Sequence[str], ids: Sequence[str], values: Sequence[Sequence[float]]
) -> None:
    """`values` has a row for each of `ids`, with a number for each of `names`."""
    cause = None
    if len(values) < MIN_EXAMPLES:
        cause = f"there are {len(values)} examples, and at least {MIN_EXAMPLES} are needed"
    elif not names:
        cause = "there is no label"
    for row_id, row in zip(ids, values, strict=True):
        if not cause and (len(row) != len(names) or not all(map(math.isfinite, row))):
            cause = f"row {quoted(row_id)} does not have one finite number for each label"
    for column, name in enumerate(names):
        if not cause and len({row[column] for row in values}) == 1:
            cause = f"the label {quoted(name)} is {values[0][column]:g} in every row"
    if cause:
        raise ArduoError(Reason.BAD_LABELS, cause)
