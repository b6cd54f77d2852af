"""How hard each word and sentence of a text is to read."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from arduo_api import __version__
from arduo_api.errors import ArduoError, Reason

if TYPE_CHECKING:
    from arduo import batch
    from arduo.api import (
        Client,
        check,
        compare,
        connect,
        correlate,
        embed,
        evaluate,
        export_model,
        finetune,
        import_model,
        models,
        parse,
        probe,
        profile,
        prose,
        rank,
        remove_model,
        score,
        serve,
        show_model,
        train,
        vocabulary,
        write_report,
    )

__all__ = [
    "ArduoError",
    "Client",
    "Reason",
    "__version__",
    "batch",
    "check",
    "compare",
    "connect",
    "correlate",
    "embed",
    "evaluate",
    "export_model",
    "finetune",
    "import_model",
    "models",
    "parse",
    "probe",
    "profile",
    "prose",
    "rank",
    "remove_model",
    "score",
    "serve",
    "show_model",
    "train",
    "vocabulary",
    "write_report",
]


def __getattr__(name: str) -> Any:
    """The API loads on first use, since the command line does without pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'arduo' has no attribute {name!r}")
    if name == "batch":
        return import_module("arduo.batch")
    return getattr(import_module("arduo.api"), name)


def __dir__() -> list[str]:
    return __all__
