"""What a batch job needs of the model store, and of the parser."""

from collections.abc import Iterable
from pathlib import Path

from arduo.wiring.embedded import Lazy
from arduo.wiring.services import Services
from arduo_api.v1.parser_pb2 import ParserServiceInfoRequest


def store_root() -> Path:
    from arduo_services.runtime.store import home

    return home().resolve()


def stored_files(fingerprints: Iterable[str]) -> dict[str, Path]:
    """What another machine needs to run these models, by its path under a store."""
    from arduo_services.runtime.store import Store

    return Store().portable(fingerprints)


def parser_files(services: Services, choice: ParserServiceInfoRequest) -> dict[str, Path]:
    """Those of the user's own parser, if `services` runs it in this process."""
    parser = services.parser
    if isinstance(parser, Lazy):
        return dict(parser.files(choice))
    return {}
