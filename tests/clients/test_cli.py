import io
import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from arduo.cli import progress
from arduo.cli.main import main
from tests.helpers import ARDUO, ROOT, SENTENCE_SCORES, assert_refused, run, table

TRICKY = [
    "=SUM(A1) is text",
    "<script>x</script> too",
    '"Go on, she said',
    "One\tline\nonly",
    "- an item",
]


def on_terminal(*arguments):
    reader, writer = pty.openpty()
    environment = {**os.environ, "TERM": "xterm-256color", "COLUMNS": "120", "NO_COLOR": ""}
    with subprocess.Popen(
        [*ARDUO, *map(str, arguments)], stdout=writer, stderr=writer, env=environment
    ):
        os.close(writer)
        shown = b""
        try:
            while block := os.read(reader, 65536):
                shown += block
        except OSError:  # how a terminal ends
            pass
    os.close(reader)
    return shown.decode()


@pytest.fixture
def tricky(tmp_path):
    path = tmp_path / "in.jsonl"
    path.write_text(
        "\n".join(json.dumps({"text": text, "fxc": n}) for n, text in enumerate(TRICKY))
    )
    return path


def test_a_pipe_gets_tsv_and_the_notes_go_to_standard_error():
    finished = run("score", "-", "--format", "tsv", stdin="ID\tSentence\n007\tOwls hunt.\n008\t\n")
    rows = table(finished)
    assert list(rows)[:9] == ["id", "sentence_index", "start", "end", "text", *SENTENCE_SCORES]
    assert rows["id"].tolist() == ["007", "008"]
    for phrase in ("text from 'Sentence'", "level: sentence", "1 of 2 rows failed"):
        assert phrase in finished.stderr


