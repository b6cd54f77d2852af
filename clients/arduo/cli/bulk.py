"""The `batch` command."""

import sys
import time
from argparse import Namespace
from datetime import timedelta

from arduo.batch.job import JobKind, JobOptions
from arduo.batch.run import Progress, RunOptions, run
from arduo.cli.commands import Say
from arduo.cli.progress import progress
from arduo.jobs.embed import EmbedOptions
from arduo.jobs.score import ScoreOptions
from arduo.jobs.settings import TextOptions
from arduo.options import pick
from arduo.readers.items import ReadOptions
from arduo.wiring import Setup
from arduo_api.errors import ArduoError, Reason

_SECONDS_BETWEEN_LINES = 10


def run_batch(args: Namespace, say: Say) -> None:
    given, last = vars(args), time.monotonic()
    options = JobOptions(
        pick(JobKind, given),
        pick(Setup, given),
        pick(ReadOptions, given),
        pick(TextOptions, given),
        pick(ScoreOptions, given),
        pick(EmbedOptions, given),
    )
    with progress(1, "reading") as advance:

        def report(reached: Progress) -> None:
            nonlocal last
            line = f"{reached.done:,} of {reached.total:,} rows, "
            if reached.seconds_left is None:
                line += "waiting for the first shard"
            else:
                left = timedelta(seconds=round(reached.seconds_left))
                line += f"{reached.rows_a_second:,.0f} a second, {left} left"
            advance(reached.done / reached.total, line)
            if not sys.stderr.isatty() and time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
                last = time.monotonic()
                say(line)

        summary = run(args.inputs, args.output, options, pick(RunOptions, given), report)
    if summary["failed"] == summary["rows"]:
        raise ArduoError(Reason.BAD_INPUT, f"every row failed; {summary['first_error']}")
    for note in summary["notes"]:
        say(note)
    say(
        f"{args.output} has {summary['rows']:,} rows for {summary['input_rows']:,} of input; ran "
        f"{summary['shards_run']:,} of {summary['shards']:,} shards"
        + f" at {summary['input_rows_a_second']:,.0f} rows a second"
        * bool(summary["shards_run"])
    )
    if summary["failed"]:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in summary["failures"].items())
        say(f"{summary['failed']:,} rows failed: {reasons}")
