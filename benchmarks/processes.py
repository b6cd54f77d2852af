"""Arduo as processes of its own, for benchmarks and tests."""

import os
import re
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def arduo_command(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "arduo", *map(str, arguments)]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        return reserved.getsockname()[1]


class Served(subprocess.Popen):
    """A server's process, once it has said its `address`. `lines` gathers what else it says."""

    def __init__(self, command: Sequence[object], env: Mapping[str, str] | None = None) -> None:
        environment = {**os.environ, **(env or {})}
        super().__init__(
            list(map(str, command)), stderr=subprocess.PIPE, text=True, env=environment
        )
        self.lines: list[str] = []
        self.address = self._wait_for_address()
        self._reader = threading.Thread(target=lambda: [self.lines.append(x) for x in self.stderr])
        self._reader.start()

    def _wait_for_address(self) -> str:
        for line in self.stderr:
            if found := re.search(r"serving (?:\w+ )?on (\S+)$", line):
                return found[1]
            self.lines.append(line)
        self.stderr.close()
        raise RuntimeError(f"the server ended with status {self.wait()}: {''.join(self.lines)}")

    def __exit__(self, *_: object) -> None:
        self.terminate()
        try:
            self.wait(60)
        finally:
            self.kill()
        self._reader.join()
        self.stderr.close()


def server(*arguments: object, port: int = 0, env: Mapping[str, str] | None = None) -> Served:
    return Served(arduo_command("serve", *arguments, "--port", port), env)


@contextmanager
def served(*arguments: object, env: Mapping[str, str] | None = None) -> Iterator[str]:
    """The address of a real server on a free loopback port, which must end cleanly."""
    with server(*arguments, env=env) as process:
        yield process.address
    assert process.returncode == 0


def peak_megabytes(*arguments: object) -> float:
    """Runs the command under a small process, since a child's peak starts at its parent's size."""
    command = [sys.executable, "-c", _PEAK, *arduo_command(*arguments)]
    return int(subprocess.check_output(command)) / 1024
