"""Tables and treebanks as labelled examples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arduo.options import LabelOptions, ReadOptions
from arduo.readers import files, geco
from arduo.readers.conllu import read_conllu
from arduo.readers.items import Inputs, Item, PassageList, storable
from arduo.readers.labels import bad_label, numbers
from arduo.readers.paths import read_paths
from arduo.readers.rows import row_items
from arduo.readers.words import SentenceFinder, cut_into_sentences
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1.common_pb2 import Span
from arduo_api.v1.regression_pb2 import Example
from arduo_api.v1.tree_pb2 import Sentence

Source = Sequence[Path] | Callable[[ReadOptions, bool], Inputs]
"""Files, or what reads some other table."""


InputRow = tuple[Item, Example | None]
"""A row as it was read, or a sum of words' rows, and its example unless it was left out."""


@dataclass
class Examples:
    examples: list[Example]
    notes: list[str]
    level: str | None
    additive: bool = False
    rows: list[InputRow] = field(default_factory=list)
    test_rows: list[InputRow] = field(default_factory=list)
    passages: PassageList = field(default_factory=PassageList)
    one_sentence_each: bool = False


def read_examples(
    source: Source,
    reading: ReadOptions,
    options: LabelOptions,
    test: Source | None = None,
    find_sentences: SentenceFinder | None = None,
) -> Examples:
    """Those of `test` come last, and are marked as held out.

    `find_sentences` cuts the passages of a table of words that marks no sentences.
    """
    found = _read(source, reading, options, find_sentences, PassageList())
    if test is not None:
        held = _read(test, reading, options, find_sentences, found.passages)
        for example in held.examples:
            example.id, example.held_out = f"test:{example.id}", True
        found.examples += held.examples
        found.notes += held.notes
        found.test_rows = held.rows
    return found


def _read(
    source: Source,
    reading: ReadOptions,
    options: LabelOptions,
    find_sentences: SentenceFinder | None,
    passages: PassageList,
) -> Examples:
    columns = list(options.raters or options.label)
    level = options.level or ("sentence" if options.material else None)
    reading = replace(reading, keep=[*columns, *filter(None, [options.group])], level=level)
    inputs = _items(source, reading, options, level)
    items, notes = inputs.items, inputs.notes
    if inputs.one_word_a_row:
        items = _in_sentences(items, notes)
    if not items:
        raise ArduoError(Reason.BAD_INPUT, "the inputs have no rows")
    for item in items:
        if item.error or not item.kept:
            cause = item.error or "it has no labels, since it is no row of a table"
            raise ArduoError(Reason.BAD_LABELS, f"row {quoted(item.id)}: {cause}")
    trees = _trees_by_text(Path(options.trees), reading) if options.trees else None
    if trees is not None:
        find_sentences = partial(_starts_of_trees, trees)
    if find_sentences and reading.passage_by and not reading.sentence_by and level != "document":
        cut_into_sentences(items, find_sentences)
        inputs.one_sentence_each = True

    if options.raters:
        ratings = _ratings(items, len(columns))
        counts = np.isfinite(ratings).sum(axis=1, keepdims=True)
        values = np.nansum(ratings, axis=1, keepdims=True) / np.where(counts, counts, np.nan)
    else:
        ids = [item.id for item in items]
        cells = zip(*(item.kept for item in items), strict=True)
        values = np.array([numbers(n, c, ids) for n, c in zip(columns, cells, strict=False)]).T
    wanted = _complete(items, values, options, notes)
    if options.agreement is not None:
        wanted &= _agreed(items, ratings, values, options.agreement, notes)
    _check_unit(inputs, values)

    additive = inputs.one_word_a_row and level in ("sentence", "document")
    if additive and options.group:
        _check_one_group(items, options.group)
    if inputs.merges_readers:
        rows = len(items)
        items, values, wanted = _word_means(items, values, wanted, by_group=bool(options.group))
        if len(items) < rows:
            notes.append(
                f"the {rows:,} rows are of {len(items):,} words; their labels are averaged"
            )
    if additive:
        items, values, wanted = _summed(items, values, wanted)
        unit = "sentence" if inputs.one_sentence_each else "passage"
        notes.append(f"a {unit}'s labels are the sums of its words'")
    if options.words is not None:
        wanted &= _of_length(items, str(options.words), notes)

    def key(item: Item) -> object:
        """What the rows of one example share."""
        if inputs.merges_readers and not additive:
            return _word_key(item, bool(options.group))
        return id(item)

    examples = {
        key(item): _example(item, row, options, trees, passages)
        for item, row, kept in zip(items, values.tolist(), wanted, strict=True)
        if kept
    }
    input_rows = [(item, examples.get(key(item))) for item in (items if additive else inputs.items)]
    return Examples(
        list(examples.values()),
        notes,
        level,
        additive,
        input_rows,
        passages=passages,
        one_sentence_each=inputs.one_sentence_each,
    )


