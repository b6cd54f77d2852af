"""Uses each part of a base install once, on any system. It needs nothing but that install."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pandas as pd

import arduo

TEXT = "The café’s kiln vitrified the clay → glass. We utilise it every day."
FOLDER = "Übung 文"
"""A name that no one legacy code page holds."""


def run(*arguments: str, statuses: tuple[int, ...] = (0,)) -> bytes:
    finished = subprocess.run([sys.executable, "-m", "arduo", *arguments], stdout=subprocess.PIPE)
    assert finished.returncode in statuses, arguments
    print(f"ok: {arguments[0]}", flush=True)
    return finished.stdout


def check_commands() -> None:
    Path(FOLDER).mkdir()
    Path(FOLDER, "a.md").write_text(f"# Clay\n\n{TEXT}\n", "utf-8", newline="\r\n")
    Path(FOLDER, "b.html").write_text(f"<meta charset=utf-8><p>{TEXT}</p>", "utf-8")
    assert "café" in run("score", FOLDER, "--level", "word").decode()
    assert b"utilise" in run("check", FOLDER, statuses=(0, 3))
    for output in ("page.html", "rows.parquet", "rows.csv", "rows.csv"):  # the last replaces a file
        run("score", f"{FOLDER}/a.md", "-o", f"{FOLDER}-{output}")
    for command in ("parse", "profile", "embed"):
        assert run(command, "--text", TEXT)


def check_training() -> None:
    texts = [f"The {'very ' * count}old kiln cooled." for count in range(30)]
    pd.DataFrame({"text": texts, "effort": range(30)}).to_excel("ratings.xlsx", index=False)
    for _ in range(2):
        run("train", "ratings.xlsx", "--label", "effort", "--name", "mine", "--replace")
    assert b"effort" in run("score", "--text", TEXT, "--model", "mine")
    run("models", "remove", "mine")


def check_serving() -> None:
    with arduo.serve(port=0, http_port=0) as server:
        remote = arduo.score(TEXT, server=server.address)
        pd.testing.assert_frame_equal(remote, arduo.score(TEXT), rtol=1e-5, atol=1e-5)
        with closing(HTTPConnection(server.http_address)) as connection:
            connection.request("POST", "/v1/score", json.dumps({"inputs": [{"text": TEXT}]}))
            assert json.load(connection.getresponse())["sentences"]
    print("ok: serve")


def main() -> None:
    start = Path.cwd()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ["ARDUO_HOME"] = str(Path(scratch, f"{FOLDER} models"))
        os.chdir(scratch)
        try:
            check_commands()
            check_training()
            check_serving()
        finally:
            os.chdir(start)


if __name__ == "__main__":
    main()
