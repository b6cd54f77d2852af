"""Builds the prose of a document from pieces of text, and remembers where each came from."""

import re
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import replace

from arduo.readers.prose.directives import directives_of
from arduo.readers.prose.document import TOP, Block, BlockKind, LineMap, PageMap, Position, Prose
from arduo.readers.prose.note_marks import without_note_marks
from arduo.readers.prose.pieces import Piece, Style

Span = tuple[int, int]

_INVISIBLE = r"\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff"
_RUN = re.compile(rf"( *)[{_INVISIBLE}]*+([^ {_INVISIBLE}]++(?: [^ {_INVISIBLE}]++)*+)?")
"""Spaces, then words with one space between two: these can be copied as they stand."""
_OTHER_SPACE = re.compile(r"[^\S ]")
_ADDRESS = re.compile(
    r"\b(?:[a-z]{2,10}://|www\.|mailto:)[^\s<>\"“”—]*[\w/=]"
    r"|(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)+",
    re.IGNORECASE,
)
_TEX = re.compile(r"\\[(\[](?:[^\\]|\\[^()\[\]])++\\[)\]]")
"""A formula that a web page leaves for MathJax to draw."""
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


class ProseWriter:
    """Takes the pieces of one block after another. White space collapses, as in a browser."""

    def __init__(self) -> None:
        self.starts = array("i")
        self.sources = array("i")
        """For each copied run, its offset in the prose and in the source."""
        self._pieces: list[Piece] = []
        self._texts: list[str] = []
        self._blocks: list[Block] = []
        self._literals: list[Span] = []

    def add(self, text: str, source: int = 0, style: Style = Style.PLAIN) -> None:
        if text and (self._pieces or not text.isspace()):
            self._pieces.append(Piece(text, source, style))

    def break_line(self, kind: BlockKind, position: Position = TOP) -> None:
        """Two breaks in a row show as a blank line, and so end the block."""
        for piece in reversed(self._pieces):
            if piece.style is Style.LINE_BREAK:
                self.end_block(kind, position)
                return
            if not piece.text.isspace():
                break
        self.add("\n", 0, Style.LINE_BREAK)

    def end_block(self, kind: BlockKind, position: Position = TOP) -> None:
        """A block is kept if it has a letter or a digit outside its code and addresses."""
        if not self._pieces:
            return
        text, runs, literals = _joined(without_note_marks(self._pieces))
        self._pieces = []
        if "@" in text or ":" in text or "www." in text:
            literals = merged_spans(
                [*literals, *(found.span() for found in _ADDRESS.finditer(text))]
            )
        if "\\" in text:
            literals = merged_spans([*literals, *(found.span() for found in _TEX.finditer(text))])
        if not _has_words(text, literals):
            return
        base = self._blocks[-1].end + 2 if self._blocks else 0
        self._texts.append(text)
        self._blocks.append(Block(kind, base, base + len(text), position))
        self._literals += ((base + start, base + end) for start, end in literals)
        for start, source in runs:
            self.starts.append(base + start)
            self.sources.append(source)

    def prose(
        self, source_map: LineMap | PageMap | None = None, notes: Sequence[str] = ()
    ) -> Prose:
        return Prose("\n\n".join(self._texts), self._blocks, self._literals, notes, source_map)

    def prose_of_source(self, source: str, comments: Iterable[tuple[str, int]]) -> Prose:
        """For Markdown and HTML. `comments` has each one's text, and its offset in `source`."""
        source_map = LineMap.of(source, self.starts, self.sources)
        prose = self.prose(source_map)
        return replace(prose, directives=directives_of(comments, source_map, len(prose.text)))


def _joined(pieces: Iterable[Piece]) -> tuple[str, list[tuple[int, int]], list[Span]]:
    """A block's text, the (offset, source) of each run in it, and its literals."""
    parts: list[str] = []
    runs: list[tuple[int, int]] = []
    literals: list[Span] = []
    size = 0
    gap = ""
    in_literal = False
    for text, source, style in pieces:
        if style is not Style.LITERAL:
            in_literal = False
        if style is Style.LINE_BREAK:
            gap = "\n"
            continue
        for run in _RUN.finditer(_OTHER_SPACE.sub(" ", text)):
            spaces, words = run.groups()
            if spaces and not gap:
                gap = " "
            if not words:
                continue
            if gap and size:
                parts.append(gap)
                size += 1
            gap = ""
            runs.append((size, source + run.start(2)))
            if style is Style.LITERAL:
                start = literals.pop()[0] if in_literal else size
                literals.append((start, size + len(words)))
                in_literal = True
            parts.append(words)
            size += len(words)
    return "".join(parts), runs, literals


def merged_spans(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


def _has_words(text: str, literals: list[Span]) -> bool:
    position = 0
    for start, end in literals:
        if _LETTER_OR_DIGIT.search(text, position, start):
            return True
        position = end
    return bool(_LETTER_OR_DIGIT.search(text, position))


def count_words(text: str) -> int:
    return sum(1 for word in text.split() if _LETTER_OR_DIGIT.search(word))


def with_furniture_note(prose: Prose, name: str, words: int, what: str) -> Prose:
    """`prose` with a note that so many words of page furniture were left out, if any were."""
    if not words:
        return prose
    total = words + count_words(prose.text)
    note = f"{name}: left out {words:,} of {total:,} words as {what}; --whole-page keeps them"
    return replace(prose, notes=(*prose.notes, note))
