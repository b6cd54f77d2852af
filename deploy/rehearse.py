"""Runs the Dockerfile's install and start commands without Docker, in clean environments.

The stages that build /opt/arduo run in a temporary folder, on copies of what they COPY. Then each
service starts by its ENTRYPOINT, on loopback, and one sentence is scored through all three.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import arduo
from benchmarks.processes import Served, free_port

ROOT = Path(__file__).parents[1]
SERVICES = ("syntax", "embedding", "regression")


def stages() -> dict[str, tuple[str, list[tuple[str, str]]]]:
    """Each one's base, and its instructions."""
    text = (ROOT / "deploy/Dockerfile").read_text()
    found = re.findall(r"^FROM (\S+) AS (\S+)\n((?:[A-Z#].*\n)*)", text, re.MULTILINE)
    return {name: (base, re.findall(r"(?m)^(\w+) (.*)", body)) for base, name, body in found}


def built(name: str, scratch: Path) -> Path:
    """What a stage has as /opt/arduo. Hard links stand in for layers."""
    if (folder := scratch / name).exists():
        return folder
    base, instructions = stages()[name]
    if base in stages():
        shutil.copytree(built(base, scratch), folder, symlinks=True, copy_function=os.link)
    (source := scratch / "source").mkdir(exist_ok=True)
    for verb, rest in instructions:
        if verb == "COPY":
            for path in rest.split()[:-1]:
                copy = shutil.copytree if (ROOT / path).is_dir() else shutil.copy
                copy(ROOT / path, source / path)
        elif verb == "RUN":
            command = rest.replace("/opt/arduo/bin/pip", "/opt/arduo/bin/python -m pip -q")
            command = re.sub("^python", sys.executable, command).replace("/opt/arduo", str(folder))
            subprocess.run(command, shell=True, check=True, cwd=source, env=_clean())
    return folder


def _clean() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}


def main() -> None:
    """Arguments name more stages to install, such as for-batch and for-cuda."""
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        os.environ.pop("PYTHONPATH", None)
        os.chdir(scratch)
        behind: list[str] = []
        http_port = free_port()
        for name in SERVICES:
            said = dict(stages()[name][1])
            folder = built(said["COPY"].split()[0].removeprefix("--from="), Path(scratch))
            start = [folder / "bin/python", "-m", *json.loads(said["ENTRYPOINT"])]
            start += ["--host", "127.0.0.1", "--port", 0]
            if name == "regression":
                start += [*behind, "--http-port", http_port]
            address = stack.enter_context(Served(start, {"ARDUO_HOME": scratch})).address
            behind += [f"--{name}", address]
            size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
            print(f"{name}: serving, from {size / 2**20:.0f} MB")
        scores = arduo.score("The kiln vitrified the clay.", "document", server=address)
        assert scores["error"].isna().all()
        with closing(HTTPConnection("127.0.0.1", http_port)) as connection:
            connection.request("POST", "/v1/score", '{"inputs": [{"text": "Owls hunt."}]}')
            assert json.load(connection.getresponse())["sentences"]
        for name in sys.argv[1:]:
            check = [
                built(name, Path(scratch)) / "bin/python",
                "-m",
                "arduo",
                "embed",
                "--text",
                "Run",
            ]
            subprocess.run(
                check if name == "for-batch" else [*check[:3], "serve", "--help"],
                check=True,
                stdout=subprocess.DEVNULL,
            )
            print(f"{name}: installed")


if __name__ == "__main__":
    main()
