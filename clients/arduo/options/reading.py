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
    return option(False, "each text or row is one sentence")


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = option(
        None, "an extension, in place of the file's own; or lines, for one text a line"
    )
    encoding: str = option("utf-8", "a byte-order mark wins over it", metavar="NAME")
    markup: str | None = option(
        None, "read cells and --text as Markdown or HTML", choices=("md", "html")
    )
    whole_page: bool = option(False, "keep menus, banners and footers, and not the article alone")
    sheet: str | None = option(None, "of a workbook", usual="the one with texts", metavar="NAME")
    columns: Sequence[str] = list_option(
        "the names for a table with no header", "COL,...", type=comma_separated
    )
    text_column: str | None = option(None, "", usual="text, or sentence", metavar="COL")
    id_column: str | None = option(
        None, "", usual="id, or else the row's number from 0", metavar="COL"
    )
    target_column: str | None = option(
        None, "the word or phrase to score", usual="token, or target", metavar="COL"
    )
    word_column: str | None = option(None, "the table has one word a row", metavar="COL")
    sentence_by: Sequence[str] = list_option(
        "the columns that those words' sentences share", "COL,...", type=comma_separated
    )
    passage_by: Sequence[str] = list_option(
        "the columns that their passages or trials share", "COL,...", type=comma_separated
    )
    position_column: str | None = option(
        None, "orders the words; rows with one position are one word", metavar="COL"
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
        "whether one line break ends a sentence",
        usual="after headings and list items",
        choices=("auto", "end", "space"),
    )


@dataclass(frozen=True)
class LabelOptions:
    label: Sequence[str] = list_option(
        "columns of numbers or CEFR levels; COL.KEY is a value inside a cell", "COL"
    )
    raters: Sequence[str] = list_option(
        "the label is the mean of these columns; * matches anything", "COL"
    )
    agreement: int | None = option(None, "keep distinct texts on which N raters agree")
    group: str | None = option(
        None, "rows with one value here are held out together", metavar="COL"
    )
    level: str | None = option(
        None,
        "what a label describes",
        usual="by the data",
        choices=("sentence", "word", "document"),
    )
    words: str | None = option(None, "keep the texts that have so many words", metavar="MIN-MAX")
    drop_missing: bool = option(
        False, "leave out rows that lack a label, or whose target is not in their text"
    )
    material: str | None = path_option("GECO's, when DATA is its readers' file")
    trees: str | None = path_option("CoNLL-U for the texts, in place of parsing")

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
