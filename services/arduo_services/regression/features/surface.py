"""Totals over a text's written words. Effort adds up word by word, and the profile has only rates."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from arduo_services.lexicon.frequency import languages, zipf
from arduo_services.regression.inputs.reading import Reading

SURFACE_FEATURES = {
    "sum_characters": "",
    "sum_long_words": "",
    "sum_digits": "",
    "sum_numbers": "",
    "sum_capitals": "",
    "sum_commas": "",
    "sum_marks": "",
    "sum_names": "tags",
    "sum_verbs": "tags",
    "sum_surprise": "frequency",
    "sum_uncommon": "frequency",
    "sum_rare": "frequency",
    "log_written_words": "",
}
"""Each with what it needs. Stored predictors pick them by name, so a changed one needs a new name."""

_LONG = 8


def surface_features(readings: Sequence[Reading], language: str) -> NDArray[np.float32]:
    listed = language if language in languages() else ""
    return np.array([_row(reading, listed) for reading in readings], np.float32)


def _row(reading: Reading, language: str) -> list[float]:
    text, words = reading.text, reading.words()
    tags = [word.upos for word in words]
    zipfs = [zipf(word.form, language) for word in words]
    pairs = zip(zipfs, tags, strict=True)
    uncommon = [z for z, tag in pairs if z < 4.5 and tag not in ("PROPN", "NUM")]
    return [
        len(text),
        sum(len(word.form) > _LONG for word in words),
        sum(map(str.isdigit, text)),
        sum(word.form[0].isdigit() for word in words),
        sum(map(str.isupper, text)),
        text.count(","),
        len(reading.written) - len(words),
        tags.count("PROPN"),
        tags.count("VERB"),
        8 * len(zipfs) - sum(zipfs),
        4.5 * len(uncommon) - sum(uncommon),
        sum(3.5 - z for z in uncommon if z < 3.5),
        np.log(len(words) or 1),
    ]
