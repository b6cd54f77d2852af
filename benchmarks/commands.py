"""Each command through each interface, at four sizes; and how long the command takes to start.

The labels to learn are made up. `batch`, `serve` and `finetune` are timed elsewhere.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

import arduo
from benchmarks.common import print_table
from benchmarks.corpus import article, spliced
from benchmarks.processes import arduo_command, peak_megabytes, served

ARTICLE = 40
MANUAL = Path(__file__).parents[1] / "docs"
OPTIONS = {
    "score": {"level": "word"},
    "check": {"reader": "C2"},  # so that it exits with 0; `check_against_score` has the default
    "vocabulary": {},
    "compare": {},
    "rank": {},
    "parse": {},
    "profile": {},
    "embed": {},
    "train": {"label": "y", "name": "timed", "replace": True},
    "evaluate": {"label": "y", "folds": 3, "bins": "none"},
    "correlate": {"label": "y"},
    "probe": {},
}
OF_ROWS = ("embed", "train", "evaluate", "correlate", "probe")


def timed(
    run: Callable[..., object], *arguments: object, **options: object
) -> tuple[float, object]:
    started = time.perf_counter()
    result = run(*arguments, **options)
    return time.perf_counter() - started, result


def given(command: str, texts: list[str], folder: Path) -> tuple[list[Path], dict[str, object]]:
    if command == "rank":
        words = [max(text.split(), key=len) for text in texts]
        return [], {"text": texts[0], "target": words[0], "candidates": words[:1000]}
    if command in OF_ROWS:
        rows = pd.DataFrame({"text": texts, "y": [len(set(text)) for text in texts]})
        rows.to_parquet(path := folder / "rows.parquet")
    else:
        (path := folder / "text.txt").write_text(article(texts))
    return [path] * (1 + (command == "compare")), OPTIONS[command]


def flags(options: dict[str, object]) -> Iterator[object]:
    for name, value in options.items():
        if isinstance(value, list):
            yield from (f"--{name}={part}" for part in value)
        else:
            yield f"--{name}" if value is True else f"--{name}={value}"


def start_up() -> None:
    commands = {
        '`python -c "import onnxruntime, numpy, grpc"`': [
            *(sys.executable, "-c", "import onnxruntime, numpy, grpc")
        ],
        "`arduo --help`": arduo_command("--help"),
        "`arduo models`": arduo_command("models"),
        "`arduo score --text`": arduo_command("score", "--text", "Owls hunt at dusk."),
    }
    quiet = {
        "capture_output": True,
        "check": True,
        "env": os.environ | {"ORT_DISABLE_TELEMETRY": "1"},
    }
    best = {
        name: min(timed(subprocess.run, command, **quiet)[0] for _ in range(5))
        for name, command in commands.items()
    }
    floor = next(iter(best.values()))
    rows = [[name, f"{seconds:.2f}", f"{seconds / floor:.1f}"] for name, seconds in best.items()]
    print_table(["", "Seconds", "Times the import"], rows)


def check_against_score(paths: list[Path]) -> None:
    """The CPU time of whole commands, the best of three. `check` may take 1.3 times `score`'s."""

    def seconds(command: str) -> float:
        before = os.times()
        finished = subprocess.run(arduo_command(command, *paths), capture_output=True)
        if finished.returncode not in (0, 3):
            raise SystemExit(finished.stderr.decode())
        after = os.times()
        user = after.children_user - before.children_user
        return user + after.children_system - before.children_system

    rounds = [(seconds("score"), seconds("check")) for _ in range(3)]
    score, check = map(min, zip(*rounds, strict=True))
    row = [f"{score:.2f}", f"{check:.2f}", f"{check / score:.2f}"]
    print_table(["`score`, CPU seconds", "`check`", "Ratio"], [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=int, default=400, help="sentences, before the tenfold")
    parser.add_argument(
        "--check", nargs="+", type=Path, metavar="FILE", help="only time `check` beside `score`"
    )
    arguments = parser.parse_args()
    check_against_score(arguments.check or sorted(MANUAL.glob("*.md")))
    if arguments.check:
        return
    corpus = arguments.corpus
    start_up()
    sizes, lines = (1, ARTICLE, corpus, 10 * corpus), []
    texts = iter(spliced(3 * len(OPTIONS) * (sum(sizes) + ARTICLE)))  # new for every call
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ARDUO_HOME"] = folder

        def measured(command: str, size: int, client: arduo.Client | None) -> tuple[float, object]:
            paths, options = given(command, list(islice(texts, size)), Path(folder))
            if client:
                return timed(getattr(client, command), *paths, **options)
            return timed(peak_megabytes, command, *paths, *flags(options))

        with served() as address:
            clients = arduo.Client(), arduo.connect(address)
            for command in OPTIONS:
                for client in clients:
                    measured(command, ARTICLE, client)
                cells, peaks = [], []
                for size in sizes:
                    if size == 1 and command in OF_ROWS[1:]:
                        cells.append("")
                        continue
                    found = [measured(command, size, client) for client in (None, *clients)]
                    cells.append(" / ".join(f"{seconds:.2f}" for seconds, _ in found))
                    peaks.append(f"{found[0][1]:.0f}")
                lines.append([f"`{command}`", *cells, " to ".join(peaks[-2:])])
    print("Seconds by the command / Python / gRPC, for so many sentences")
    print_table(["", *(f"{size:,}" for size in sizes), "Peak MB, the last two"], lines)


if __name__ == "__main__":
    main()
