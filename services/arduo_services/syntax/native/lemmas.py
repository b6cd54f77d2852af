"""Lemmas as edits of a word's case and ending, which a classifier can choose among."""

from os.path import commonprefix
from typing import NamedTuple

_CASINGS = {"lower": str.lower, "keep": str, "title": str.capitalize, "upper": str.upper}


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
