"""Lines up the paragraphs of two versions of a text, and finds the words that differ."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_LOOK_AHEAD = 8
"""How many paragraphs of the rewrite are tried as the partner of an original one."""
_PARTNERS_SHARE = 0.25
"""Of their distinct words, at least."""
_EDITS_KEEP = 0.4
"""Of the words, at least. Below that a paragraph is new, and marks would only clutter it."""
_MOST_WORDS = 2_000
"""In a paragraph whose words are matched, which takes quadratic time."""


class Run(NamedTuple):
    text: str
    changed: bool = False


class Difference(NamedTuple):
    """Paragraphs that stand side by side, or else a count of those that are the same."""

    before: Sequence[Sequence[Run]] = ()
    after: Sequence[Sequence[Run]] = ()
    rewritten: bool = False
    """They differ so much that no words are marked."""
    unchanged: int = 0


def differences(before: Sequence[str], after: Sequence[str]) -> Iterator[Difference]:
    for action, start, end, new_start, new_end in SequenceMatcher(a=before, b=after).get_opcodes():
        if action == "equal":
            yield Difference(unchanged=end - start)
        else:
            yield from _paired(before[start:end], after[new_start:new_end])


def _paired(before: Sequence[str], after: Sequence[str]) -> Iterator[Difference]:
    unpaired: list[str] = []
    position = 0
    for paragraph in before:
        ahead = after[position : position + _LOOK_AHEAD]
        shares = [_shared(paragraph, candidate) for candidate in ahead]
        if max(shares, default=0) < _PARTNERS_SHARE:
            unpaired.append(paragraph)
            continue
        partner = position + shares.index(max(shares))
        yield from _leftovers(unpaired, after[position:partner])
        yield _edited(paragraph, after[partner])
        unpaired, position = [], partner + 1
    yield from _leftovers(unpaired, after[position:])


def _shared(one: str, other: str) -> float:
    words, others = set(one.lower().split()), set(other.lower().split())
    return len(words & others) / len(words | others)


def _leftovers(before: Sequence[str], after: Sequence[str]) -> Iterator[Difference]:
    if len(before) == len(after):
        yield from map(_edited, before, after)
    else:
        yield _rewritten(before, after)


def _rewritten(before: Sequence[str], after: Sequence[str]) -> Difference:
    return Difference([[Run(text)] for text in before], [[Run(text)] for text in after], True)


def _edited(before: str, after: str) -> Difference:
    if before == after:
        return Difference(unchanged=1)
    old, new = before.split(), after.split()
    if max(len(old), len(new)) > _MOST_WORDS:
        return _rewritten([before], [after])
    matcher = SequenceMatcher(a=old, b=new)
    if matcher.ratio() < _EDITS_KEEP:
        return _rewritten([before], [after])
    old_runs, new_runs = [], []
    for action, start, end, new_start, new_end in matcher.get_opcodes():
        if end > start:
            old_runs.append(Run(" ".join(old[start:end]), action != "equal"))
        if new_end > new_start:
            new_runs.append(Run(" ".join(new[new_start:new_end]), action != "equal"))
    return Difference([old_runs], [new_runs])
