"""A server's log. It never holds a caller's text."""

import json
import logging
import os
import threading
import time
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime

_log = logging.getLogger("arduo.server")

_MAX_WAITING_LINES = 10_000
_WRITE_SECONDS = 0.05
_FLUSH_SECONDS = 0.5


def log_event(level: int, event: str, fields: dict[str, object]) -> None:
    if _log.isEnabledFor(level):  # `Logger.log` would also search the stack for its caller
        record = _log.makeRecord(_log.name, level, "", 0, event, (), None, extra={"fields": fields})
        _log.handle(record)


class JsonLog(logging.Handler):
    """A JSON object a line on standard error. If nobody reads that, lines are dropped, not calls."""

    def __init__(self) -> None:
        super().__init__()
        self._records: deque[logging.LogRecord] = deque(maxlen=_MAX_WAITING_LINES)
        self._writing = False
        threading.Thread(target=self._keep_writing, name="arduo-log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        self._records.append(record)

    def flush(self) -> None:
        deadline = time.monotonic() + _FLUSH_SECONDS
        while (self._records or self._writing) and time.monotonic() < deadline:
            time.sleep(0.01)

    def _keep_writing(self) -> None:
        """Lines go out in bunches, since waking this thread for each would slow the calls."""
        while True:
            time.sleep(_WRITE_SECONDS)
            self._writing = True
            lines = [_line(self._records.popleft()) for _ in range(len(self._records))]
            content = "".join(lines).encode()
            with suppress(OSError):
                while content:
                    content = content[os.write(2, content) :]
            self._writing = False


def _line(record: logging.LogRecord) -> str:
    when = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
    entry = {"time": when, "level": record.levelname.lower(), "event": record.getMessage()}
    return json.dumps(entry | getattr(record, "fields", {})) + "\n"
