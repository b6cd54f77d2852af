"""Builds the handler of each service that runs in this process."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from arduo.options import Setup
from arduo_api import interfaces

if TYPE_CHECKING:
    from arduo_services.regression.features.upstream import Upstream


class Lazy:
    """Stands for a service, and builds it at its first call."""

    def __init__(self, build: Callable[[], Any]) -> None:
        self._build = build
        self._built = None
        self._lock = threading.Lock()

    def __getattr__(self, name: str) -> Any:
        if self._built is None:
            with self._lock:
                if self._built is None:
                    self._built = self._build()
        return getattr(self._built, name)


def parser(setup: Setup, served: Mapping[str, str] | None) -> interfaces.ParserService:
    from arduo_services.runtime.store import Store
    from arduo_services.syntax.parser_service import ParserHandler
    from arduo_services.syntax.parsers import Parsers

    parsers = Parsers(Store(), setup.parser, setup.lang, setup.download)
    if served is not None:
        parsers.start_serving(served)
    return ParserHandler(parsers)


def profile() -> interfaces.ProfileService:
    from arduo_services.syntax.profile_service import ProfileHandler

    return ProfileHandler()


def embedding(
    setup: Setup, encoders: Sequence[str] | None, language_models: Sequence[str] | None
) -> interfaces.EmbeddingService:
    from arduo_services.embedding.registry import Registry
    from arduo_services.embedding.service import EmbeddingHandler
    from arduo_services.runtime.store import Store

    device = setup.device or os.environ.get("ARDUO_DEVICE") or "auto"
    return EmbeddingHandler(Registry(Store(), device, encoders, language_models))


def regression(upstream: Upstream) -> interfaces.RegressionService:
    from arduo_services.regression.service import RegressionHandler
    from arduo_services.runtime.store import Store

    return RegressionHandler(Store(), upstream)


def probing(upstream: Upstream) -> interfaces.ProbingService:
    from arduo_services.regression.studies.probing_service import ProbingHandler

    return ProbingHandler(upstream)
