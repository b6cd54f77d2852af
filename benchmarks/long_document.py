"""Time and memory of `arduo parse` on one document of 1 MB and of 10 MB, with no line break in it."""

import time

from benchmarks.common import BUILD, print_table
from benchmarks.corpus import sentences
from benchmarks.processes import peak_megabytes


def main() -> None:
    BUILD.mkdir(parents=True, exist_ok=True)
    text, rows = " ".join(sentences(8000) * 15), []
    for megabytes in (1, 10):
        (path := BUILD / "long.txt").write_text(text[: megabytes * 10**6])
        started = time.perf_counter()
        peak = peak_megabytes("parse", path, "-o", BUILD / "long.conllu")
        rows.append([f"{megabytes} MB", f"{time.perf_counter() - started:.0f}", f"{peak:.0f}"])
    print_table(["document", "seconds", "peak memory, MB"], rows)


if __name__ == "__main__":
    main()
