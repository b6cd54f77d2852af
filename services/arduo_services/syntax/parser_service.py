"""`ParserService`, over any parsers."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from arduo_api.call import Call
from arduo_api.errors import ArduoError
from arduo_api.limits import MAX_SENTENCE_WORDS, PIECE_BYTES, batched, check_text
from arduo_api.offsets import Offsets
from arduo_api.trees import pieces_of
from arduo_api.v1 import parser_pb2 as pb
from arduo_api.v1.tree_pb2 import SPLITTING_NONE, DocumentPiece, Sentence
from arduo_services.inference.batching import overlapped
from arduo_services.runtime.requests import check_request, service_info
from arduo_services.syntax.backend import Parser
from arduo_services.syntax.blocks import Block, blocks
from arduo_services.syntax.parsers import Parsers
from arduo_services.syntax.typesetting import parse_as_read

_STEP_CHARACTERS = 60_000
"""Enough sentences to fill batches of each length; few enough to show progress."""


class _Part(NamedTuple):
    """A block of a document, or the error that stands for the whole document."""

    content: Block | ArduoError
    offsets: Offsets | None = None
    continues: bool = False


class ParserHandler:
    def __init__(self, parsers: Parsers) -> None:
        self._parsers = parsers
        self._described = lru_cache(64)(_description)

    def files(self, request: pb.ParserServiceInfoRequest) -> dict[str, Path]:
        """No part of the contract: a batch job sends them to its workers."""
        return self._parsers.find(request.language, request.preferred).files()

    def info(
        self, request: pb.ParserServiceInfoRequest, call: Call
    ) -> pb.ParserServiceInfoResponse:
        return self._described(self._parsers.find(request.language, request.preferred))

    def keep_parser(self, request: pb.KeepParserRequest, call: Call) -> pb.KeepParserResponse:
        self._parsers.keep(self._parsers.find(request.language, request.parser))
        return pb.KeepParserResponse()

    def parse(self, request: pb.ParseRequest, call: Call) -> Iterator[pb.ParseResponse]:
        check_request(request, request.texts)
        parser = self._parsers.find(request.language, request.preferred)

        def step(parts: Sequence[_Part]) -> list[DocumentPiece]:
            call.check()
            found = [part.content for part in parts if isinstance(part.content, Block)]
            split = request.splitting != SPLITTING_NONE
            parsed = parse_as_read(parser, found, split) if found else []
            return list(_pieces(parts, iter(parsed)))

        for pieces in overlapped(step, batched(_parts(request), _STEP_CHARACTERS, _cost)):
            for group in batched(pieces, PIECE_BYTES, DocumentPiece.ByteSize):
                yield pb.ParseResponse(pieces=group)


def _description(parser: Parser) -> pb.ParserServiceInfoResponse:
    return pb.ParserServiceInfoResponse(
        service=service_info(parser.device, max_sentence_words=MAX_SENTENCE_WORDS),
        parser=parser.model(),
        language=parser.language,
        labels=parser.labels(),
    )


def _cost(part: _Part) -> int:
    return 20 + (len(part.content.text) if isinstance(part.content, Block) else 0)


def _parts(request: pb.ParseRequest) -> Iterator[_Part]:
    for text in request.texts:
        try:
            check_text(text)
        except ArduoError as error:
            yield _Part(error)
            continue
        offsets = Offsets(text, request.offset_unit)
        found = blocks(text, request.splitting)
        block = next(found)
        for following in found:
            yield _Part(block, offsets, continues=True)
            block = following
        yield _Part(block, offsets)


def _pieces(parts: Iterable[_Part], parsed: Iterator[list[Sentence]]) -> Iterator[DocumentPiece]:
    for content, offsets, continues in parts:
        if isinstance(content, ArduoError):
            yield DocumentPiece(error=content.item())
            continue
        sentences = next(parsed)
        if offsets and offsets.differ:
            for sentence in sentences:
                sentence.start, sentence.end = offsets.outward([sentence.start, sentence.end])
                sentence.starts[:] = offsets.outward(sentence.starts)
                sentence.ends[:] = offsets.outward(sentence.ends)
        yield from pieces_of(sentences, continues)
