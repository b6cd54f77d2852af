"""A progress bar on standard error, for a run that turns out to be long."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.5


@contextmanager
def progress(total: int, verb: str) -> Iterator[Callable[..., object]]:
    """Gives a function that takes how much of `total` is done, and perhaps another verb."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    bar = Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    )
    task = bar.add_task(verb, total=total)
    timer = threading.Timer(_QUIET_SECONDS, bar.start)
    timer.start()
    try:
        yield lambda done, stage=verb: bar.update(task, completed=done, description=escape(stage))
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()
