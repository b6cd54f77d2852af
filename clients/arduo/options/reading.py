"""The options that say how files, texts and labels are read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from arduo.options.declaration import comma_separated, list_option, option, path_option
from arduo_api.errors import ArduoError, Reason, quoted

_RANGE = re.compile(r"([0-9]{1,9})?-([0-9]{1,9})?")


def no_split_option() -> Any:
    return option(False, "take each text or row as one sentence")


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = option(
        None,
        "read files as this type, such as md or tsv; lines is one text a line",
        usual="by the extension",
    )
    encoding: str = option(
        "utf-8", "the encoding of text files that have no byte-order mark", metavar="NAME"
    )
    markup: str | None = option(
        None, "read cells and --text as Markdown or HTML", choices=("md", "html")
    )
    whole_page: bool = option(
        False, "also read a document's menus, banners, footers and table of contents"
    )
    sheet: str | None = option(
        None, "the workbook's sheet to read", usual="the one with the text column", metavar="NAME"
    )
    columns: Sequence[str] = list_option(
        "names for the columns of a table that has no header", "COL,...", type=comma_separated
    )
    text_column: str | None = option(
        None, "the column of texts", usual="text, or sentence", metavar="COL"
    )
    id_column: str | None = option(
        None, "the column of ids", usual="id, or else the row's number from 0", metavar="COL"
    )
    target_column: str | None = option(
        None,
        "the column of targets: a word or phrase of each text",
        usual="token, or target",
        metavar="COL",
    )
    word_column: str | None = option(
        None, "the column of words, in a table of one word a row", metavar="COL"
    )
    sentence_by: Sequence[str] = list_option(
        "with --word-column, the columns that tell sentences apart", "COL,...", type=comma_separated
    )
    passage_by: Sequence[str] = list_option(
        "with --word-column, the columns that tell passages or trials apart",
        "COL,...",
        type=comma_separated,
    )
    position_column: str | None = option(
        None,
        "with --word-column, the column of the words' positions; rows with one position are one word",
        metavar="COL",
    )
    keep: Sequence[str] = list_option("copy these columns to the output", "COL")
    lang: str | None = None
    """Declared in `Setup`."""
    level: str | None = field(default=None, compare=False)
    """Declared by each command. A document, in a table of words, is a passage."""
    keep_by_default: bool = field(default=False, compare=False)
    """A table of words has all its columns kept, unless `keep` names some."""

    @property
    def gives_sentences(self) -> bool:
        """Whether each text that is made of rows of words is one sentence."""
        return bool(self.sentence_by) and not (self.passage_by and self.level == "document")

    @property
    def keeps_every_column(self) -> bool:
        return self.keep_by_default and bool(self.word_column) and not self.keep

    def __post_init__(self) -> None:
        cause = None
        if bool(self.word_column) != bool(self.sentence_by or self.passage_by):
            cause = "--word-column goes together with --sentence-by, --passage-by or both"
        elif self.position_column and not self.word_column:
            cause = "--position-column needs --word-column, and --sentence-by or --passage-by"
        elif self.markup not in (None, "md", "html"):
            cause = f"markup is {quoted(self.markup)}, not md or html"
        elif self.markup and self.word_column:
            cause = "--markup is for cells of text, and not for one word a row"
        if cause:
            raise ArduoError(Reason.BAD_REQUEST, cause)

    def check_unused(self, markup: str | None = None) -> None:
        """For strings, which are no files. `markup` is given where they can be marked up."""
        if self != ReadOptions(markup=markup, lang=self.lang):
            cause = "options for files and tables do not apply to strings"
            raise ArduoError(Reason.BAD_REQUEST, cause)


@dataclass(frozen=True)
class TextOptions:
    lang: str | None = None
    """Declared in `Setup`."""
    no_split: bool = no_split_option()
    line_breaks: str = option(
        "auto",
        "whether a single line break ends a sentence, or is a space",
        usual="auto, which ends headings and list items",
        choices=("auto", "end", "space"),
    )


@dataclass(frozen=True)
class LabelOptions:
    label: Sequence[str] = list_option(
        "the columns to predict, of numbers or CEFR levels; COL.KEY is a value inside a cell", "COL"
    )
    raters: Sequence[str] = list_option(
        "the label is the mean of these columns; * matches anything", "COL"
    )
    agreement: int | None = option(
        None, "keep only texts on which at least N of the --raters agree"
    )
    group: str | None = option(
        None, "rows with the same value in this column are held out together", metavar="COL"
    )
    level: str | None = option(
        None,
        "what a label describes",
        usual="inferred from the data",
        choices=("sentence", "word", "document"),
    )
    words: str | None = option(None, "keep only texts with this many words", metavar="MIN-MAX")
    drop_missing: bool = option(
        False, "leave out rows that lack a label, or whose target is not in their text"
    )
    material: str | None = path_option(
        "the GECO corpus's file of texts, when DATA is its file of readings"
    )
    trees: str | None = path_option("a CoNLL-U file with the texts' trees, in place of parsing")

    def __post_init__(self) -> None:
        cause = None
        if not (self.label or self.raters):
            cause = "name the columns of labels with --label, or those of ratings with --raters"
        elif self.raters and len(self.label) > 1:
            cause = "--raters makes one label; --label may name it"
        elif self.agreement is not None and not self.raters:
            cause = "--agreement needs --raters"
        elif self.words is not None and not _RANGE.fullmatch(str(self.words)):
            cause = f"--words is {quoted(self.words)}, not a range such as 5-45"
        if cause:
            raise ArduoError(Reason.BAD_REQUEST, cause)

    @property
    def names(self) -> list[str]:
        return list(self.label or ["rating"])

    @property
    def paths(self) -> list[Path]:
        """The files that are read beside the data."""
        return [Path(name) for name in (self.material, self.trees) if name]
