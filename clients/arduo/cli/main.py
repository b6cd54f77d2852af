"""The entry point. Whatever goes wrong, the user gets one line."""

import gc
import glob
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from arduo.cli.arguments import build_parser
from arduo.report.escapes import one_line
from arduo_api.errors import ArduoError


def say(message: str) -> None:
    print(f"arduo: {one_line(message)}", file=sys.stderr, flush=True)


def program() -> int:
    """`main`, in a process that is Arduo's alone, and so can be tuned for its work."""
    gc.set_threshold(50_000)  # rows and tokens are many, short-lived and free of cycles
    sys.setswitchinterval(0.0005)  # a thread that is back from inference should not wait long
    return main()


def _matches(given: Path | str) -> Sequence[Path | str]:
    """Windows' shells leave `*.md` to the program. A batch job's inputs are strings, for its own globs."""
    if isinstance(given, str) or os.path.lexists(given):
        return [given]
    return sorted(map(Path, glob.glob(str(given), recursive=True))) or [given]  # noqa: PTH207


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its failures come back as statuses anyway
    try:
        for name in ("inputs", "test"):
            if paths := getattr(arguments, name, None):
                setattr(arguments, name, [found for path in paths for found in _matches(path)])
        module = import_module(f"arduo.cli.{arguments.module}")
        return getattr(module, f"run_{arguments.command}")(arguments, say) or 0
    except ArduoError as error:
        say(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        say("interrupted")
        return 130
    except OSError as error:
        # What is still buffered would fail again as Python exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # the reader, such as `head`, has had enough
            return 141
        say(f"error: {error}")
        return 1
    except Exception as error:
        if os.environ.get("ARDUO_DEBUG"):
            raise
        say(f"error: unexpected {type(error).__name__}: {error} (ARDUO_DEBUG=1 shows where)")
        return 1
