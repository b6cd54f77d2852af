"""The parts of `reasons` that no rule gives: hard words, and a prediction's contributions."""

from collections.abc import Iterable

import numpy as np

from arduo_services.lexicon.spelling import LONGEST_WORD
from arduo_services.regression.scoring.predictor import Prediction, Predictor

MOST_HARD_WORDS = 10
_RARE_ZIPF = 3.5
_LONG_WORD = 10
_MOST_CAUSES = 3
_LEAST = 0.015
"""A contribution below this share of the label's range is not worth a word."""


def in_numbers(predictor: Predictor, prediction: Prediction) -> list[str]:
    """For each row, why its first label scored so: "rare +0.21, long +0.04, embedding -0.02".

    A word's reasons run either way; a sentence's are those that raise it. Empty if there are no causes.
    """
    if prediction.parts is None or prediction.above is None:
        return [""] * len(prediction.scores)
    label, own = predictor.labels[0], prediction.parts[:, 0, 1:-1]
    weights = abs(own) if predictor.level == "word" else own
    least = _LEAST * ((label.maximum or 1) - (label.minimum or 0))
    strongest = np.argsort(-weights, axis=1, kind="stable")[:, :_MOST_CAUSES]
    counts = (weights >= least).sum(axis=1).tolist()
    wordings = [
        words for c in predictor.causes for words in (c.below, c.above, c.name.replace("_", " "))
    ]
    expected = np.where(prediction.above, 1, -1) * [cause.sign for cause in predictor.causes]
    which = np.where(expected * own < 0, 2, prediction.above)
    chosen = (3 * strongest + np.take_along_axis(which, strongest, 1)).tolist()
    amounts = np.take_along_axis(own, strongest, 1).tolist()
    rows = zip(chosen, amounts, counts, prediction.parts[:, 0, -1].tolist(), strict=True)
    return [
        "".join([f"{wordings[n]} {x:+.2f}, " for n, x in zip(names[:count], values, strict=False)])
        + f"embedding {rest:+z.2f}"
        for names, values, count, rest in rows
    ]


def hard_word(letter: str, zipf: float, length: float) -> str:
    """Why a word is hard: "level C1, rare, long". The letter is empty but for English."""
    reasons = [f"level {letter}" if letter else "hard"]
    if zipf < _RARE_ZIPF:
        reasons.append("rare")
    if length >= _LONG_WORD:
        reasons.append("long")
    return ", ".join(reasons)


def hard_words(words: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(word[:LONGEST_WORD] for word in words))
    if len(distinct) > MOST_HARD_WORDS:
        distinct[MOST_HARD_WORDS:] = ["…"]
    return "hard words: " + ", ".join(distinct) if distinct else ""
