"""The visible elements of a web page, as a tree that can be counted and pruned."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from turbohtml import Element

from arduo.readers.prose.elements import Role

Stretch = tuple[str, int]
"""Text and its offset in the source, which is -1 where it is not known."""

WORD = re.compile(r"\w+")


@dataclass(slots=True, eq=False, repr=False)
class Box:
    element: Element
    role: Role
    parent: "Box | None"
    children: "list[Box | Stretch]" = field(default_factory=list)

    own_words: int = 0
    own_article_words: int = 0
    """The words directly in this box, and those of them that the article extractor took."""
    words: int = 0
    article_words: int = 0
    link_words: int = 0
    links: int = 0
    page_links: int = 0
    """The totals over all that is in this box. A page link leads to a place on the same page."""

    @property
    def tag(self) -> str:
        return self.element.tag

    @property
    def unlinked_words(self) -> int:
        return self.words - self.link_words

    def attribute(self, name: str) -> str:
        return (self.element.attr(name) or "").lower()

    def boxes(self) -> list["Box"]:
        return [child for child in self.children if isinstance(child, Box)]

    def walk(self) -> Iterator["Box"]:
        """This box and all within it, in document order."""
        pending = [self]
        while pending:
            box = pending.pop()
            yield box
            pending += reversed(box.boxes())

    def lineage(self) -> Iterator["Box"]:
        """This box, then each that holds it."""
        box: Box | None = self
        while box:
            yield box
            box = box.parent

    def text(self) -> str:
        parts = []
        pending: list[Box | Stretch] = [self]
        while pending:
            child = pending.pop()
            if isinstance(child, Box):
                pending += reversed(child.children)
            else:
                parts.append(child[0])
        return "".join(parts)

    def ends_sentence(self) -> bool:
        return self.text().rstrip().rstrip('"”’)').endswith((".", "!", "?", ":"))

    def own_texts(self) -> list[str]:
        """Each text that stands directly in this box, between the boxes within it."""
        texts: list[list[str]] = [[]]
        for child in self.children:
            if isinstance(child, Box):
                texts.append([])
            else:
                texts[-1].append(child[0])
        return ["".join(parts) for parts in texts if parts]

    def keep_only(self, *boxes: "Box") -> None:
        """Leaves out all else. An emptied block still parts the text before it from that after."""
        self.children = list(boxes)
        self.own_words = self.own_article_words = 0

    def add_up(self) -> None:
        """Brings the totals of this box, and of all within it, up to date."""
        for box in reversed(list(self.walk())):
            box.words, box.article_words = box.own_words, box.own_article_words
            box.link_words = box.links = box.page_links = 0
            for inner in box.boxes():
                box.words += inner.words
                box.article_words += inner.article_words
                box.link_words += inner.link_words
                box.links += inner.links
                box.page_links += inner.page_links
            if box.tag == "a" and box.words and box.element.attr("href") is not None:
                box.link_words, box.article_words, box.links = box.words, 0, 1
                box.page_links = int(box.role is Role.PAGE_LINK)
