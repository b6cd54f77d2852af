"""Lemmas as edits of a word's case and ending, which a classifier can choose among."""

from collections.abc import Callable, Mapping, Sequence
from os.path import commonprefix
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_CASINGS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "keep": str,
    "title": str.capitalize,
    "upper": str.upper,
}


class Edit(NamedTuple):
    casing: str
    strip: str
    add: str

    def apply(self, form: str) -> str | None:
        """The lemma, or None when the form lacks the ending."""
        cased = _CASINGS[self.casing](form)
        if not cased.endswith(self.strip):
            return None
        return cased[: len(cased) - len(self.strip)] + self.add or None


def edit_between(form: str, lemma: str) -> Edit:
    """The edit that keeps the most of the form."""
    kept, casing, cased = max(
        (
            (len(commonprefix([change(form), lemma])), casing, change(form))
            for casing, change in _CASINGS.items()
        ),
        key=lambda choice: choice[0],
    )
    return Edit(casing, cased[kept:], lemma[kept:])


class Lemmatiser:
    """Words of the training data keep their commonest lemma; others take the best edit that fits."""

    def __init__(self, edits: Sequence[Edit], known: Mapping[str, str]) -> None:
        self._edits, self._known = edits, known

    def __call__(
        self, forms: Sequence[str], tags: Sequence[tuple[str, ...]], scores: NDArray[np.float32]
    ) -> list[str]:
        """`tags` start with UPOS and XPOS; `scores` is [words, edits]."""
        known = self._known.get
        return [
            known(lexicon_key(form, tag[0], tag[1])) or self._guess(form, scores[index])
            for index, (form, tag) in enumerate(zip(forms, tags, strict=True))
        ]

    def _guess(self, form: str, scores: NDArray[np.float32]) -> str:
        best = self._edits[int(scores.argmax())].apply(form)
        if best is None:
            lemmas = (self._edits[edit].apply(form) for edit in np.argsort(-scores))
            best = next(filter(None, lemmas), form)
        return best


def lexicon_key(form: str, upos: str, xpos: str) -> str:
    return f"{form} {upos} {xpos}"
