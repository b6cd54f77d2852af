"""Warms a server's models, and checks the services that it depends on."""

from contextlib import suppress

from arduo.wiring.services import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.v1.common_pb2 import LEVEL_DOCUMENT
from arduo_api.v1.embedding_pb2 import EmbeddingServiceInfoRequest, EmbedItem, EmbedRequest
from arduo_api.v1.parser_pb2 import ParseRequest, ParserServiceInfoRequest
from arduo_api.v1.regression_pb2 import ScoreInput, ScoreRequest

_SAMPLE = "Owls hunt at dusk."
_CHECK_SECONDS = 3
_WARMING_SECONDS = 60


def warm_parser(services: Services, language: str | None) -> None:
    list(services.parser.parse(ParseRequest(texts=[_SAMPLE], language=language or ""), Call()))


def warm_encoder(services: Services) -> None:
    list(services.embedding.embed(EmbedRequest(items=[EmbedItem(text=_SAMPLE)]), Call()))


class Readiness:
    """Raises while a service that regression needs is down. When they are first up, it warms it."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._warm = False

    def __call__(self) -> None:
        try:
            self._services.parser.info(ParserServiceInfoRequest(), Call(_CHECK_SECONDS))
            self._services.embedding.info(EmbeddingServiceInfoRequest(), Call(_CHECK_SECONDS))
        except ArduoError as error:
            if error.reason is not Reason.OVERLOADED:  # which shows that it is there
                raise
        if not self._warm:
            self._warm = True
            # Another language or encoder is refused call by call, and other models may still serve.
            with suppress(ArduoError):
                request = ScoreRequest(inputs=[ScoreInput(text=_SAMPLE)], levels=[LEVEL_DOCUMENT])
                list(self._services.regression.score(request, Call(_WARMING_SECONDS)))
