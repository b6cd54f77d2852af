"""A text with some stretches replaced before it is parsed, and the way back to the original."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from arduo_api.v1.tree_pb2 import Sentence


class Replacement(NamedTuple):
    start: int
    end: int
    text: str = ""


class EditedText:
    def __init__(self, original: str, replacements: Iterable[Replacement]) -> None:
        """One that overlaps an earlier one is passed over."""
        self.original = original
        self.replacements = [Replacement(-1, -1)]
        """Those that were made, after one that changes nothing."""
        self._starts = [-1]
        """Where each of them starts in the edited text."""
        parts: list[str] = []
        copied = length = 0
        for replacement in sorted(replacements, key=lambda found: found.start):
            if replacement.start < copied:
                continue
            parts += original[copied : replacement.start], replacement.text
            self.replacements.append(replacement)
            self._starts.append(length + replacement.start - copied)
            length = self._starts[-1] + len(replacement.text)
            copied = replacement.end
        self.text = "".join([*parts, original[copied:]])

    @property
    def changed(self) -> bool:
        return len(self.replacements) > 1

    def start_in_original(self, position: int) -> int:
        """For the start of a word: it lies after anything that was deleted there."""
        index = bisect_right(self._starts, position) - 1
        start, end, text = self.replacements[index]
        beyond = position - self._starts[index] - len(text)
        return start if beyond < 0 else end + beyond

    def end_in_original(self, position: int) -> int:
        """For the end of a word: it lies before anything that was deleted there."""
        index = bisect_left(self._starts, position) - 1
        _, end, text = self.replacements[index]
        return end + max(0, position - self._starts[index] - len(text))

    def restore(self, sentence: Sentence, base: int = 0) -> None:
        """Gives a sentence of the edited text its text and offsets in the original.

        Its forms stay as they were parsed. `base` is the text's own offset in its document.
        """
        start = self.start_in_original(sentence.start - base)
        end = self.end_in_original(sentence.end - base)
        following = bisect_left(self._starts, sentence.end - base)
        while following < len(self._starts) and self.replacements[following][::2] == (end, ""):
            end = self.replacements[following].end  # what was deleted at its end belongs to it
            following += 1
        untouched = bisect_left(self._starts, sentence.start - base) == following
        untouched = untouched and self.replacements[following - 1].end <= start
        shift = base + start - sentence.start
        sentence.text = self.original[start:end]
        sentence.start, sentence.end = base + start, base + end
        if untouched:
            sentence.starts[:] = [at + shift for at in sentence.starts[:]]
            sentence.ends[:] = [at + shift for at in sentence.ends[:]]
            return
        sentence.starts[:] = [base + self.start_in_original(at - base) for at in sentence.starts]
        sentence.ends[:] = [base + self.end_in_original(at - base) for at in sentence.ends]
