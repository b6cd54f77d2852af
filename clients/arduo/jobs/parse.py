"""The trees of items: parsed, or as given."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from arduo.jobs.places import place_cells, place_columns
from arduo.jobs.results import Column, Columns, Results, Row, Step, rows_of
from arduo.jobs.settings import requests_of, splitting
from arduo.options import TextOptions
from arduo.readers.items import Inputs, Item
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import batched
from arduo_api.trees import pieces_of
from arduo_api.v1.common_pb2 import ItemError, ModelRef
from arduo_api.v1.parser_pb2 import ParseRequest
from arduo_api.v1.tree_pb2 import DocumentPiece, Sentence

_TREE_FIELDS = {
    "start": ("starts", int),
    "end": ("ends", int),
    "form": ("forms", str),
    "lemma": ("lemmas", str),
    "upos": ("upos", str),
    "xpos": ("xpos", str),
    "feats": ("feats", str),
    "head": ("heads", int),
    "deprel": ("deprels", str),
}
"""By column, the field of `Sentence` that has its cells, and their type."""
_COLUMNS: Columns = {
    "sentence_index": int,
    "word_index": int,
    **{name: kind for name, (_, kind) in _TREE_FIELDS.items()},
    "multiword_token": str,
    "split_at_limit": bool,
}
_STEP_SENTENCES = 200


class Piece(NamedTuple):
    item: Item
    first: int
    """The index, in the item, of the piece's first sentence."""
    trees: DocumentPiece
    done: int


def pieces(
    services: Services, inputs: Inputs, options: TextOptions, preferred: ModelRef | None = None
) -> Iterator[Piece]:
    """`preferred` is the parser of a model."""
    done = 0
    for item, parts in _documents(services, inputs, options, preferred):
        first = 0
        for part in parts:
            if not (first or part.sentences or part.continues or part.HasField("error")):
                part.error.CopyFrom(ArduoError(Reason.NO_WORDS, "the parser found nothing").item())
            reached = part.sentences[-1].end if part.sentences else 0
            yield Piece(item, first, part, done + (reached if part.continues else item.size))
            first += len(part.sentences)
        done += item.size


def _documents(
    services: Services, inputs: Inputs, options: TextOptions, preferred: ModelRef | None
) -> Iterator[tuple[Item, Iterator[DocumentPiece]]]:
    def one_document(stream: Iterator[DocumentPiece]) -> Iterator[DocumentPiece]:
        for piece in stream:
            yield piece
            if not piece.continues:
                return

    for given, run in groupby(inputs.items, lambda item: bool(item.sentences)):
        if given:
            yield from ((item, pieces_of(item.sentences)) for item in run)
            continue
        for items in requests_of(run):
            request = ParseRequest(
                texts=[item.text for item in items],
                language=options.lang or "",
                preferred=preferred,
                splitting=splitting(options, inputs),
            )
            replies = services.parser.parse(request, Call())
            stream = (piece for reply in replies for piece in reply.pieces)
            yield from ((item, one_document(stream)) for item in items)


def parse(services: Services, inputs: Inputs, options: TextOptions) -> Results:
    """A row for each syntactic word."""
    inputs.check_kept(by_word=True)
    found = pieces(services, inputs, options)
    groups = batched(found, _STEP_SENTENCES, lambda piece: 1 + len(piece.trees.sentences))
    steps = (Step(_rows(inputs, group), group[-1].done) for group in groups)
    return Results(inputs, _COLUMNS | place_columns(inputs), steps)


def _rows(inputs: Inputs, group: Sequence[Piece]) -> list[Row]:
    """A large output has millions of cells, so they are gathered in columns."""
    columns: dict[str, Column] = {name: [] for name in _COLUMNS}
    items: list[Item] = []
    errors: list[ItemError | None] = []

    def add_failure(item: Item, index: int | None, error: ItemError) -> None:
        for name, column in columns.items():
            column.append(index if name == "sentence_index" else None)
        items.append(item)
        errors.append(error)

    for item, first, trees, _ in group:
        if trees.HasField("error"):
            add_failure(item, None, trees.error)
        for index, sentence in enumerate(trees.sentences, first):
            if sentence.HasField("error"):
                add_failure(item, index, sentence.error)
                continue
            count = _add_sentence(columns, index, sentence)
            items += [item] * count
            errors += [None] * count

    starts = columns["start"]
    kept = (
        [_kept(inputs, *pair) for pair in zip(items, starts, strict=True)] if inputs.keep else None
    )
    cells = [*columns.values(), *place_cells(inputs, items, starts)]
    return rows_of(inputs, items, cells, errors, kept)


def _add_sentence(columns: dict[str, Column], index: int, sentence: Sentence) -> int:
    """Returns its number of words."""
    count = len(sentence.forms)
    columns["sentence_index"] += [index] * count
    columns["word_index"] += range(1, count + 1)
    for name, (field, _) in _TREE_FIELDS.items():
        columns[name] += getattr(sentence, field)[:]
    written: Column = [None] * count
    for token in sentence.multiword_tokens:
        if token.last > token.first:
            written[token.first - 1 : token.last] = [token.form] * (token.last - token.first + 1)
    columns["multiword_token"] += written
    columns["split_at_limit"] += [sentence.split_at_limit] * count
    return count


def _kept(inputs: Inputs, item: Item, start: int | None) -> Row:
    """In a table of words, a token has the cells of the word that it is a part of."""
    if item.word_cells is None:
        return item.kept or (None,) * len(inputs.keep)
    if start is None:
        return (None,) * len(inputs.keep)
    return item.word_cells.kept[bisect_right(item.word_cells.starts, start) - 1]
