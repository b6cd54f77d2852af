"""Lemmas as edits of a word's case and ending, which a classifier can choose among."""

from collections.abc import Callable, Mapping, Sequence
from os.path import commonprefix
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arduo_api.arrays import Distinct, Indices

_CLOSE_EDITS = 5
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
    """Words of the training data keep their commonest lemma. Others take the best edit that fits
    them, unless a dictionary lacks its result and has that of a close second.
    """

    def __init__(
        self,
        tags: Sequence[tuple[str, ...]],
        edits: Sequence[Edit],
        known: Mapping[str, str],
        is_listed: Callable[[str], bool] = bool,
    ) -> None:
        """`tags` start with UPOS and XPOS."""
        self._tags, self._edits, self._known, self._is_listed = tags, edits, known, is_listed

    def __call__(
        self, forms: Distinct[str], tags: Indices, scores: NDArray[np.float32]
    ) -> list[str]:
        """`tags` index the tag set, and `scores` is [words, edits]."""
        best = scores.argmax(axis=1)
        cases = (forms.codes * len(self._tags) + tags) * len(self._edits) + best
        _, firsts, codes = np.unique(cases, return_index=True, return_inverse=True)
        columns = forms.at(firsts).tolist(), tags[firsts].tolist(), best[firsts].tolist()
        lemmas = Distinct(list(map(self._plain_case, *columns)), codes)
        found = lemmas.tolist()
        for word in np.flatnonzero(lemmas.isin("")).tolist():
            found[word] = self._search(forms.values[forms.codes[word]], scores[word])
        return found

    def _plain_case(self, form: str, tag: int, best: int) -> str:
        """Empty if the other edits need a look."""
        if known := self._known.get(lexicon_key(form, *self._tags[tag][:2])):
            return known
        edit = self._edits[best]
        lemma = edit.apply(form) or ""
        return "" if edit.strip and not self._is_listed(lemma) else lemma

    def _search(self, form: str, scores: NDArray[np.float32]) -> str:
        ranked: list[Edit] = [self._edits[edit] for edit in np.argsort(-scores).tolist()]
        for edit in ranked[:_CLOSE_EDITS]:
            lemma = edit.apply(form)
            if lemma and edit.strip and self._is_listed(lemma):
                return lemma
        return next(filter(None, (edit.apply(form) for edit in ranked)), form)


def lexicon_key(form: str, upos: str, xpos: str) -> str:
    return f"{form} {upos} {xpos}"
