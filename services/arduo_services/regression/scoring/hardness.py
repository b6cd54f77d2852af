"""Which words are hard: those above the reader's level, or those past a predictor's threshold."""

from collections.abc import Sequence
from typing import NamedTuple

from arduo_api.arrays import Mask, Numbers
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_services.regression.inputs.batch import Batch
from arduo_services.regression.scoring.predictor import Label

LETTERS = ("A1", "A2", "B1", "B2", "C1", "C2")
DEFAULT_READER = "B2"
WORD_CEFR = Label("word_cefr", "The level at which a reader understands it", 1, 9, letters=LETTERS)


class Hardness(NamedTuple):
    """For each word row."""

    hard: Mask
    degree: Numbers
    """Higher is harder."""


def reader_letter(reader: str) -> str:
    letter = reader.strip().upper() or DEFAULT_READER
    if letter not in LETTERS:
        cause = f"the reader {quoted(reader)} is none of {', '.join(LETTERS)}"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    return letter


class HardnessRule:
    def __init__(self, labels: Sequence[Label], language: str, reader: str = "") -> None:
        """`labels` are those of the word predictors. A reader who is named wins over their threshold."""
        letter = reader_letter(reader)
        if reader and language != "en":
            cause = (
                f"words have levels in English only, so a model for {language!r} takes no reader"
            )
            raise ArduoError(Reason.UNSUPPORTED_LANGUAGE, cause)
        self._labels = labels
        self._hard_from_level = LETTERS.index(letter) + 1.5
        """From here a level rounds to the letter above the reader's."""
        thresholds = [n for n, label in enumerate(labels) if label.hard_from is not None]
        self._column = thresholds[0] if thresholds and not reader else None
        self.needs_scores = self._column is not None
        self.applies = self.needs_scores or language == "en"

    def __call__(self, batch: Batch, scores: Numbers) -> Hardness | None:
        """`scores` is as in `Prediction`, and is read only if `needs_scores`."""
        if not self.applies:
            return None
        if self._column is None:
            return Hardness(batch.row_levels >= self._hard_from_level, batch.row_levels)
        label, rows = self._labels[self._column], batch.rows
        beyond = scores[:, self._column, 0] - label.hard_from
        if not label.higher_is_harder:
            beyond = -beyond
        ordinary = ~rows.words.is_name & ~rows.words.upos.isin("NUM")
        ordinary &= ~batch.known_tokens[rows.tokens]
        return Hardness((beyond >= 0) & (rows.by_row.sum(ordinary) > 0), beyond)
