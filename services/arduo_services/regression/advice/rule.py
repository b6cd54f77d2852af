"""What a rule is, and what it finds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from arduo_services.regression.advice.parsed_text import ParsedText


class Finding(NamedTuple):
    first: int
    last: int
    """Its first and last word, as `ParsedText` counts them."""
    reason: str
    """In a few words, for a sentence's `reasons`."""
    message: str
    weight: float
    suggestions: Sequence[str] = ()
    term: str = ""
    """What the document could explain, in lower case. If it does, the finding is dropped.
    With no suggestions, it is reported once in a document."""


class Rule(NamedTuple):
    name: str
    summary: str
    find: Callable[[ParsedText], Iterable[Finding]]
    reports: Mapping[str, str]
    """Examples, which the tests run for a B2 reader: a text, and what the finding spans."""
    passes: Sequence[str]
    """Examples in which it finds nothing."""
