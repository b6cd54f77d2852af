"""The `batch` command."""

import sys
import time
from argparse import Namespace
from datetime import timedelta

from arduo.batch.job import JobOptions
from arduo.batch.run import Progress, run
from arduo.cli.commands import Say
from arduo.cli.progress import progress
from arduo.options import (
    RunOptions,
    pick,
)
from arduo_api.errors import ArduoError, Reason

_SECONDS_BETWEEN_LINES = 10


def run_batch(args: Namespace, say: Say) -> None:
    given, last = vars(args), time.monotonic()
    options = JobOptions.of(given)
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
    outcome = (
        f"{args.output} has {summary['rows']:,} rows for {summary['input_rows']:,} of input; ran "
        f"{summary['shards_run']:,} of {summary['shards']:,} shards"
    )
    if summary["shards_run"]:
        outcome += f" at {summary['input_rows_a_second']:,.0f} rows a second"
    say(outcome)
    if summary["failed"]:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in summary["failures"].items())
        say(f"{summary['failed']:,} rows failed: {reasons}")
