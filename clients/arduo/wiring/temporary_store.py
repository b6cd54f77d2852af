"""A store that lasts for one call, for a model that its caller keeps in memory."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from tempfile import gettempdir

from arduo.wiring.services import Services
from arduo_api.call import Call
from arduo_api.interfaces import ParserService
from arduo_api.scratch import scratch_folder
from arduo_api.v1 import parser_pb2 as pb


class _UnkeptParser:
    """A `ParserService` that does not copy its parser into the user's store for a new model."""

    def __init__(self, service: ParserService) -> None:
        self._service = service

    def info(
        self, request: pb.ParserServiceInfoRequest, call: Call
    ) -> pb.ParserServiceInfoResponse:
        return self._service.info(request, call)

    def parse(self, request: pb.ParseRequest, call: Call) -> Iterator[pb.ParseResponse]:
        return self._service.parse(request, call)

    def keep_parser(self, request: pb.KeepParserRequest, call: Call) -> pb.KeepParserResponse:
        return pb.KeepParserResponse()


class TemporaryStore:
    """Its `services` train into it and score from it, with the parser and encoders of the given ones."""

    def __init__(self, services: Services, root: Path) -> None:
        from arduo_services.regression.service import RegressionHandler
        from arduo_services.runtime.store import Store

        self._store = Store(root)
        self.services = copy(services)
        self.services.parser = _UnkeptParser(services.parser)
        self.services.regression = RegressionHandler(self._store, self.services.upstream())

    def files_of(self, name: str) -> dict[str, bytes]:
        folder = self._store.find(name, "predictor").folder
        return {path.name: path.read_bytes() for path in folder.iterdir()}

    def add(self, name: str, files: Mapping[str, bytes]) -> None:
        from arduo_services.runtime.models import StoredModel

        with self._store.scratch() as draft:
            for file, content in files.items():
                (draft / file).write_bytes(content)
            self._store.add(StoredModel.open(draft), name)


@contextmanager
def temporary_store(services: Services) -> Iterator[TemporaryStore]:
    with scratch_folder(Path(gettempdir()), "arduo-store-") as root:
        yield TemporaryStore(services, root)
