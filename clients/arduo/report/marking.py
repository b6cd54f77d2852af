"""Lays marks over a text's blocks, as a tree that a template can write as nested elements."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from heapq import heapify, heappop, heappush
from itertools import count, pairwise

from arduo.readers.items import Item
from arduo.readers.prose import Block, BlockKind
from arduo.readers.prose.text import read_plain_text

_LONGEST_HEADING = 80


@dataclass
class Mark:
    """A stretch of text that is styled, explained or linked to. A badge is an empty one."""

    start: int
    end: int
    classes: list[str] = field(default_factory=list)
    tip: list[str] = field(default_factory=list)
    """Its lines."""
    id: str = ""
    badge: str = ""
    ranks: list[int] = field(default_factory=list)
    """Of its findings, which stand in for links on paper."""
    content: list["str | Mark"] = field(default_factory=list)


def text_of(item: Item) -> str:
    """Given trees have no text but their sentences', which are put at their offsets."""
    parts, size = [item.text], len(item.text)
    for sentence in item.sentences:
        gap = max(0, sentence.start - size)
        parts += [("\n" if gap > 1 else " ") * gap, sentence.text]
        size += gap + len(sentence.text)
    return "".join(parts)


def blocks_of(item: Item, text: str) -> list[Block]:
    """Where nothing is marked as a heading, a short line above a longer one is shown as one."""
    blocks = list((item.prose or read_plain_text(text)).blocks)
    if any(block.kind is not BlockKind.PARAGRAPH for block in blocks):
        return blocks
    for index, (block, following) in enumerate(pairwise(blocks)):
        size = block.end - block.start
        if size > _LONGEST_HEADING or following.end - following.start <= _LONGEST_HEADING:
            continue
        line = text[block.start : block.end]
        if line[0].isalnum() and line[-1].isalnum() and "\n" not in line:
            blocks[index] = block._replace(kind=BlockKind.HEADING)
    return blocks


def marked_blocks(text: str, blocks: Sequence[Block], marks: Sequence[Mark]) -> list[Mark]:
    """A tree for each block. A mark that crosses the end of another, or of a block, is split."""
    order = count()
    waiting = [(mark.start, -mark.end, next(order), mark) for mark in marks if not mark.badge]
    # A badge follows the marks that end where it stands, and precedes those that start there.
    waiting += [(mark.start, -len(text) - 1, next(order), mark) for mark in marks if mark.badge]
    heapify(waiting)
    trees = []
    for block in blocks:
        tree = Mark(block.start, block.end)
        trees.append(tree)
        inside, position = [tree], block.start
        while waiting and _is_due(waiting[0][-1], block):
            mark = heappop(waiting)[-1]
            start = max(mark.start, block.start)
            if mark.end <= start and not mark.badge:
                continue
            while len(inside) > 1 and inside[-1].end <= start:
                position = _close(inside.pop(), text, position)
            parent = inside[-1]
            if mark.end > parent.end:
                rest = replace(mark, start=parent.end, id="", content=[])
                heappush(waiting, (rest.start, -rest.end, next(order), rest))
                mark = replace(mark, end=parent.end, ranks=[])
            parent.content += [text[position:start], mark]
            inside.append(mark)
            position = start
        while inside:
            position = _close(inside.pop(), text, position)
    return trees


def _is_due(mark: Mark, block: Block) -> bool:
    return mark.start <= block.end if mark.badge else mark.start < block.end


def _close(mark: Mark, text: str, position: int) -> int:
    mark.content.append(text[position : mark.end])
    return max(position, mark.end)
