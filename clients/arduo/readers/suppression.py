"""What comments such as `<!-- arduo off passive -->` take out of a document's check."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import replace

from arduo.readers.prose import Prose
from arduo.readers.prose.writer import Span, merged_spans
from arduo_api.errors import quoted

_NAME = re.compile(r"[^\s,]+")
_NOT_A_LINE_END = re.compile(r"[^\n]")


class Suppression:
    """For each rule, the stretches of the prose in which it is off."""

    def __init__(self, prose: Prose, rules: Collection[str]) -> None:
        """`rules` are the names of all that there are."""
        self.problems: list[str] = []
        """One for each comment that was not understood, starting with its line."""
        self._prose = prose
        spans: dict[str, list[Span]] = {rule: [] for rule in rules}
        off_since: dict[str, int] = {}
        block_ends = [block.end for block in prose.blocks] + [len(prose.text)]
        for text, offset, line in prose.directives:
            verb, *names = _NAME.findall(text.lower()) or [""]
            unknown = [name for name in names if name not in rules]
            if verb not in ("off", "on", "skip"):
                cause = f"an arduo comment says off, on or skip, not {quoted(verb)}"
                self.problems.append(f"{line}: {cause}")
                continue
            if unknown:
                cause = f"there is no rule {quoted(unknown[0])}; there are: {', '.join(rules)}"
                self.problems.append(f"{line}: {cause}")
            block_end = block_ends[bisect_right(block_ends, offset, hi=len(prose.blocks))]
            for rule in set(names or rules).intersection(rules):
                if verb == "off":
                    off_since.setdefault(rule, offset)
                elif verb == "skip":
                    spans[rule].append((offset, block_end))
                elif rule in off_since:
                    spans[rule].append((off_since.pop(rule), offset))
        for rule, start in off_since.items():
            spans[rule].append((start, len(prose.text)))
        self._spans = {rule: merged_spans(own) for rule, own in spans.items()}

    def hides(self, rule: str, start: int) -> bool:
        """Whether a finding of this rule that starts there is suppressed."""
        return _covers(self._spans.get(rule, ()), start, start + 1)

    def remaining_prose(self) -> Prose:
        """With each block blanked out in which all rules are off, so that the level leaves it out.

        The offsets stay as they are.
        """
        prose = self._prose
        blanked = [
            (start, end)
            for _, start, end, _ in prose.blocks
            if self._spans and all(_covers(own, start, end) for own in self._spans.values())
        ]
        parts: list[str] = []
        position = 0
        for start, end in blanked:
            parts += prose.text[position:start], _NOT_A_LINE_END.sub(" ", prose.text[start:end])
            position = end
        parts.append(prose.text[position:])
        literals = [span for span in prose.literals if not _covers(blanked, *span)]
        return replace(prose, text="".join(parts), literals=literals)


def _covers(spans: Sequence[Span], start: int, end: int) -> bool:
    """Whether one of `spans`, which are in order and apart, has the whole of this stretch."""
    index = bisect_right(spans, start, key=lambda span: span[0]) - 1
    return index >= 0 and end <= spans[index][1]
