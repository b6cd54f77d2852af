"""How each reader's CPU time and memory grow on ten times the input.

`python -m benchmarks.readers [WORD...]` runs the cases whose names hold one of the words. It ends
with status 1 if a case takes more than 15 times the time, or 12 times the memory.
"""

import contextlib
import gc
import json
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from arduo.options import ReadOptions
from arduo.readers.paths import read_paths
from arduo_api.errors import ArduoError
from benchmarks.documents import Drawn, paragraph, pdf_bytes, run, word_bytes

MAX_TIME_RATIO = 15
MAX_MEMORY_RATIO = 12

SENTENCE = "The herons left the marsh in March, and the egrets came after them."
MARKDOWN = f"## Notes\n\n{SENTENCE} Run `make`, *then* [read on](a.md).\n\n- one item\n\n"
HTML = f"<h2>Notes</h2><p>{SENTENCE} Run <code>make</code> &amp; <a href=a>read on</a>.<ul><li>one</ul>"
CONLLU = "1\tOwls\towl\tNOUN\t_\t_\t2\tnsubj\t_\t_\n2\thunt\thunt\tVERB\t_\t_\t0\troot\t_\t_\n\n"


class Case(NamedTuple):
    name: str
    suffix: str
    content: Callable[[int], str | bytes]
    """The file with so many units."""
    units: int
    """Of the small file."""


def repeated(suffix: str, unit: str, units: int, head: str = "", name: str = "") -> Case:
    shown = json.dumps(unit)[1:-1].replace('\\"', '"').replace("|", "\\|")
    return Case(name or f"`{shown}` repeated", suffix, lambda n: head + unit * n, units)


def table(method: str) -> Callable[[int], bytes]:
    def content(rows: int) -> bytes:
        frame = pd.DataFrame({"text": [f"{SENTENCE} {row}" for row in range(rows)]})
        getattr(frame, method)(stream := BytesIO(), index=False)
        return stream.getvalue()

    return content


def two_columns(pages: int) -> bytes:
    lines = [Drawn(SENTENCE[:48], x, 100 + 12 * row) for x in (50, 310) for row in range(50)]
    return pdf_bytes([[*lines, Drawn(str(page + 1), 300, 770)] for page in range(pages)])


def word_table(rows: int) -> bytes:
    return word_bytes(f"<w:tbl>{f'<w:tr><w:tc>{paragraph(SENTENCE)}</w:tc></w:tr>' * rows}</w:tbl>")


RAISED = run("owls") + run("4", '<w:vertAlign w:val="superscript"/>')
CASES = [
    repeated("txt", f"{SENTENCE}\n\n", 10_000, name="prose"),
    repeated("md", MARKDOWN, 150, name="prose"),
    repeated("mdx", f"<Note>\n  {SENTENCE}\n</Note>\n\n", 500, name="components"),
    repeated("html", HTML, 200, name="prose"),
    repeated("html", HTML, 100, "<nav><a href=/>Home</a></nav>", "prose under a menu"),
    Case("prose", "docx", lambda n: word_bytes(paragraph(SENTENCE, SENTENCE) * n), 400),
    Case("two columns", "pdf", two_columns, 2),
    repeated("csv", f'7,"{SENTENCE}"\n', 2000, "id,text\n", "rows"),
    repeated("tsv", f"7\t{SENTENCE}\n", 2000, "id\ttext\n", "rows"),
    repeated("jsonl", json.dumps({"text": SENTENCE}) + "\n", 2000, name="rows"),
    Case("rows", "xlsx", table("to_excel"), 400),
    Case("rows", "parquet", table("to_parquet"), 2000),
    repeated("conllu", CONLLU, 1000, name="trees"),
    # Inputs of the kinds that make a careless reader quadratic
    repeated("csv", '1,5","x\n', 4000, "id,text\n"),
    repeated("tsv", '1\t"x\n', 4000, "id\ttext\n"),
    repeated("md", "$$ x\n\n", 4000),
    *(
        repeated("md", unit, 500, head="Owls ")
        for unit in (
            *("$a ", "[a ", "[a](", "*a ", "<b>a ", '<a b="', "&amp; ", "{{< a ", "a[^1] ", "a\n"),
            *("<!-- a\n\n", "<pre>\n\n", "{% comment %}\n\n", "!!! note\n", "> a\n", "[[a "),
        )
    ),
    repeated("md", "| a | b |\n", 400, "| a | b |\n|-|-|\n"),
    *(
        repeated("html", unit, 500)
        for unit in (
            "<div>a",
            "<p><b>a",
            "a<br>",
            "a<sup>1</sup> ",
            "&amp;a ",
            "<table>a",
            "<code>a",
        )
    ),
    repeated("html", "<div class=ad>a</div><p>b", 400),
    repeated("html", "<div><a href=a>a</a>", 400),
    Case("one paragraph of note marks", "docx", lambda n: word_bytes(paragraph(RAISED * n)), 400),
    Case("one table", "docx", word_table, 400),
]


def read(path: Path) -> None:
    with contextlib.suppress(ArduoError):  # a refusal must be as quick
        read_paths([path], ReadOptions(), targets=False)


def seconds(path: Path) -> float:
    """The least of three tries."""
    times = []
    for _ in range(3):
        gc.collect()
        started = time.process_time()
        read(path)
        times.append(time.process_time() - started)
    return min(times)


def peak_bytes(path: Path) -> int:
    """Of what Python and NumPy allocate."""
    gc.collect()
    tracemalloc.start()
    read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def written(case: Case, units: int, folder: str) -> Path:
    content = case.content(units)
    path = Path(folder, f"{units}.{case.suffix}")
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def main() -> int:
    words = sys.argv[1:] or [""]
    cases = [case for case in CASES if any(word in f"{case.suffix} {case.name}" for word in words)]
    print("| Format | Input | Large file, kB | Seconds | MB | Time, ratio | Memory, ratio |")
    print("|---|---|--:|--:|--:|--:|--:|")
    too_steep = 0
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            small, large = (written(case, scale * case.units, folder) for scale in (1, 10))
            read(small)  # imports and caches
            gc.freeze()  # so that collections do not walk the libraries' objects
            times = seconds(small), seconds(large)
            peaks = peak_bytes(small), peak_bytes(large)
            size = large.stat().st_size
        time_ratio, memory_ratio = times[1] / times[0], peaks[1] / peaks[0]
        if time_ratio > MAX_TIME_RATIO or memory_ratio > MAX_MEMORY_RATIO:
            too_steep += 1
        print(
            f"| {case.suffix} | {case.name} | {size / 1e3:,.0f} | {times[1]:.2f} "
            f"| {peaks[1] / 1e6:.0f} | {time_ratio:.1f} | {memory_ratio:.1f} |",
            flush=True,
        )
    print(f"\n{too_steep} of {len(cases)} cases grow too steeply")
    return 1 if too_steep else 0


if __name__ == "__main__":
    sys.exit(main())
