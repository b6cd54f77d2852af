"""What is read: an item is one document, or one target in its text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arduo.readers.prose import Prose, looks_like_markup, prose_of_markup
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.limits import MAX_TEXT_CHARACTERS, check_text
from arduo_api.v1.regression_pb2 import Context, Target
from arduo_api.v1.tree_pb2 import LabelSet, Sentence

PLACE_COLUMNS = ("line", "column", "page")
MARKUP_NAMES = {"md": "Markdown", "html": "HTML"}


class WordCells(NamedTuple):
    """The kept cells of each word, for a sentence that was made of rows of words."""

    starts: Sequence[int]
    kept: Sequence[tuple[Any, ...]]


class PassagePart(NamedTuple):
    """A sentence of a passage, or the whole of it if its sentences are left to the parser."""

    start: int
    text: str
    words: tuple[tuple[int, int], ...]
    """The span of each in `text`."""


@dataclass(frozen=True, eq=False)
class Passage:
    """What was made of some rows of words. Rows that make the same passage share this object."""

    text: str
    parts: Sequence[PassagePart]


class PassageList:
    """The `passages` of one request."""

    def __init__(self) -> None:
        self._numbers: dict[Passage, int] = {}

    @property
    def texts(self) -> list[str]:
        return [passage.text for passage in self._numbers]

    def context(self, passage: Passage | None, start: int, text: str) -> Context | None:
        """For a text that stands there. One that is its whole passage needs none."""
        if passage is None or len(text) in (0, len(passage.text)):
            return None
        return Context(passage=self._numbers.setdefault(passage, len(self._numbers)), start=start)

    def context_of(self, item: "Item") -> Context | None:
        return self.context(item.passage, item.passage_start, item.text)


@dataclass(slots=True)
class Item:
    id: str
    text: str = ""
    sentences: Sequence[Sentence] = ()
    """Given trees, which stand in place of the text."""
    target: Target | None = None
    kept: tuple[Any, ...] = ()
    sentence_key: str | None = None
    """For one word a row: what the words of its text share."""
    error: ArduoError | None = None
    """It could not be read. It still goes to the services, empty, and so keeps its place."""
    prose: Prose | None = None
    """For a document or a marked-up cell: its blocks, its literals and the way back to its source."""
    line: int | None = None
    """For a text that is one line of a file: that line's number, from 1."""
    word_cells: WordCells | None = None
    path: str = ""
    """The file that it was read from, if any."""
    passage: Passage | None = None
    """For one word a row."""
    passage_start: int = 0
    """Where `text` starts in it."""

    @property
    def size(self) -> int:
        return self.sentences[-1].end if self.sentences else len(self.text)

    @property
    def literals(self) -> Sequence[tuple[int, int]]:
        return self.prose.literals if self.prose else ()

    def locate(self, offsets: Sequence[int]) -> dict[str, list[int]]:
        """Where these offsets of its text are in its source, under some of `PLACE_COLUMNS`."""
        if self.line is not None and self.prose is None:
            return {"line": [self.line] * len(offsets), "column": [at + 1 for at in offsets]}
        if self.prose is None:
            return {}
        places = {name: values.tolist() for name, values in self.prose.locate(offsets).items()}
        if self.line is not None:
            places["line"] = [self.line] * len(offsets)
        return places


@dataclass
class Inputs:
    items: list[Item] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was taken for what, and what was passed over."""
    keep: Sequence[str] = ()
    columns: set[str] = field(default_factory=set)
    """Of all the tables, in lower case."""
    places: set[str] = field(default_factory=set)
    """Those of `PLACE_COLUMNS` that some item has."""
    one_word_a_row: bool = False
    one_sentence_each: bool = False
    has_documents: bool = False
    """Some item is a file of prose or a lone text, and no row of a table or a list."""
    merges_readers: bool = False
    """Rows that have one position are one word."""
    kept_by_word: str | None = None
    """A kept column whose value differs among the words of a sentence."""
    kept_by_reader: str | None = None
    """A kept column whose value differs among the rows of one word."""
    labels: LabelSet = field(default_factory=LabelSet)
    """Of trees that belong with these items, and that their profile must have columns for."""

    @property
    def size(self) -> int:
        return sum(item.size for item in self.items)

    def check_kept(self, *, by_word: bool = False) -> None:
        """Refuses a kept column with several values for one result, which is a word if `by_word`."""
        name = self.kept_by_reader if by_word else self.kept_by_word
        if name is not None:
            unit = "sentence" if self.one_sentence_each else "passage"
            among = "rows of one word" if by_word else f"words of one {unit}"
            raise ArduoError(
                Reason.BAD_REQUEST,
                f"--keep cannot copy {quoted(name)}, which differs among the {among}; drop it, "
                "or use `--level word`, which has a result for each row",
            )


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


def with_markup(
    items: Iterable[Item], markup: str | None, inputs: Inputs, source: str
) -> Iterator[Item]:
    """Cells or strings, read as `markup` says. Without it, a note tells if they look marked up."""
    noted = False
    for item in items:
        if markup:
            _read_markup(item, markup)
            inputs.places.update(item.locate([]))
        elif not noted and (kind := looks_like_markup(item.text)):
            noted = True
            inputs.notes.append(
                f"{source}: the text of {quoted(item.id)} looks like {MARKUP_NAMES[kind]}, and its "
                f"marks count as words; --markup {kind} reads its prose alone"
            )
        yield item


def _read_markup(item: Item, markup: str) -> None:
    if item.target is not None and item.target.HasField("span"):
        cause = "--markup takes the marks out, so start and end would miss; name targets as strings"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    if not item.text.strip():
        return
    try:
        item.prose = prose_of_markup(item.text, markup)
        item.text = item.prose.text
    except ArduoError as error:
        item.text, item.error = "", error
