"""How hard each word and sentence of a text is to read."""

from typing import TYPE_CHECKING, Any

from arduo_api import __version__
from arduo_api.errors import ArduoError, Reason

if TYPE_CHECKING:
    from arduo.api import (
        Client,
        connect,
        correlate,
        embed,
        evaluate,
        finetune,
        models,
        parse,
        probe,
        profile,
        remove_model,
        score,
        serve,
        show_model,
        train,
    )

__all__ = [
    "ArduoError",
    "Client",
    "Reason",
    "__version__",
    "connect",
    "correlate",
    "embed",
    "evaluate",
    "finetune",
    "models",
    "parse",
    "probe",
    "profile",
    "remove_model",
    "score",
    "serve",
    "show_model",
    "train",
]


def __getattr__(name: str) -> Any:
    """The API loads on first use, since the command line does without pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'arduo' has no attribute {name!r}")
    from arduo import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
