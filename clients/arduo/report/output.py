"""Where results go: a file, which appears whole or not at all, or standard output."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from arduo.jobs.results import Columns, Row, Study
from arduo.jobs.review import Review
from arduo.options.declaration import PathName
from arduo.readers.files import STANDARD_INPUT, standard_input
from arduo.readers.paths import files_in
from arduo.report import text
from arduo_api.errors import ArduoError, Reason

_WRITERS = {
    ".tsv": text.write_tsv,
    ".csv": text.write_csv,
    ".jsonl": text.write_jsonl,
    ".json": text.write_json,
    ".html": text.write_html,
}
TABLE_SUFFIXES = (*_WRITERS, ".parquet")


def check_output(path: Path, suffixes: Sequence[str], inputs: Sequence[Path]) -> None:
    """Before the work, so that none is lost. `inputs` are files, folders and standard input."""
    cause = None
    if path.suffix.lower() not in suffixes:
        cause = f"its name must end in one of {', '.join(suffixes)}"
    elif path.is_dir():
        cause = "it is a folder"
    elif not path.parent.is_dir():
        cause = f"there is no folder {path.parent}"
    elif path.exists() and any(_is_read_from(path, given) for given in files_in(inputs)):
        cause = "it is also an input"
        if any(given.is_dir() for given in inputs):
            cause += "; write outside the folders that are read, or remove the file first"
    if cause:
        raise ArduoError(Reason.CANNOT_WRITE, f"cannot write {path}: {cause}")


def check_tables(outputs: Sequence[PathName | None], inputs: Sequence[Path]) -> None:
    """For a run that may write several. None stands for one that was not asked for."""
    paths = [Path(output) for output in outputs if output]
    for path in paths:
        check_output(path, TABLE_SUFFIXES, inputs)
    if len({path.resolve() for path in paths}) < len(paths):
        cause = f"cannot write {paths[-1]}: it is named for two results; give each its own file"
        raise ArduoError(Reason.CANNOT_WRITE, cause)


def _is_read_from(output: Path, given: Path) -> bool:
    if given != STANDARD_INPUT:
        return given.exists() and output.samefile(given)
    # By content, since in `cat a.csv | arduo score - -o a.csv` nothing else tells.
    content = standard_input(sys.stdin)
    return 0 < len(content) == output.stat().st_size and content == output.read_bytes()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft that takes the place of `path` if the block succeeds."""
    from arduo_api.scratch import scratch_folder

    target = path.resolve()
    try:
        with scratch_folder(target.parent, ".arduo-") as scratch:
            draft = scratch / target.name
            yield draft
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        raise ArduoError(
            Reason.CANNOT_WRITE, f"cannot write {path}: {error.strerror or error}"
        ) from None


@contextmanager
def opened(path: Path | None) -> Iterator[TextIO]:
    """UTF-8 whatever the locale, with line ends as written."""
    options = {"encoding": "utf-8", "errors": "backslashreplace", "newline": ""}
    if path is None:
        sys.stdout.reconfigure(**options)  # type: ignore[union-attr]
        yield sys.stdout
        sys.stdout.flush()
        return
    with replacing(path) as draft, draft.open("w", **options) as file:  # type: ignore[call-overload]
        yield file


def write_vectors(path: Path, count: int, vectors: Iterable[NDArray[np.float32]]) -> None:
    """One NumPy array with `count` rows, written as they come."""
    with replacing(path) as draft, draft.open("wb") as file:
        for number, vector in enumerate(vectors):
            if not number:
                header = {"descr": "<f4", "fortran_order": False, "shape": (count, *vector.shape)}
                np.lib.format.write_array_header_1_0(file, header)
            file.write(vector.tobytes())


def write_review(path: Path, review: Review) -> None:
    from arduo.report.review import review_page

    with opened(path) as file:
        file.writelines(review_page(review))


def write_comparison(path: Path, study: Study, verdict: str, reviews: Iterable[Review]) -> None:
    """Only a page needs the `reviews` of the two versions, so they may be made on demand."""
    if path.suffix.lower() == ".html":
        from arduo.report.comparison import comparison_page

        page = comparison_page(study, verdict, *reviews)
        with opened(path) as file:
            file.writelines(page)
    else:
        write_table(path, study.columns, [study.rows])


def write_study(path: Path | None, study: Study) -> None:
    """As HTML, one about features or labels is a page with charts."""
    if path and path.suffix.lower() == ".html" and study.kind not in ("rank", "predictions"):
        from arduo.report.studies import study_page

        with opened(path) as file:
            file.writelines(study_page(study))
    else:
        write_table(path, study.columns, [study.rows])


def write_table(
    path: Path | None, columns: Columns, steps: Iterable[list[Row]], suffix: str = ""
) -> None:
    """In the format that `suffix` names, or else the path's own."""
    if not suffix:
        suffix = path.suffix.lower() if path else ".tsv"
    if path and suffix == ".parquet":
        from pyarrow.parquet import write_table as write_parquet

        from arduo.report.arrow import to_arrow

        with replacing(path) as draft:
            write_parquet(to_arrow(columns, steps), draft)
    else:
        with opened(path) as file:
            _WRITERS[suffix](file, columns, steps)