def _items(
    source: Source, reading: ReadOptions, options: LabelOptions, level: str | None
) -> Inputs:
    targets = level in (None, "word") or bool(reading.word_column)
    if callable(source):
        return source(reading, targets)
    if options.material:
        table, notes = geco.word_means(source, Path(options.material), options.label, reading)
        reading = ReadOptions(word_column=geco.WORD, sentence_by=[geco.SENTENCE], keep=reading.keep)
        inputs = Inputs(notes=notes)
        inputs.items += row_items(inputs, table, reading, targets=True)
        return inputs
    if all((reading.format or files.format_of(path)) == "conllu" for path in source):
        return Inputs([item for path in source for item in _commented(path, reading, level)])
    return read_paths(source, reading, targets)


def _in_sentences(words: Sequence[Item], notes: list[str]) -> list[Item]:
    """Corpora of gaze have a few words, such as headings, that belong to no sentence."""
    strays = [word for word in words if word.target is not None and word.sentence_key is None]
    if strays:
        first = quoted(strays[0].id)
        notes.append(f"left out {len(strays):,} row(s) that are in no sentence, such as {first}")
    return [word for word in words if word.target is None or word.sentence_key is not None]


def _commented(path: Path, reading: ReadOptions, level: str | None) -> list[Item]:
    """Labels stand in comments, as in `# rating = 3.5`; a document's are on its first sentence."""
    name = storable(str(path))
    items: list[Item] = []
    lines = files.read_lines(path, reading.encoding)
    for document in read_conllu(lines, name):
        parts = [(s.id, [s]) for s in document.sentences]
        if level == "document":
            parts = [(document.id or "", document.sentences)]
        for (own_id, sentences), comments in zip(parts, document.comments, strict=False):
            said = {key.lower(): value for key, value in comments.items()}
            kept = tuple(said.get(key.lower()) for key in reading.keep)
            items.append(Item(own_id or f"{name}:{len(items)}", sentences=sentences, kept=kept))
    return items


def _ratings(items: Sequence[Item], columns: int) -> NDArray[np.float64]:
    """[items, raters], with NaN where one gave no rating."""
    rows = [
        list(chain(*(c if isinstance(c, tuple) else [c] for c in item.kept[:columns])))
        for item in items
    ]
    width = max(map(len, rows))
    cells = [cell for row in rows for cell in (*row, *[None] * (width - len(row)))]
    ids = [item.id for item in items for _ in range(width)]
    return np.array(numbers("rating", cells, ids)).reshape(len(items), width)


def _complete(
    items: Sequence[Item], values: NDArray[np.float64], options: LabelOptions, notes: list[str]
) -> NDArray[np.bool_]:
    complete = np.asarray(np.isfinite(values).all(axis=1))
    if not complete.all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        if not options.drop_missing:
            cause = "is missing; --drop-missing leaves such rows out"
            raise bad_label(items[row].id, options.names[column], cause)
        first = quoted(items[row].id)
        notes.append(f"left out {(~complete).sum():,} row(s) that lack a label, such as {first}")
    return complete


def _agreed(
    items: Sequence[Item],
    ratings: NDArray[np.float64],
    means: NDArray[np.float64],
    fewest: int,
    notes: list[str],
) -> NDArray[np.bool_]:
    """The first row of each text, if enough ratings lie strictly within a deviation of the mean."""
    keys = [(item.text, str(item.target), *(s.text for s in item.sentences)) for item in items]
    firsts = {key: row for row, key in reversed(list(enumerate(keys)))}
    first = np.isin(np.arange(len(items)), list(firsts.values()))
    away = abs(ratings - means)
    others = (np.isfinite(ratings).sum(axis=1, keepdims=True) - 1).clip(1)
    deviation = np.sqrt(np.nansum(away**2, axis=1, keepdims=True) / others)
    agreed = first & (((away < deviation) | (away == 0)).sum(axis=1) >= fewest)
    notes.append(
        f"of {len(items):,} rows, {first.sum():,} are distinct, and on {agreed.sum():,} of those "
        f"at least {fewest} raters agree"
    )
    return np.asarray(agreed)


def _check_unit(inputs: Inputs, values: NDArray[np.float64]) -> None:
    if "word" in inputs.columns and not any(item.target for item in inputs.items):
        texts = [item.text for item in inputs.items]
        if len(set(zip(texts, map(bytes, values), strict=True))) > len(set(texts)):
            cause = (
                "one sentence has several labels, and there is a 'word' column; "
                "if the labels are its words', add --target-column word"
            )
            raise ArduoError(Reason.BAD_LABELS, cause)


