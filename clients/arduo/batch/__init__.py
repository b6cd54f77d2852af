"""Bulk jobs on Ray. `arduo.batch(inputs, folder, ...)` runs one, as `Client.batch` does."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from arduo.batch.cluster import private_ray
from arduo.batch.stage import scorer

__all__ = ["private_ray", "scorer"]


class _Callable(ModuleType):
    """The API mirrors the commands, and this package has the name of its command."""

    @property
    def __call__(self) -> Callable[..., dict[str, Any]]:
        from arduo.api import run_batch

        return run_batch


sys.modules[__name__].__class__ = _Callable
