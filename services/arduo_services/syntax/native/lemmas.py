"""Lemmas as edits of a word's case and ending, which a classifier can choose among."""

from collections.abc import Callable, Mapping, Sequence
from os.path import commonprefix
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.arrays import Distinct, Indices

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

    def __init__(
        self, tags: Sequence[tuple[str, ...]], edits: Sequence[Edit], known: Mapping[str, str]
    ) -> None:
        """`tags` start with UPOS and XPOS."""
        self._tags, self._edits, self._known = tags, edits, known

    def __call__(
        self, forms: Distinct[str], tags: Indices, scores: NDArray[np.float32]
    ) -> list[str]:
        """`tags` index the tag set, and `scores` is [words, edits]."""
        best = scores.argmax(axis=1)
        cases = (forms.codes * len(self._tags) + tags) * len(self._edits) + best
        _, firsts, codes = np.unique(cases, return_index=True, return_inverse=True)
        lemmas = []
        for form, tag, edit in zip(
            map(forms.values.__getitem__, forms.codes[firsts].tolist()),
            tags[firsts].tolist(),
            best[firsts].tolist(),
            strict=True,
        ):
            known = self._known.get(lexicon_key(form, *self._tags[tag][:2]))
            lemmas.append(known or self._edits[edit].apply(form) or "")
        found = list(map(lemmas.__getitem__, codes.tolist()))
        if "" in lemmas:
            for word in np.flatnonzero(np.array([not lemma for lemma in lemmas])[codes]):
                found[word] = self._first_that_fits(forms.values[forms.codes[word]], scores[word])
        return found

    def _first_that_fits(self, form: str, scores: NDArray[np.float32]) -> str:
        lemmas = (self._edits[edit].apply(form) for edit in np.argsort(-scores))
        return next(filter(None, lemmas), form)


def lexicon_key(form: str, upos: str, xpos: str) -> str:
    return f"{form} {upos} {xpos}"
