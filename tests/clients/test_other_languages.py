"""Callers that are not Python, against real servers."""

import json
import os
import re
import shutil
import subprocess

import pytest

from benchmarks.processes import served
from tests.helpers import ROOT

EXAMPLES = re.findall(r"```sh\n(grpcurl .*?)```", (ROOT / "docs/serving.md").read_text(), re.DOTALL)


@pytest.mark.skipif(
    not (ROOT / "clients/node/dist").exists(), reason="`make node` builds the client"
)
def test_the_node_client():
    secret = {"ARDUO_TOKEN": "open-sesame"}
    with served(env=secret) as address:
        env = {**os.environ, **secret, "ARDUO_TEST_ADDRESS": address}
        finished = subprocess.run(
            ["npm", "test"], cwd=ROOT / "clients/node", env=env, capture_output=True, text=True
        )
    assert finished.returncode == 0, finished.stdout
    assert re.search(r"pass 8\b", finished.stdout)


@pytest.mark.skipif(not shutil.which("grpcurl"), reason="grpcurl is not installed")
@pytest.mark.parametrize("example", EXAMPLES)
def test_the_grpcurl_examples(addresses, example):
    command = example.replace("127.0.0.1:50051", addresses["regression"])
    reply = json.loads(subprocess.check_output(command, shell=True))
    assert reply.get("words") or reply.get("candidates") or reply["status"] == "SERVING"
