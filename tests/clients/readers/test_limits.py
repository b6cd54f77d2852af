"""Past each limit, a small compressed file is refused, under a cap on memory."""

import gzip
import sys
import zipfile

import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.helpers import assert_refused, run

CAPPED = """
import resource, sys
from arduo.cli.main import main
resource.setrlimit(resource.RLIMIT_DATA, (900 << 20,) * 2)
sys.exit(main())
"""


def packed(path, start, piece, mebibytes):
    member = gzip.compress(piece * ((16 << 20) // len(piece)), 1)
    path.write_bytes(gzip.compress(start) + member * (mebibytes // 16))


def archive(path, part, mebibytes):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as outer,
        outer.open(part, "w") as inner,
    ):
        for _ in range(mebibytes):
            inner.write(b" " * (1 << 20))


def repeated_cell(path):
    cells = pa.DictionaryArray.from_arrays(pa.array([0] * 2000, pa.int32()), ["owl " * 250_000])
    parquet.write_table(pa.table({"text": cells}), path, store_schema=False)


@pytest.mark.parametrize(
    ("name", "write", "cause"),
    [
        ("a.csv.gz", lambda path: packed(path, b"text\n", b"owl\n", 1040), "limit of 1 GiB"),
        ("a.jsonl.gz", lambda path: packed(path, b"", b"owl ", 128), "a line of more than"),
        ("a.txt.gz", lambda path: packed(path, b"", b"owl ", 64), "30,000,000 characters"),
        ("a.md.gz", lambda path: packed(path, b"", b"owl ", 16), "limit of 10 MiB"),
        ("a.html.gz", lambda path: packed(path, b"", b"<p>a", 64), "limit of 50 MiB"),
        ("a.docx", lambda path: archive(path, "word/document.xml", 101), "limit of 100 MiB"),
        ("a.xlsx", lambda path: archive(path, "xl/sharedStrings.xml", 1025), "limit of 1 GiB"),
        ("a.parquet", repeated_cell, "limit of 1 GiB"),
    ],
    ids=lambda value: value if str(value).startswith("a.") else "",
)
def test_a_bomb_is_refused(tmp_path, name, write, cause):
    write(path := tmp_path / name)
    threads = {"ARDUO_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}  # each has a stack under the cap
    finished = run(
        "score",
        path,
        "-o",
        tmp_path / "out.tsv",
        command=[sys.executable, "-c", CAPPED],
        env=threads,
    )
    assert_refused(finished, cause)
