"""One line, in place of a traceback, when an optional dependency is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from arduo_api.errors import ArduoError, Reason


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wraps the imports that the extra makes possible."""
    try:
        yield
    except ImportError as error:
        raise ArduoError(
            Reason.MISSING_EXTRA,
            f"{purpose} needs {error.name or extra}; in Arduo's folder, run: pip install '.[{extra}]'",
        ) from None
