"""The process's memory: how much it holds, and giving back what a large request left."""

import ctypes
import gc
import platform
import threading

import psutil

_RECLAIM_DELAY_SECONDS = 0.02
_reclaim_due = threading.Lock()


def resident_bytes() -> int:
    return int(psutil.Process().memory_info().rss)


def reclaim_soon() -> None:
    """Once the calling thread has had time to let go of the request."""
    if _reclaim_due.acquire(blocking=False):
        timer = threading.Timer(_RECLAIM_DELAY_SECONDS, _reclaim)
        timer.daemon = True
        timer.start()


def _reclaim() -> None:
    _reclaim_due.release()
    gc.collect()  # it runs by the count of new objects, which one huge string does not raise
    if platform.libc_ver()[0] == "glibc":  # which keeps what gRPC's threads have freed
        ctypes.CDLL(None).malloc_trim(0)
