"""Ray nodes that are separate machines in all but the kernel and the installed code. Linux only.

Each has its own network, processes, home and temporary files. A bridge joins them, in a namespace
that has no other link, so nothing can leave it and the machine's own network is not touched.
"""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

NAMES = ("head", "node-a", "node-b")
ADDRESSES = {name: f"10.77.0.{number}" for number, name in enumerate(NAMES, 1)}
HEAD_ADDRESS = f"{ADDRESSES['head']}:6379"

_HOME = "/dev/shm/home"  # each node mounts its own /dev/shm
_NEW_NAMESPACES = ["--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
_ISOLATED = "ARDUO_IS_ISOLATED"

_BOOT = f"""
set -e
hostname "$1"
mount -t tmpfs none /dev/shm
mkdir {_HOME}
# Without this file, Ray asks the cloud's metadata service where it is.
echo '{{}}' > {_HOME}/ray_bootstrap_config.yaml
echo "$2" > {_HOME}/hosts && mount --bind {_HOME}/hosts /etc/hosts
if [ -e /etc/resolv.conf ]; then mount --bind /dev/null /etc/resolv.conf; fi
if [ -n "$3" ]; then mount -t tmpfs none "$3"; fi
echo up
exec sleep infinity
"""

# Ray finds its own address by asking for a route to a public DNS server, even when it was given one.
# Only the setting that is meant for a lone machine stops that, and `ray start` takes that setting to
# forbid joining. So its daemons get the setting, and the command itself is told the address.
_RAY = """
import sys
from ray._private import ray_constants, services
from ray.scripts.scripts import main
address = sys.argv[sys.argv.index("--node-ip-address") + 1]
ray_constants.ENABLE_RAY_CLUSTER = True
services.node_ip_address_from_perspective = lambda *_: address
main()
"""
_SILENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
}


def isolate() -> None:
    """Starts this program again in namespaces of its own. All that it starts there ends with it."""
    if os.environ.get(_ISOLATED) and os.getpid() == 1:
        return
    unshare = ["unshare", "--user", "--map-root-user", *_NEW_NAMESPACES]
    tried = subprocess.run([*unshare, "true"], capture_output=True, text=True)
    if tried.returncode:
        sys.exit(f"this machine refuses namespaces: {tried.stderr.strip()}")
    os.environ[_ISOLATED] = "1"
    os.execvp("unshare", [*unshare, sys.executable, *sys.orig_argv[1:]])


class Node:
    def __init__(self, name: str, token: str, hidden: Path | None) -> None:
        """It sees an empty folder in place of `hidden`."""
        self.name = name
        self._environment = {
            **{name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ},
            **dict.fromkeys(("HOME", "TMPDIR", "RAY_TMPDIR"), _HOME),
            **_SILENT,
            "RAY_AUTH_TOKEN": token,
        }
        hosts = ["127.0.0.1 localhost", *(f"{ADDRESSES[other]} {other}" for other in NAMES)]
        boot = ["sh", "-c", _BOOT, "boot", name, "\n".join(hosts), hidden or ""]
        self._holder = subprocess.Popen(
            ["unshare", "--uts", "--ipc", *_NEW_NAMESPACES, *boot], stdout=subprocess.PIPE
        )
        if not self._holder.stdout.readline():
            raise RuntimeError(f"{name} did not come up")
        pid = self._holder.pid
        self._init = Path(f"/proc/{pid}/task/{pid}/children").read_text().strip()

        _ip(f"link add {name} type veth peer name eth0 netns {self._init}")
        _ip(f"link set {name} master switch up")
        for setting in (
            f"addr add {ADDRESSES[name]}/24 dev eth0",
            "link set eth0 up",
            "link set lo up",
        ):
            self.run(["ip", *setting.split()], check=True)

    def start(self, command: Sequence[object], env=None, **options) -> subprocess.Popen:
        return subprocess.Popen(self._entered(command), env=self._with(env), text=True, **options)

    def run(self, command: Sequence[object], env=None, **options) -> subprocess.CompletedProcess:
        return subprocess.run(self._entered(command), env=self._with(env), text=True, **options)

    def start_ray(self, cpus: int) -> None:
        role = ["--address", HEAD_ADDRESS]
        if self.name == "head":
            role = ["--head", "--include-dashboard=false"]
        options = ["--node-ip-address", ADDRESSES[self.name], "--num-cpus", cpus]
        options += ["--object-store-memory", 300 << 20]
        command = [sys.executable, "-c", _RAY, "start", *role, *options]
        self.run(command, check=True, stdout=subprocess.DEVNULL)

    def kill(self) -> None:
        """As a power cut does: the link goes first, so that no peer hears its connections close."""
        if self._holder.poll() is None:
            _ip(f"link set {self.name} down")
            self._holder.kill()
            self._holder.communicate()
            while Path("/proc", self._init, "ns/net").exists():
                time.sleep(0.05)

    def _entered(self, command: Sequence[object]) -> list[str]:
        namespaces = ["--net", "--mount", "--pid", "--uts", "--ipc"]
        return ["nsenter", "--target", self._init, *namespaces, *map(str, command)]

    def _with(self, changes: dict[str, str | None] | None) -> dict[str, str]:
        """None removes a variable."""
        merged = self._environment | (changes or {})
        return {name: value for name, value in merged.items() if value is not None}


@contextmanager
def cluster(drivers_folder: Path, cpus: int) -> Iterator[list[Node]]:
    """A head, which alone sees `drivers_folder`, and two nodes with `cpus` each. Call `isolate` first."""
    _ip("link add switch type bridge")
    _ip("link set switch up")
    token, nodes = secrets.token_hex(32), []
    with ExitStack() as stack:
        for name in NAMES:
            is_head = name == "head"
            node = Node(name, token, hidden=None if is_head else drivers_folder)
            stack.callback(node.kill)
            node.start_ray(0 if is_head else cpus)
            nodes.append(node)
        yield nodes


def _ip(command: str) -> None:
    subprocess.run(["ip", *command.split()], check=True)
