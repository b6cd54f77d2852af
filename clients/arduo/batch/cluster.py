"""Starts a Ray that nobody else can reach and that reaches nobody, or joins one.

Ray has no public way to leave out its daemons and signal handlers, to change its token, or to keep
to loopback once it is imported. So this module, and no other, reaches into its internals, and
pyproject.toml holds Ray to the release whose source was read for that.
"""

import logging
import os
import secrets
import socket
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from arduo.batch.signals import exit_on_sigterm, sigterm_postponed
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.extras import needs_extra
from arduo_api.scratch import scratch_folder

_SILENT = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": ""}
_OBJECT_STORE_BYTES = 1 << 30
_NEEDLESS_DAEMONS = ("start_monitor", "start_api_server", "start_log_monitor")
"""The autoscaler, the dashboard and the forwarder of logs, which are a third of a start's cost."""
_NO_SPARE_WORKERS = {"RAY_enable_worker_prestart": "0", "RAY_prestart_worker_first_driver": "0"}
"""Workers that Ray starts ahead lack the job's environment, so they would never be used."""
_JOIN_SECONDS = 30
_NO_NODE_HELP = "a job must be started on one of the cluster's nodes, and none runs on this machine"
_TOKEN_HELP = (
    "the cluster's token is missing or wrong; `ray get-auth-token` prints it on the head node; put it "
    "in RAY_AUTH_TOKEN, or in a file that RAY_AUTH_TOKEN_PATH names; for a cluster that has no token, "
    "set RAY_AUTH_MODE=disabled"
)


def imported_ray() -> Any:
    with needs_extra("cluster", "a batch job"):
        import ray
    return ray


def private_environment(home: Path) -> dict[str, str]:
    """For Ray's daemons. Without the file, each start asks the cloud's metadata service where it is."""
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    (token := home / "token").touch(0o600)
    token.write_text(secrets.token_hex(32))
    return _SILENT | {
        "HOME": str(home),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray to loopback
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN_PATH": str(token),
    }


@contextmanager
def private_ray(cpus: int | None = None) -> Iterator[None]:
    """Ray on this machine's loopback alone, until the block ends."""
    from arduo.wiring import store_root

    ray = imported_ray()
    tokens = ray._raylet.AuthenticationTokenLoader.instance()
    user = {"ARDUO_HOME": str(store_root()), "HOME": str(Path.home())}
    # Ray's sockets need a short path, which TMPDIR may not be.
    parent = os.environ.get("RAY_TMPDIR") or ("/tmp" if os.name == "posix" else gettempdir())
    with (
        exit_on_sigterm(),
        scratch_folder(Path(parent), "arduo-") as folder,
        _environment(private_environment(folder) | {"ARDUO_HOME": user["ARDUO_HOME"]}),
        _environment(_NO_SPARE_WORKERS),
        # Ray read RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER into this when it was imported.
        _attribute(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False),
    ):
        tokens.reset_cache()
        try:
            _start(
                ray,
                folder / "ray",  # which Ray opens to all users
                address="local",
                num_cpus=cpus,
                include_dashboard=False,
                object_store_memory=_OBJECT_STORE_BYTES,
                runtime_env={"env_vars": user},
            )
            os.environ["HOME"] = user["HOME"]
            yield
        finally:
            with sigterm_postponed():
                ray.shutdown()
                tokens.reset_cache()


def _init(ray: Any, **options: Any) -> None:
    """`ray.init`, but without its handlers of SIGTERM, which print a native stack and may abort."""
    with (
        _attribute(ray._private.utils, "set_sigterm_handler", _nothing),
        _attribute(ray._private.ray_constants, "RAY_DISABLE_FAILURE_SIGNAL_HANDLER", True),
    ):
        ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)


def _start(ray: Any, folder: Path, **options: Any) -> None:
    """Now and then a node fails to come up, so it has a second try."""
    for _ in range(2):
        try:
            with sigterm_postponed(), ExitStack() as stack:  # a half-started Ray cannot shut down
                for name in _NEEDLESS_DAEMONS:
                    stack.enter_context(_attribute(ray._private.node.Node, name, _nothing))
                _init(ray, _temp_dir=str(folder), **options)
            return
        except Exception as error:  # Ray has no one kind for this
            cause = _gist(error)
            ray.shutdown()
            _kill_daemons(folder)
    raise ArduoError(Reason.UNAVAILABLE, f"cannot start Ray: {cause}")


def _kill_daemons(folder: Path) -> None:
    """Those that a failed start left running: children of this process that use its folder."""
    import psutil

    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if any(str(folder) in argument for argument in child.cmdline()):
                child.kill()


def _nothing(*arguments: object, **options: object) -> None:
    """Takes the place of a function of Ray's."""


def _gist(error: Exception) -> str:
    return " ".join(str(error).split())[:300]


@contextmanager
def joined(address: str | None, cpus: int | None) -> Iterator[bool]:
    """The caller's own Ray if it has one, else the cluster, else a private one. Says if it is that."""
    ray = imported_ray()
    if ray.is_initialized():
        yield False
    elif not address:
        with private_ray(cpus):
            yield True
    else:
        with _environment(_SILENT):
            try:
                _join(ray, address)
                yield False
            finally:
                ray.shutdown()


def _join(ray: Any, address: str) -> None:
    failure = f"cannot join Ray at {quoted(address)}"
    try:
        _wait_for_listener(ray, address)
        _init(ray, address=address)
    except ray.exceptions.AuthenticationError:
        raise ArduoError(Reason.UNAUTHENTICATED, f"{failure}: {_TOKEN_HELP}") from None
    except Exception as error:  # Ray has no one kind for the rest
        cause = _gist(error)
        if not ray._private.services.find_node_ids():
            cause = f"{cause.rstrip('.')}; {_NO_NODE_HELP}"
        raise ArduoError(Reason.UNAVAILABLE, f"{failure}: {cause}") from None


def _wait_for_listener(ray: Any, address: str) -> None:
    """A head may still be starting, but Ray itself would try a mistyped address for many minutes."""
    host, _, port = address.rpartition(":")
    if "://" in address or not port.isdecimal():
        return  # Ray works out what such an address stands for
    host = ray._private.services.resolve_ip_for_localhost(host.strip("[]"))
    deadline = time.monotonic() + _JOIN_SECONDS
    while True:
        try:
            socket.create_connection((host, int(port)), _JOIN_SECONDS).close()
            return
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            os.environ.pop(name, None)
        os.environ.update(before)


@contextmanager
def _attribute(module: Any, name: str, value: object) -> Iterator[None]:
    before = getattr(module, name)
    setattr(module, name, value)
    try:
        yield
    finally:
        setattr(module, name, before)
