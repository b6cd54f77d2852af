"""The trees of items: parsed, or as given."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from arduo.jobs.results import Columns, Results, Row, Step, row_of
from arduo.jobs.settings import requests_of, splitting
from arduo.options import TextOptions
from arduo.readers.items import Inputs, Item
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.trees import pieces_of, tokens
from arduo_api.v1.parser_pb2 import ParseRequest
from arduo_api.v1.tree_pb2 import DocumentPiece

_COLUMNS: Columns = {"sentence_index": int, "word_index": int, "start": int, "end": int}
_COLUMNS |= dict.fromkeys(("form", "lemma", "upos", "xpos", "feats"), str)
_COLUMNS |= {"head": int, "deprel": str, "multiword_token": str, "split_at_limit": bool}


class Piece(NamedTuple):
    item: Item
    first: int
    """The index, in the item, of the piece's first sentence."""
    trees: DocumentPiece
    done: int


def pieces(services: Services, inputs: Inputs, options: TextOptions) -> Iterator[Piece]:
    done = 0
    for item, parts in _documents(services, inputs, options):
        first = 0
        for part in parts:
            if not (first or part.sentences or part.continues or part.HasField("error")):
                part.error.CopyFrom(ArduoError(Reason.NO_WORDS, "the parser found nothing").item())
            reached = part.sentences[-1].end if part.sentences else 0
            yield Piece(item, first, part, done + (reached if part.continues else item.size))
            first += len(part.sentences)
        done += item.size


def _documents(
    services: Services, inputs: Inputs, options: TextOptions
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
                splitting=splitting(options, inputs),
            )
            replies = services.parser.parse(request, Call())
            stream = (piece for reply in replies for piece in reply.pieces)
            yield from ((item, one_document(stream)) for item in items)


def parse(services: Services, inputs: Inputs, options: TextOptions) -> Results:
    """A row for each syntactic word."""
    steps = (
        Step(list(_rows(inputs, piece)), piece.done) for piece in pieces(services, inputs, options)
    )
    return Results(inputs, _COLUMNS, steps)


def _rows(inputs: Inputs, piece: Piece) -> Iterator[Row]:
    nothing = [None] * (len(_COLUMNS) - 1)
    if piece.trees.HasField("error"):
        yield row_of(inputs, piece.item, [None, *nothing], piece.trees.error)
    for index, s in enumerate(piece.trees.sentences, piece.first):
        if s.HasField("error"):
            yield row_of(inputs, piece.item, [index, *nothing], s.error)
            continue
        written = [
            t.form if t.stop - t.first > 1 else None
            for t in tokens(s)
            for _ in range(t.first, t.stop)
        ]
        columns = (
            s.starts,
            s.ends,
            s.forms,
            s.lemmas,
            s.upos,
            s.xpos,
            s.feats,
            s.heads,
            s.deprels,
            written,
        )
        for number, cells in enumerate(zip(*columns, strict=True), 1):
            yield row_of(inputs, piece.item, (index, number, *cells, s.split_at_limit), None)
