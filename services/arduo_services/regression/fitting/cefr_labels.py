"""Labels that are CEFR levels, from 1 (A1) to 6 (C2)."""

from collections.abc import Sequence
from dataclasses import replace

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1 import regression_pb2 as pb
from arduo_services.regression.fitting.layout import Values
from arduo_services.regression.scoring.hardness import LETTERS
from arduo_services.regression.scoring.predictor import Label

CEFR = Label("cefr", "", minimum=1, maximum=len(LETTERS), letters=LETTERS)


def check_cefr_labels(data: pb.Dataset) -> None:
    for name in data.cefr_labels:
        if cause := _fault(data, name):
            raise ArduoError(Reason.BAD_LABELS, f"the label {quoted(name)} {cause}")


def _fault(data: pb.Dataset, name: str) -> str | None:
    if name not in data.labels:
        return "is said to hold CEFR levels, but is not among the labels"
    if data.additive:
        return "holds CEFR levels, which cannot be summed over a sentence"
    if name in data.higher_is_easier:
        return "holds CEFR levels, so higher is harder; drop --higher-is-easier"
    column = data.labels[:].index(name)
    for example in data.examples:
        for value in example.values[column : column + 1]:  # `read_dataset` refuses a short row
            if not 0.5 <= value < len(LETTERS) + 0.5:
                return (
                    f"holds CEFR levels, from 1 to 6, but is {value:g} in row {quoted(example.id)}"
                )
    return None


def with_letters(label: Label, values: Values, cefr_labels: Sequence[str]) -> Label:
    """The label of a model that learnt these values, with their letters if they are levels."""
    if label.name not in cefr_labels:
        return label
    low, high = float(values.min()), float(values.max())
    first, last = LETTERS.index(CEFR.letter(low)), LETTERS.index(CEFR.letter(high))
    return replace(label, minimum=low, maximum=high, letters=LETTERS[first : last + 1])
