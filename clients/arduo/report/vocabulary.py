"""A document's vocabulary, for a person at a terminal."""

import re
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from arduo.jobs.vocabulary import WordList
from arduo.report.escapes import one_line
from arduo_api.v1.regression_pb2 import DocumentVocabulary, VocabularyEntry

_CONTEXT_WORDS = 2


def coverage_line(totals: DocumentVocabulary) -> str:
    shares = (f"{level.letter} {level.cumulative_share:.1%}" for level in totals.coverage)
    return f"of {totals.n_words:,} words, the share known at each level: {', '.join(shares)}"


def show_word_lists(documents: Sequence[WordList]) -> None:
    console = Console()
    for document in documents:
        name, totals = one_line(document.item.id), document.totals
        heading = f": {len(document.entries):,} word(s) and phrase(s) above {totals.reader}"
        console.print(Text.assemble((name, "bold cyan"), heading))
        console.print(Text(coverage_line(totals)))
        if document.entries:
            console.print(_table(document))
        console.print()


def _table(document: WordList) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("word", overflow="fold", style="bold", max_width=24)
    table.add_column("level", no_wrap=True)
    table.add_column("count", justify="right", no_wrap=True)
    table.add_column("plainer", overflow="fold", max_width=22)
    table.add_column("example", overflow="fold")
    for entry in document.entries:
        plainer = ", ".join(entry.suggestions)
        cells = entry.lemma, entry.word_cefr_letter, str(entry.count), plainer
        table.add_row(*(Text(one_line(cell)) for cell in cells), _in_context(entry, document))
    return table


def _in_context(entry: VocabularyEntry, document: WordList) -> Text:
    """A few words of the example on each side, since a whole sentence would take many lines."""
    written = " ".join(document.item.text[entry.span.start : entry.span.end].split())
    found = re.search(rf"(?<!\w){re.escape(written)}(?!\w)", entry.example) if written else None
    if not found:
        return Text(one_line(entry.example))
    before = entry.example[: found.start()].split(" ")
    after = entry.example[found.end() :].split(" ")
    if len(before) > _CONTEXT_WORDS + 1:
        before = ["…", *before[-_CONTEXT_WORDS - 1 :]]
    if len(after) > _CONTEXT_WORDS + 1:
        after = [*after[: _CONTEXT_WORDS + 1], "…"]
    marked = (one_line(written), "underline")
    return Text.assemble(one_line(" ".join(before)), marked, one_line(" ".join(after)))
