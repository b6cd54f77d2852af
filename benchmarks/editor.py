"""How soon the editor's marks follow a one-sentence edit in a Markdown text of 5,000 words.

Each time runs from sending the page's request to having read the reply. Each edit puts in a new sentence.
"""

import json
import random
import statistics
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

from arduo.editor.server import serving_editor
from arduo.options import CheckOptions, Setup
from arduo.readers.project import read_project
from arduo.wiring import Services
from benchmarks.common import print_table
from benchmarks.corpus import article, sentences

WORDS = 5_000
EDITS = 50
EDITS_PER_VERDICT = 5
PAUSE_SECONDS = 0.09
"""The page waits so long after a keystroke."""


def sent(address: str, text: str, changed: list[list[int]] | None) -> HTTPConnection:
    page, secret = address.split("#secret=")
    body = {"text": text, "changed": changed, "format": "md", "reader": "B1", "known": []}
    connection = HTTPConnection(urlsplit(page).netloc)
    connection.request(
        "POST", "/editor/marks", json.dumps(body), {"Authorization": f"Bearer {secret}"}
    )
    return connection


def timed(address: str, text: str, changed: list[list[int]] | None) -> tuple[float, float]:
    """Milliseconds on the clock, and of CPU."""
    started, cpu_started = time.perf_counter(), time.process_time()
    with closing(sent(address, text, changed)) as connection:
        assert "marks" in json.load(connection.getresponse())
    return 1000 * (time.perf_counter() - started), 1000 * (time.process_time() - cpu_started)


def main() -> None:
    unused, used = sentences(1000), []
    while len(" ".join(used).split()) < WORDS:
        used.append(unused.pop())
    project, chance = read_project(CheckOptions(no_config=True), []), random.Random(0)
    marks, interrupting, verdicts = [], [], []
    with serving_editor(Services(Setup()), project, None, port=0) as addresses:
        timed(addresses.lasting, article(used), None)  # the page does this as it opens
        for edit in range(EDITS):
            used[chance.randrange(len(used))] = new = unused.pop()
            text = article(used)
            start = text.index(new)
            changed = [[start, start + len(new)]]
            if edit % EDITS_PER_VERDICT:
                marks.append(timed(addresses.lasting, text, changed))
                continue
            with closing(sent(addresses.lasting, text, None)):
                time.sleep(PAUSE_SECONDS)
            time.sleep(PAUSE_SECONDS)
            interrupting.append(timed(addresses.lasting, text, changed))
            verdicts.append(timed(addresses.lasting, text, None))
    rows = []
    for name, times in (
        ("changed paragraph's marks", marks),
        ("the same, when the edit interrupts a verdict", interrupting),
        ("whole text's verdict", verdicts),
    ):
        clock, cpu = zip(*times, strict=True)
        figures = statistics.median(clock), max(clock), statistics.median(cpu)
        rows.append([name, *(f"{figure:.0f}" for figure in figures)])
    print_table(["reply", "median, ms", "slowest, ms", "median CPU, ms"], rows)


if __name__ == "__main__":
    main()
