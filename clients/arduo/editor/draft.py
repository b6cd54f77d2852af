"""The text in the editor: its prose, and the way from the prose back to the page's offsets."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import pairwise

from arduo.readers.files import File
from arduo.readers.items import Item
from arduo.readers.prose import BlockKind, LineMap, looks_like_markup, read_document
from arduo.readers.prose.text import read_plain_text
from arduo.readers.prose.writer import Span, merged_spans
from arduo.report.marking import blocks_of
from arduo_api.errors import ArduoError, Reason

TEXT_FORMATS = ("txt", "md", "mdx")
"""Those that are edited as they are, and so can be saved."""
MAX_CHARACTERS = 2_000_000

_TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
_UNREADABLE = re.compile("[\0\ufeff\ud800-\udfff]")
_TRIMMED = re.compile(r"\S(?:.*\S)?", re.DOTALL)
_STOP_AT_LINE_END = re.compile(r"[.!?][\"'”’)]* *\n")


def check_size(text: str, name: str) -> None:
    if len(text) > MAX_CHARACTERS:
        cause = f"{name} has more than the editor's limit of {MAX_CHARACTERS:,} characters"
        raise ArduoError(Reason.TOO_LARGE, cause)


class Draft:
    """The page counts UTF-16 units of the source. The services count code points of the prose."""

    def __init__(self, source: str, kind: str) -> None:
        """`kind` is one of `TEXT_FORMATS`, or empty for a text that came from no file."""
        check_size(source, "the text")
        self._source = _UNREADABLE.sub("\u200b", source)
        self.kind = kind or ("md" if looks_like_markup(source) == "md" else "txt")
        if self.kind == "txt":
            self.prose = read_plain_text(self._source)
        else:
            file = File("the text", lambda: BytesIO(self._source.encode()))
            self.prose = read_document(file, self.kind)
        self.item = Item("the text", self.prose.text, prose=self.prose)
        assert isinstance(self.prose.source_map, LineMap)
        self._run_starts: list[int] = self.prose.source_map.starts.tolist()
        self._run_sources: list[int] = self.prose.source_map.sources.tolist()
        self._two_units = [found.start() for found in _TWO_UNITS.finditer(source)]

    def page_span(self, start: int, end: int) -> Span:
        """Where a stretch of the prose is on the page."""
        return self._on_page(*self._source_span(start, end))

    def is_unbroken(self, start: int, end: int) -> bool:
        """Whether a stretch of the prose has no markup inside it, which replacing it would lose."""
        first, last = self._source_span(start, end)
        return self._source[first:last].split() == self.prose.text[start:end].split()

    def paragraphs_at(self, changed: Sequence[Span]) -> list[Span]:
        """The stretches of the prose that touch these stretches of the page."""
        found = []
        for paragraph in self._paragraphs():
            first, last = self.page_span(*paragraph)
            # With a margin, since a new line break changes the paragraphs on both its sides.
            if any(start <= last + 1 and first - 1 <= end for start, end in changed):
                found.append(paragraph)
        return found

    def headings(self) -> list[Span]:
        """On the page."""
        blocks = blocks_of(self.item, self.prose.text)
        return [
            self.page_span(start, end)
            for kind, start, end, _ in blocks
            if kind is BlockKind.HEADING
        ]

    def markup(self) -> list[Span]:
        """What is not read as words, on the page: Markdown's marks, code and addresses."""
        copied = [(0, 0), (len(self._source), len(self._source))]
        for start, end in pairwise([*self._run_starts, len(self.prose.text)]):
            if words := self.prose.text[start:end].rstrip():
                copied.append(self._source_span(start, start + len(words)))
        spans = [self.page_span(*span) for span in self.prose.literals]
        for (_, start), (end, _) in pairwise(merged_spans(copied)):
            if gap := _TRIMMED.search(self._source, start, end):
                spans.append(self._on_page(*gap.span()))
        return merged_spans(spans)

    def _paragraphs(self) -> Iterator[Span]:
        """Pasted text often has one paragraph on each line, with no blank line between two."""
        for _, start, end, _ in self.prose.blocks:
            for stop in _STOP_AT_LINE_END.finditer(self.prose.text, start, end):
                yield start, stop.end() - 1
                start = stop.end()
            if start < end:
                yield start, end

    def _source_span(self, start: int, end: int) -> Span:
        return self._in_source(start), self._in_source(end - 1) + 1

    def _in_source(self, offset: int) -> int:
        run = bisect_right(self._run_starts, offset) - 1
        return self._run_sources[run] + offset - self._run_starts[run]

    def _on_page(self, start: int, end: int) -> Span:
        return start + bisect_left(self._two_units, start), end + bisect_left(self._two_units, end)
