"""SIGTERM, by which schedulers and `kill` stop a job. Only the main thread can handle it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

TERMINATED = 128 + signal.SIGTERM
"""The exit status."""


@contextmanager
def exit_on_sigterm() -> Iterator[None]:
    """SIGTERM unwinds the block, and then the program, unless that has a handler of its own."""
    if not _in_main_thread() or signal.getsignal(signal.SIGTERM) is not signal.SIG_DFL:
        yield
        return
    received = threading.Event()

    def interrupt(*_: object) -> None:
        if not received.is_set():  # a second one must not cut the cleaning short
            received.set()
            raise KeyboardInterrupt  # the one exception that Ray's native code lets through

    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    except KeyboardInterrupt:
        if received.is_set():
            raise SystemExit(TERMINATED) from None
        raise
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def sigterm_postponed() -> Iterator[None]:
    """SIGTERM waits for the end of the block, and then meets the handler from before it."""
    if not _in_main_thread():
        yield
        return
    received = threading.Event()
    before = signal.signal(signal.SIGTERM, lambda *_: received.set())
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)
        if received.is_set():
            signal.raise_signal(signal.SIGTERM)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