def _check_one_group(words: Sequence[Item], column: str) -> None:
    groups: dict[str | None, str] = {}
    for word in words:
        group = str(word.kept[-1]).strip()
        if groups.setdefault(word.sentence_key, group) != group:
            cause = f"--group {quoted(column)} differs within sentence {quoted(word.sentence_key)}"
            raise ArduoError(Reason.BAD_LABELS, f"{cause}; add it to --sentence-by")


def _word_key(item: Item, by_group: bool) -> tuple[object, ...]:
    span = item.target.span if item.target else Span()
    return item.sentence_key, span.start, span.end, str(item.kept[-1]) if by_group else None


def _word_means(
    items: Sequence[Item], values: NDArray[np.float64], wanted: NDArray[np.bool_], by_group: bool
) -> tuple[list[Item], NDArray[np.float64], NDArray[np.bool_]]:
    """One row for each word, with the mean of its readers' labels. Groups are not mixed."""
    rows: dict[tuple[object, ...], list[int]] = {}
    for row, item in enumerate(items):
        rows.setdefault(_word_key(item, by_group), []).append(row)
    means = np.full((len(rows), values.shape[1]), np.nan)
    for word, own in enumerate(rows.values()):
        if labelled := [row for row in own if wanted[row]]:
            means[word] = values[labelled].mean(axis=0)
    return [items[own[0]] for own in rows.values()], means, ~np.isnan(means[:, 0])


def _summed(
    words: Sequence[Item], values: NDArray[np.float64], wanted: NDArray[np.bool_]
) -> tuple[list[Item], NDArray[np.float64], NDArray[np.bool_]]:
    """A sentence that lacks a word's label has no sum."""
    rows: dict[str, list[int]] = {}
    for row, word in enumerate(words):
        rows.setdefault(word.sentence_key or "", []).append(row)
    items = [replace(words[own[0]], id=key, target=None) for key, own in rows.items()]
    sums = np.array([values[own].sum(axis=0) for own in rows.values()])
    return items, sums, np.array([wanted[own].all() for own in rows.values()])


def _of_length(items: Sequence[Item], written: str, notes: list[str]) -> NDArray[np.bool_]:
    low, _, high = written.partition("-")
    texts = (item.text or " ".join(s.text for s in item.sentences) for item in items)
    counts = np.array([len(text.split()) for text in texts])
    within: NDArray[np.bool_] = (counts >= int(low or 0)) & (counts <= float(high or "inf"))
    notes.append(f"left out {(~within).sum():,} row(s) whose text has not {written} words")
    return within


def _trees_by_text(path: Path, reading: ReadOptions) -> dict[str, Sequence[Sentence]]:
    """Each document and each sentence, by its text with no white space."""
    found: dict[str, Sequence[Sentence]] = {}
    for item in read_paths([path], ReadOptions("conllu", reading.encoding), False).items:
        for sentences in (item.sentences, *([s] for s in item.sentences)):
            found["".join(part for s in sentences for part in s.text.split())] = sentences
    return found


def _starts_of_trees(trees: dict[str, Sequence[Sentence]], texts: Sequence[str]) -> list[list[int]]:
    found = (_moved(trees.get("".join(text.split()), ()), text) for text in texts)
    return [[sentence.start for sentence in sentences] for sentences in found]


def _example(
    item: Item,
    values: list[float],
    options: LabelOptions,
    trees: dict[str, Any] | None,
    passages: PassageList,
) -> Example:
    context = passages.context_of(item)
    example = Example(
        id=item.id, text=item.text, target=item.target, values=values, context=context
    )
    if options.group:
        example.group = "" if item.kept[-1] is None else storable(str(item.kept[-1]).strip())
        if not example.group:
            raise ArduoError(Reason.BAD_LABELS, f"row {quoted(item.id)}: its group is missing")
    example.trees.extend(item.sentences)
    if trees is not None and not item.sentences:
        sentences = trees.get("".join(item.text.split()))
        if not sentences:
            cause = f"row {quoted(item.id)}: {options.trees} has no tree with its text"
            raise ArduoError(Reason.BAD_TREE, cause)
        example.trees.extend(_moved(sentences, item.text))
    return example


def _moved(sentences: Sequence[Sentence], text: str) -> list[Sentence]:
    """With offsets into `text`, which differs from theirs in white space at most."""
    places = (place for place, character in enumerate(text) if not character.isspace())
    moved = []
    for given in sentences:
        own = (given.start + n for n, character in enumerate(given.text) if not character.isspace())
        new = dict(zip(own, places, strict=False))
        sentence = Sentence()
        sentence.CopyFrom(given)
        if not given.HasField("error"):
            sentence.starts[:] = [new.get(start, 0) for start in given.starts]
            sentence.ends[:] = [new.get(end - 1, 0) + 1 for end in given.ends]
            sentence.start, sentence.end = sentence.starts[0], sentence.ends[-1]
            sentence.text = text[sentence.start : sentence.end]
        moved.append(sentence)
    return moved
