"""One parser among those of the syntax service, chosen by a language and by models."""

from collections.abc import Iterator, Sequence

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.interfaces import ParserService
from arduo_api.v1 import parser_pb2 as pb
from arduo_api.v1.common_pb2 import ModelRef
from arduo_services.runtime.models import WORD_SPLITTER
from arduo_services.runtime.requests import check_parser_language


class ChosenParser:
    """A `ParserService` with just that parser. An empty `language` chooses the default one.

    `trained_with` has the parser of each model that will read the trees.
    """

    def __init__(
        self,
        service: ParserService,
        language: str,
        call: Call,
        trained_with: Sequence[ModelRef] = (),
    ) -> None:
        # A model that was trained without tags can read a tagger's words, but not the reverse.
        known = [parser for parser in trained_with if parser.fingerprint]
        known.sort(key=lambda parser: parser.fingerprint == WORD_SPLITTER.fingerprint)
        request = pb.ParserServiceInfoRequest(language=language, preferred=next(iter(known), None))
        self._service = service
        self._info = service.info(request, call)
        self.language, self.ref = self._info.language, self._info.parser.ref
        check_parser_language(language, self.language)  # a replacement may describe its only one

    def info(
        self, request: pb.ParserServiceInfoRequest, call: Call
    ) -> pb.ParserServiceInfoResponse:
        return self._info

    def parse(self, request: pb.ParseRequest, call: Call) -> Iterator[pb.ParseResponse]:
        request.language = self.language
        request.preferred.CopyFrom(self.ref)
        return self._service.parse(request, call)

    def keep_parser(self, request: pb.KeepParserRequest, call: Call) -> pb.KeepParserResponse:
        return self._service.keep_parser(request, call)


def keep_parser(service: ParserService, language: str, parser: ModelRef, call: Call) -> None:
    """For a model that is about to be stored."""
    try:
        service.keep_parser(pb.KeepParserRequest(language=language, parser=parser), call)
    except ArduoError as error:
        # Such a service has the parsers that its operator gives it, and no others.
        if error.reason not in (Reason.NOT_SERVED, Reason.MODEL_PROTECTED):
            raise
