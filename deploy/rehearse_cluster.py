"""Runs a batch job on three isolated Ray nodes, kills one, and compares the rows with a plain run.

It needs Linux, with `unshare`, `nsenter` and `ip`, and the right to make user namespaces.
"""

import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd

import arduo
from benchmarks.processes import arduo_command
from deploy.isolated_nodes import HEAD_ADDRESS, Node, cluster, isolate

RATED = Path(__file__).parents[1] / "recipes/labels/everyday.tsv"
DOCUMENTS, SHARD_ROWS = 6000, 200
SHARDS = DOCUMENTS // SHARD_ROWS
MODELS = ["ours", "cefr"]


def prepare(folder: Path) -> None:
    """A corpus, and a model that only the driver's store has, on an encoder of the same kind."""
    from benchmarks.random_encoders import random_encoder

    rated = pd.read_csv(RATED, sep="\t").sample(300, random_state=0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    encoder = random_encoder(
        "bert", folder / "bert", rated["text"], 500, num_hidden_layers=2, **sizes
    )
    arduo.train(rated, "level", "ours", encoder=encoder)
    chance, sentences = random.Random(0), rated["text"].tolist()
    texts = [" ".join(chance.sample(sentences, 3)) for _ in range(DOCUMENTS)]
    texts[DOCUMENTS // 2] = "?!"  # a bad row must keep its place too
    pd.DataFrame({"text": texts}).to_json(folder / "corpus.jsonl", orient="records", lines=True)


def check_isolation(nodes: list[Node], folder: Path) -> None:
    for node in nodes:
        routes = node.run(["ip", "route"], capture_output=True, check=True).stdout
        assert "default" not in routes, routes
        files = node.run(["ls", "-A", folder], capture_output=True, check=True).stdout
        assert bool(files) == (node.name == "head"), files
    print("no node has a route out, and only the head sees the models, the corpus and the output")


def job_command(folder: Path) -> list[str]:
    options = ["--level", "sentence", "--shard-rows", SHARD_ROWS, "--ray-address", HEAD_ADDRESS]
    options += [f"--model={name}" for name in MODELS]
    return arduo_command("batch", folder / "corpus.jsonl", "-o", folder / "scores", *options)


def check_refusals(head: Node, folder: Path, env: dict[str, str]) -> None:
    for name, token in (("no token", None), ("a wrong token", "0" * 64)):
        changed = env | {"RAY_AUTH_TOKEN": token}
        finished = head.run(job_command(folder), changed, capture_output=True)
        print(f"with {name}: {finished.stderr.strip()}")
        assert finished.returncode and "RAY_AUTH_TOKEN" in finished.stderr


def run_and_kill(head: Node, victim: Node, folder: Path, env: dict[str, str]) -> None:
    def finished_shards() -> int:
        return len(list(folder.glob("scores/part-*")))

    with head.start(job_command(folder), env, stdin=subprocess.DEVNULL) as driver:
        while finished_shards() < SHARDS // 3:
            assert driver.poll() is None, "the job ended early"
            time.sleep(0.05)
        victim.kill()
        killed_at, done = time.monotonic(), finished_shards()
        print(f"killed {victim.name} with {done} of {SHARDS} shards done")
        assert done < SHARDS
        try:
            assert driver.wait(600) == 0
        finally:
            driver.kill()
    print(f"the job ended {time.monotonic() - killed_at:.0f} s later")


def compare(folder: Path) -> None:
    plain = arduo.score(folder / "corpus.jsonl", "sentence", MODELS)
    found = pd.read_parquet(folder / "scores").sort_values("position", kind="stable")
    found = found[list(plain)].astype(plain.dtypes).reset_index(drop=True)
    pd.testing.assert_frame_equal(found, plain, rtol=1e-5, atol=1e-5)
    difference = (found[["level", "cefr"]] - plain[["level", "cefr"]]).abs().max(axis=None)
    print(f"each of {len(plain):,} rows came once; scores differ by at most {difference:.1g}")


def main() -> None:
    isolate()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        env = {"ARDUO_HOME": str(folder / "store")}
        os.environ.update(env)
        prepare(folder)
        with cluster(folder, cpus=2) as nodes:
            head, victim, _ = nodes
            check_isolation(nodes, folder)
            check_refusals(head, folder, env)
            run_and_kill(head, victim, folder, env)
        compare(folder)


if __name__ == "__main__":
    main()