def test_the_demo_sample_scores():
    assert table(run("score", ROOT / "docs" / "sample.txt"))["error"].isna().all()


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["score"], "no input"),
        (["score", "absent.txt"], "No such file"),
        (["score", "-"], "standard input is empty"),
        (["score", "--text", " "], "empty"),
        (["score", "--text", "?!"], "nothing could be scored"),
        (["score", "--text", "Hi", "--model", "absent"], "there are: cefr, complexity"),
        (["score", "--text", "Hi", "--lang", "de"], "'de'"),
        (["score", "--text", "Hi", "--level", "page"], "invalid choice"),
        (["score", "--text", "Hi", "-o", "out.pdf"], "must end in"),
        (["score", "--text", "Hi", "-o", "absent/out.tsv"], "no folder"),
        (["score", "--text", "Hi", "--server", "nowhere"], "not HOST:PORT"),
        (["profile", "--text", "Hi", "--lang", "de"], "'de'"),
        (["parse", "--text", "Hi", "--parser", "absent"], "not 'bundled'"),
        (["models", "remove", "perceived"], "bundled"),
        (["models", "show"], "needs a model's name"),
    ],
)
def test_a_failure_is_one_line(arguments, phrase, capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    try:
        status = main(arguments)
    except SystemExit as misuse:
        status = misuse.code
    assert_refused(subprocess.CompletedProcess(arguments, status, *capsys.readouterr()), phrase)


def test_a_server_does_not_listen_beyond_loopback_in_the_clear():
    assert_refused(run("serve", "--host", "0.0.0.0"), "--insecure")


def test_a_failed_run_leaves_the_output_and_the_input_alone(tricky, tmp_path):
    before = tricky.read_text()
    assert_refused(run("score", tricky, "-o", tricky), "also an input")
    assert_refused(run("parse", "--text", "Hi", "--lang", "de", "-o", tricky), "'de'")
    assert tricky.read_text() == before
    assert list(tmp_path.iterdir()) == [tricky]


@pytest.mark.parametrize("suffix", ["tsv", "csv", "jsonl", "json", "parquet"])
def test_what_is_written_reads_back(client, tricky, tmp_path, suffix):
    out = tmp_path / f"out.{suffix}"
    assert main(["score", str(tricky), "--no-split", "--keep", "fxc", "-o", str(out)]) == 0
    again = client.score(out, "sentence", no_split=True, keep="input_fxc")
    assert again["text"].tolist() == [
        re.sub("[\t\n]", " ", t) if suffix == "tsv" else t for t in TRICKY
    ]
    assert again["input_fxc"].astype(int).tolist() == list(range(len(TRICKY)))


def test_text_stays_text_in_a_spreadsheet_and_a_page(tricky, tmp_path):
    for suffix in ("csv", "html"):
        assert (
            main(["score", str(tricky), "--no-split", "-o", str(tmp_path / f"out.{suffix}")]) == 0
        )
    texts = pd.read_csv(tmp_path / "out.csv")["text"]
    assert (texts[0], texts[4]) == ("'=SUM(A1) is text", "'- an item")
    page = (tmp_path / "out.html").read_text()
    assert "&lt;script&gt;" in re.sub("<.*?>", "", page)
    assert page.count("<script") == 1  # the page's own


def test_a_terminal_gets_the_text_with_hard_words_coloured():
    shown = on_terminal("score", "--text", "The water held a dinoflagellate.")
    assert re.search(r"The water held a \x1b\[[0-9;]+mdinoflagellate\x1b\[0m", shown)


@pytest.mark.parametrize("level", ["sentence", "word", "document"])
def test_a_terminal_gets_the_verdict_first_and_gaze_on_request(level, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    command = ["score", "--text", "We went home. It was late.", "--level", level]
    assert main(command) == 0
    shown = capsys.readouterr().out
    assert re.search("A[12]", shown.splitlines()[0])
    assert "fpd_ms" not in shown
    if level != "word":
        assert main([*command, "--gaze"]) == 0
        assert "fpd_ms" in capsys.readouterr().out


@pytest.mark.parametrize(
    "command", [["score"], ["score", "--level", "word"], ["profile"], ["parse"]]
)
def test_text_stays_text_on_a_terminal(command, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert main([*command, "--text", "[red]x and \x1b[2J"]) == 0
    shown = capsys.readouterr().out
    assert "\x1b[2J" not in shown
    assert "red" in shown


def test_a_terminal_shows_kept_columns(tricky):
    assert "SUM(A1)" in on_terminal("score", tricky, "--level", "document", "--keep", "text")


def test_a_long_run_shows_progress(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert main(["score", "--text", "The herons left.", "-o", str(tmp_path / "out.tsv")]) == 0
    assert re.search(r"score.*\d+%", capsys.readouterr().err)


def test_a_closed_pipe_is_no_error(tmp_path):
    (tmp_path / "long.txt").write_text("The herons left in March. " * 3000)
    command = [*ARDUO, "parse", tmp_path / "long.txt"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_models():
    listed = table(run("models")).set_index("name")
    assert {"complexity", "perceived", "gaze", "english-parser", "minilm-3"} <= set(listed.index)
    shown = json.loads(run("models", "show", "perceived").stdout)
    assert shown["fingerprint"] == listed.loc["perceived", "fingerprint"]
    assert "none stated" in shown["data"][0]["terms"]


def test_scoring_imports_no_torch_and_opens_no_socket():
    program = """
import sys
from pathlib import Path
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and print(event))
import arduo, os
assert arduo.score("Owls hunt.", "document")["error"].isna().all()
print(sorted({"torch", "transformers", "grpc"} & set(sys.modules)), os.environ["ORT_DISABLE_TELEMETRY"])
"""
    finished = run("-c", program, command=["env", "-u", "ORT_DISABLE_TELEMETRY", sys.executable])
    assert finished.stdout == "[] 1\n", finished.stderr


def test_a_glob_that_the_shell_left_is_expanded(tmp_path, capsys):
    for name in ("b.txt", "a.txt", "[a].txt"):
        (tmp_path / name).write_text("Owls hunt.")

    def read(pattern):
        assert main(["score", str(tmp_path / pattern)]) == 0
        rows = capsys.readouterr().out.splitlines()[1:]
        return [Path(row.split("\t")[0]).name for row in rows]

    assert read("?.txt") == ["a.txt", "b.txt"]
    assert read("[a].txt") == ["[a].txt"]
