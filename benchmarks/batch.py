"""`arduo batch` beside `arduo score`, on 100,000 sentences that are all different."""

import json
import shutil
import subprocess
import time

import psutil

from benchmarks.common import BUILD, CORES, print_table
from benchmarks.corpus import spliced
from benchmarks.processes import arduo_command

SENTENCES = 100_000


def measured(*arguments: object) -> tuple[float, float]:
    """Seconds, and the peak of all its processes' memory, with shared pages counted once, in MB."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen(arduo_command(*arguments), stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
                process.wait(2)
            except (psutil.Error, psutil.TimeoutExpired):
                continue
    assert not process.returncode
    return time.perf_counter() - started, peak / 2**20


def main() -> None:
    texts, out = spliced(SENTENCES), BUILD / "job"
    for count in (SENTENCES // 10, SENTENCES):
        rows = (json.dumps({"text": " ".join(texts[n : n + 5])}) for n in range(0, count, 5))
        (BUILD / f"{count}.jsonl").write_text("\n".join(rows))
    lines = []
    for name, count, command in (
        ("`arduo score`", SENTENCES, ["score", "--level", "document", "-o", BUILD / "all.parquet"]),
        ("two workers", SENTENCES, ["batch", "--workers", 2, "-o", out]),
        ("two workers", SENTENCES // 10, ["batch", "--workers", 2, "-o", out]),
        ("one worker", SENTENCES, ["batch", "--workers", 1, "-o", out]),
    ):
        shutil.rmtree(out, ignore_errors=True)
        seconds, peak = measured(*command, BUILD / f"{count}.jsonl")
        words = sum(len(text.split()) for text in texts[:count])
        hours = seconds * (1 if name == "one worker" else CORES) / 3600 / words * 1e9
        lines.append([name, f"{count:,}", f"{count / seconds:.0f}", f"{hours:.0f}", f"{peak:.0f}"])
    print_table(["", "Sentences", "A second", "Core-hours for a billion words", "Peak MB"], lines)


if __name__ == "__main__":
    main()
