"""Jobs whose processes die, each on a Ray of its own."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import pytest

import arduo
from arduo.batch.cluster import private_environment
from tests.clients.batch.checks import assert_results, parts, sabotage, wait_for_parts
from tests.helpers import ARDUO, judged, run

IN_A_WORKER = """
import os, sys
if any("default_worker" in argument for argument in sys.orig_argv):
    from arduo.batch.job import Job
    real = Job.table
    def table(self, services, items):
        {}
        return real(self, services, items)
    Job.table = table
"""
SLOWLY = IN_A_WORKER.format("import time; time.sleep(0.4)")


def started(*arguments, env=None):
    command = [*ARDUO, "batch", *map(str, arguments)]
    return subprocess.Popen(
        command, env={**os.environ, **(env or {})}, stderr=subprocess.PIPE, text=True
    )


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [
        n
        for path in lists
        for child in map(int, path.read_text().split())
        for n in (child, *descendants(child))
    ]


@pytest.fixture
def ray_scratch(monkeypatch):
    with tempfile.TemporaryDirectory(prefix="", dir="/tmp") as short:
        monkeypatch.setenv("RAY_TMPDIR", short)
        yield Path(short)


def test_a_killed_worker_a_killed_driver_and_sigterm(client, corpus, tmp_path, ray_scratch):
    out, slowly = tmp_path / "out", sabotage(tmp_path, SLOWLY)
    options = corpus, "-o", out, "--shard-rows", 15
    with started(*options, "--workers", 1, env=slowly) as driver:
        wait_for_parts(out, 1, driver)
        titles = {pid: Path(f"/proc/{pid}/cmdline").read_text() for pid in descendants(driver.pid)}
        (worker,) = (pid for pid, title in titles.items() if title.startswith("ray::Worker"))
        os.kill(worker, signal.SIGKILL)
        with pytest.raises(arduo.ArduoError, match="another run is writing"):
            arduo.batch(corpus, out)
        wait_for_parts(out, len(parts(out)) + 2, driver)
        driver.kill()
    assert list(ray_scratch.iterdir())
    with started(*options, "--workers", 1, env=slowly) as driver:
        wait_for_parts(out, len(parts(out)) + 1, driver)
        driver.terminate()
        assert driver.wait() == 143
        assert all(line.startswith("arduo: ") for line in driver.stderr)
    assert not list(ray_scratch.iterdir())
    before = parts(out)
    assert len(pd.read_parquet(out)) == 15 * len(before) < 240
    assert f"ran {16 - len(before)} of 16 shards" in run("batch", *options, "--workers", 2).stderr
    assert before.items() <= parts(out).items()
    assert_results(out, client.score(corpus, "document"))


def test_a_crash_on_either_side_of_a_commit(client, corpus, tmp_path):
    code = """
import os, pathlib
real = pathlib.Path.replace
def replace(draft, target):
    if target.name == "part-000000.parquet" and os.environ.pop("BEFORE", None):
        os.kill(os.getpid(), 9)
    real(draft, target)
    if target.name == "part-000001.parquet":
        os.kill(os.getpid(), 9)
pathlib.Path.replace = replace
"""
    out, env = tmp_path / "out", sabotage(tmp_path, code)
    options = "batch", corpus, "-o", out, "--shard-rows", 120, "--workers", 1
    assert run(*options, env=env | {"BEFORE": "1"}).returncode == -9
    assert not parts(out)
    assert run(*options, env=env).returncode == -9
    assert "ran 0 of 2 shards" in run(*options).stderr
    assert_results(out, client.score(corpus, "document"))


def test_a_row_that_kills_its_worker_is_isolated(client, tmp_path):
    rows = judged(12)[["text"]]
    rows.loc[5, "text"] = "poison"
    rows.to_csv(path := tmp_path / "a.csv")
    env = sabotage(
        tmp_path, IN_A_WORKER.format("any(i.text == 'poison' for i in items) and os._exit(1)")
    )
    finished = run(
        "batch", path, "-o", tmp_path / "out", "--shard-rows", 4, "--workers", 1, env=env
    )
    assert (finished.returncode, finished.stderr.splitlines()[-1]) == (
        0,
        "arduo: 1 rows failed: 1 WORKER_DIED",
    )
    found, wanted = pd.read_parquet(tmp_path / "out"), client.score(rows, "document")
    assert found["id"].tolist() == wanted["id"].tolist()
    assert found["cefr"].isna().tolist() == (rows["text"] == "poison").tolist()
    assert found["cefr"].drop(5).tolist() == pytest.approx(
        wanted["cefr"].drop(5).tolist(), abs=1e-5
    )


CLUSTER = """
import sys
from ray.cluster_utils import Cluster
quick = dict(initial_delay_ms=0, period_ms=500, failure_threshold=4)
small = dict(object_store_memory=100 << 20)
head = dict(_system_config={f"health_check_{name}": value for name, value in quick.items()}, **small)
cluster = Cluster(True, head_node_args=dict(num_cpus=0, include_dashboard=False, **head))
nodes = [cluster.add_node(num_cpus=1, **small) for _ in range(2)]
print(cluster.address, flush=True)
sys.stdin.readline()
cluster.remove_node(nodes[0], allow_graceful=False)
sys.stdin.read()
cluster.shutdown()
"""


def test_a_cluster_loses_a_node_and_its_workers_get_the_users_model(
    own, encoders, corpus, tmp_path
):
    own.train(judged(30), "effort", "mine", encoder=encoders["bert"])
    out, private = tmp_path / "out", private_environment(tmp_path)
    nodes = {
        **os.environ,
        **private,
        **sabotage(tmp_path, SLOWLY),
        "ARDUO_HOME": str(tmp_path / "empty"),
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], env=nodes, **pipes) as cluster:
        address = cluster.stdout.readline().strip()
        options = "--model", "mine", "--shard-rows", 15, "--ray-address", address
        wrong = private | {"RAY_AUTH_TOKEN": "wrong"}
        refused = run("batch", corpus, "-o", out, *options, env=wrong)
        assert "the cluster's token is missing or wrong" in refused.stderr
        with started(corpus, "-o", out, *options, env=private) as driver:
            wait_for_parts(out, 4, driver)
            print(file=cluster.stdin, flush=True)
            assert len(parts(out)) < 16
            assert driver.wait(120) == 0, driver.stderr.read()
    assert_results(out, own.score(corpus, "document", "mine"))


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_a_local_job_keeps_to_loopback(corpus, tmp_path):
    traced = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,bind,sendto",
        "-o",
        tmp_path / "trace",
    ]
    finished = run("batch", corpus, "-o", tmp_path / "out", command=[*traced, *ARDUO])
    assert finished.returncode == 0, finished.stderr
    trace = (tmp_path / "trace").read_text()
    found = set(
        re.findall(r'(connect|bind|sendto)\(.*?(?:inet_addr\(|inet_pton\(AF_INET6, )"(.*?)"', trace)
    )
    assert ("connect", "127.0.0.1") in found or ("connect", "::ffff:127.0.0.1") in found
    assert {address for _, address in found} <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}, found
