"""A store that lasts for one call, for a model that its caller keeps in memory."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from tempfile import gettempdir

from arduo.wiring.services import Services
from arduo_api.scratch import scratch_folder


class TemporaryStore:
    """Its `services` train into it and score from it, with the parser and encoders of the given ones."""

    def __init__(self, services: Services, root: Path) -> None:
        from arduo_services.regression.service import RegressionHandler
        from arduo_services.runtime.store import Store

        self._store = Store(root)
        self.services = copy(services)
        self.services.regression = RegressionHandler(self._store, services.upstream())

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
