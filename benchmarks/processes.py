"""Arduo as processes of its own, for benchmarks and tests."""

import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def arduo_command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "arduo", *map(str, arguments)]


@contextmanager
def served(*arguments: object, env: Mapping[str, str] | None = None) -> Iterator[str]:
    """A real server process on a free loopback port. Gives its address."""
    command, environment = (
        arduo_command("serve", *arguments, "--port", 0),
        {**os.environ, **(env or {})},
    )
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            line = process.stderr.readline()
            assert "serving" in line, line
            yield line.split()[-1]
        finally:
            process.terminate()
            process.wait(60)
    assert process.returncode == 0


def peak_megabytes(*arguments: object) -> float:
    """Runs the command under a small process, since a child's peak starts at its parent's size."""
    return (
        int(subprocess.check_output([sys.executable, "-c", _PEAK, *arduo_command(*arguments)]))
        / 1024
    )
