"""Tables of one word a row, as in eye-tracking data: rows are joined into sentences and passages."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise

from arduo.options import ReadOptions
from arduo.readers.items import Inputs, Item, Passage, PassagePart, WordCells, text_item
from arduo.readers.tables import Table
from arduo.readers.word_groups import NamedRow, WordGroup, WordRows
from arduo.readers.word_overlaps import Word
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1.common_pb2 import Span
from arduo_api.v1.regression_pb2 import Target

SentenceFinder = Callable[[Sequence[str]], list[list[int]]]
"""Gives the places at which each text's sentences start."""


def word_items(
    inputs: Inputs,
    table: Table,
    rows: Sequence[NamedRow],
    options: ReadOptions,
    targets: bool,
    prefix: str,
) -> list[Item]:
    """With `targets`, an item for each row, in the table's order.

    Else one for each sentence, or for each passage if the table marks no sentences.
    """
    inputs.one_word_a_row = True
    inputs.one_sentence_each = options.gives_sentences
    found = WordRows(table, rows, options)
    inputs.merges_readers |= found.merges_readers
    items = {
        number: _stray_item(rows[number], column, targets)
        for number, column in found.strays.items()
    }
    known: dict[tuple[PassagePart, ...], Passage] = {}
    for groups in found.passages():
        parts = tuple(_parts(groups))
        if parts not in known:  # readers of one trial share it
            known[parts] = Passage(" ".join(part.text for part in parts if part.text), parts)
        passage = known[parts]
        for group, part in zip(groups, passage.parts, strict=True):
            if targets:
                own = dict(_target_items(prefix + group.key, group.words, part, rows))
            else:
                first = min(number for word in group.words for number in word.rows)
                own = {first: _text_item(inputs, group, part, rows, options)}
            for item in own.values():
                item.passage, item.passage_start = passage, part.start
            items |= own
    inputs.notes += found.notes
    return [items[number] for number in sorted(items)]


def cut_into_sentences(words: Sequence[Item], find_sentences: SentenceFinder) -> None:
    """Gives each word its sentence as its text, in place of its passage. No word is cut in two."""
    passages = list(dict.fromkeys(word.passage for word in words if word.passage))
    starts_of, sentences_of = {}, {}
    for passage, found in zip(passages, find_sentences([p.text for p in passages]), strict=True):
        (whole,) = passage.parts
        starts_of[passage] = sorted({0, *{start for start, _ in whole.words}.intersection(found)})
        edges = pairwise([*starts_of[passage], len(passage.text) + 1])
        sentences_of[passage] = [passage.text[start : following - 1] for start, following in edges]
    latest: dict[str | None, int] = {}
    for word in words:
        if word.passage is None or word.target is None:
            continue
        starts, span = starts_of[word.passage], word.target.span
        if word.target.HasField("span"):
            number = latest[word.sentence_key] = bisect_right(starts, span.start) - 1
            start = starts[number]
            word.target = Target(span=Span(start=span.start - start, end=span.end - start))
        else:  # an empty cell goes with the row before it
            number = latest.get(word.sentence_key, 0)
        word.text, word.passage_start = sentences_of[word.passage][number], starts[number]
        word.sentence_key = f"{word.sentence_key}/{number}"


def _parts(groups: Sequence[WordGroup]) -> Iterator[PassagePart]:
    start = 0
    for group in groups:
        forms = [word.form for word in group.words if word.form]
        edges = accumulate((len(form) + 1 for form in forms), initial=0)
        spans = tuple((first, following - 1) for first, following in pairwise(edges))
        yield PassagePart(start, " ".join(forms), spans)
        if spans:
            start += spans[-1][1] + 1


def _stray_item(row: NamedRow, column: str, targets: bool) -> Item:
    error = ArduoError(Reason.BAD_ROW, f"it has no {quoted(column)}, and so is in no sentence")
    return Item(row.id, target=Target() if targets else None, kept=row.kept, error=error)


def _target_items(
    key: str, words: Sequence[Word], part: PassagePart, rows: Sequence[NamedRow]
) -> Iterator[tuple[int, Item]]:
    """For each row of a sentence or passage, by its number."""
    spans = iter(part.words)
    for word in words:
        target = Target()
        if word.form:
            start, end = next(spans)
            target = Target(span=Span(start=start, end=end))
        for number in word.rows:
            row = rows[number]
            item = Item(row.id, target=target, kept=row.kept, sentence_key=key, error=row.error)
            if not row.error:
                item.text = part.text
            yield number, item


def _text_item(
    inputs: Inputs,
    group: WordGroup,
    part: PassagePart,
    rows: Sequence[NamedRow],
    options: ReadOptions,
) -> Item:
    own = [rows[number] for word in group.words for number in word.rows]
    item = text_item(group.key, part.text, own[0].kept)
    for row in own:
        if row.error and not item.error:
            item.text, item.error = "", row.error
    if varying := _varying(own, options.keep):
        inputs.kept_by_word = varying
        written = [word for word in group.words if word.form]
        starts = [start for start, _ in part.words]
        item.word_cells = WordCells(starts, [rows[word.rows[0]].kept for word in written])
        for word in written:
            readers = [rows[number] for number in word.rows]
            inputs.kept_by_reader = inputs.kept_by_reader or _varying(readers, options.keep)
    return item


def _varying(rows: Sequence[NamedRow], names: Sequence[str]) -> str | None:
    """The first kept column that has several values in these rows."""
    for place, name in enumerate(names):
        if len({str(row.kept[place]) for row in rows}) > 1:
            return name
    return None
