"""What is read, and how: an item is one document, or one target in its text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import MAX_TEXT_CHARACTERS, check_text
from arduo_api.v1.regression_pb2 import Target
from arduo_api.v1.tree_pb2 import LabelSet, Sentence


@dataclass(slots=True)
class Item:
    id: str
    text: str = ""
    sentences: Sequence[Sentence] = ()
    """Given trees, which stand in place of the text."""
    target: Target | None = None
    kept: tuple[Any, ...] = ()
    sentence_key: str | None = None
    """For one word a row: what the words of its sentence share."""
    error: ArduoError | None = None
    """It could not be read. It still goes to the services, empty, and so keeps its place."""

    @property
    def size(self) -> int:
        return self.sentences[-1].end if self.sentences else len(self.text)


@dataclass
class Inputs:
    items: list[Item] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was taken for what, and what was passed over."""
    keep: Sequence[str] = ()
    columns: set[str] = field(default_factory=set)
    """Of all the tables, in lower case."""
    one_sentence_each: bool = False
    labels: LabelSet = field(default_factory=LabelSet)
    """Of trees that belong with these items, and that their profile must have columns for."""


def storable(text: str) -> str:
    """With any lone surrogate spelled out, since no file or message can hold one."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()


def text_item(item_id: str, text: object, kept: tuple[Any, ...] = ()) -> Item:
    item = Item(storable(item_id), kept=kept)
    if text is None:
        return item
    if not isinstance(text, str):
        item.error = ArduoError(Reason.BAD_TEXT, f"the text is {type(text).__name__}, not a string")
    elif storable(text) != text:
        item.error = ArduoError(
            Reason.BAD_TEXT, "the text is not valid Unicode: it has a lone surrogate"
        )
    else:
        try:
            if len(text) > MAX_TEXT_CHARACTERS:
                check_text(text)
            item.text = text
        except ArduoError as error:
            item.error = error
    return item
