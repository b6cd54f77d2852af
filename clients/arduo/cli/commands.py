"""What each command does with its arguments."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from arduo.cli.progress import progress
from arduo.jobs import embed, parse, profile, rank, review, rewrite, score
from arduo.jobs.model_defaults import read_options
from arduo.jobs.results import Columns, Results, Row, Study, described
from arduo.options import (
    EmbedOptions,
    GateOptions,
    ProfileOptions,
    ReadOptions,
    ScoreOptions,
    Setup,
    TextOptions,
    pick,
)
from arduo.readers.items import Inputs, text_item, with_markup
from arduo.readers.paths import read_paths
from arduo.report.conllu import ConlluWriter
from arduo.report.escapes import harmless
from arduo.report.output import (
    TABLE_SUFFIXES,
    check_output,
    opened,
    write_comparison,
    write_review,
    write_study,
    write_table,
    write_vectors,
)
from arduo.wiring import Services
from arduo_api.errors import ArduoError, Reason

if TYPE_CHECKING:
    from arduo.readers.project import Project

Say = Callable[[str], None]

GATE_FAILED = 3
"""The exit status of a gate that fails; 1 is an error, and 2 a misuse."""


def run_score(args: Namespace, say: Say) -> None:
    services, inputs, text = read_job(args, TABLE_SUFFIXES, targets=args.level in (None, "word"))
    options = pick(ScoreOptions, vars(args))
    targeted = any(item.target is not None for item in inputs.items)
    if suffix_of(args) != ".html" or targeted:
        results = score.score(services, inputs, text, options, for_terminal=on_terminal(args))
        _report(args, results, "scored", say)
        return
    with progress(inputs.size, "score") as advance:
        found = review.review(services, inputs, text, options, advance)
    failures = [
        described(document.item.error or document.totals.error)
        for document in found.documents
        if document.totals.HasField("error")
    ]
    if len(failures) == len(found.documents):
        raise ArduoError(Reason.BAD_INPUT, f"nothing could be scored; {failures[0]}")
    write_review(args.output, found)
    for note in inputs.notes:
        say(note)
    if failures:
        say(f"{len(failures):,} of {len(found.documents):,} texts failed; the first: {failures[0]}")


def run_compare(args: Namespace, say: Say) -> int:
    given, paths = vars(args), [args.before, args.after]
    if args.output:
        check_output(args.output, TABLE_SUFFIXES, paths)
    services = Services(pick(Setup, given))
    reading = read_options(services, given)
    versions = [read_paths([path], reading, False) for path in paths]
    text, options = pick(TextOptions, given), pick(ScoreOptions, given)
    gate = GateOptions(args.measure or args.fail_if_harder or None, args.tolerance)
    study, verdict = rewrite.compare(services, versions, text, options, gate)
    if args.output:
        reviews = (review.review(services, inputs, text, options) for inputs in versions)
        write_comparison(args.output, study, verdict, reviews)
        for note in study.notes:
            say(note)
    else:
        show_study(args, study, say)
    return GATE_FAILED if verdict == "harder" and args.fail_if_harder is not None else 0


def run_rank(args: Namespace, say: Say) -> None:
    options, target = pick(ScoreOptions, vars(args)), args.span or args.target
    if args.inputs and args.text is None and target is None and not args.candidates:
        args.text = []
        services, inputs, text = read_job(args, TABLE_SUFFIXES, targets=True)
        _report(args, rank.suggest(services, inputs, text, options), "ranked", say)
        return
    if args.inputs or args.text is None or target is None:
        cause = "give --text with --target or --span, and perhaps --candidates; or a table alone"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    if args.output:
        check_output(args.output, TABLE_SUFFIXES, ())
    pick(ReadOptions, vars(args)).check_unused()
    services, text = Services(pick(Setup, vars(args))), pick(TextOptions, vars(args))
    show_study(args, rank.rank(services, args.text, target, args.candidates, text, options), say)


def run_profile(args: Namespace, say: Say) -> None:
    options = pick(ProfileOptions, vars(args))
    args.keep_by_default = of_words = options.level == "word"
    services, inputs, text = read_job(args, TABLE_SUFFIXES, targets=of_words)
    _report(args, profile.profile(services, inputs, text, options), "profiled", say)


def run_parse(args: Namespace, say: Say) -> None:
    services, inputs, text = read_job(args, (".conllu", *TABLE_SUFFIXES))
    as_conllu = suffix_of(args) == ".conllu" if args.output else not inputs.keep
    if not as_conllu:
        _report(args, parse.parse(services, inputs, text), "parsed", say)
        return
    if inputs.keep:
        raise ArduoError(
            Reason.BAD_REQUEST, "CoNLL-U has no place for --keep; write a table with -o"
        )
    writer, parsed = ConlluWriter(), 0
    failures: list[str] = []
    with opened(args.output) as file, progress(inputs.size, "parsing") as advance:
        for piece in parse.pieces(services, inputs, text):
            lines = "".join(line + "\n" for line in writer.lines(piece))
            if on_terminal(args):
                print(harmless(lines), end="")
            else:
                file.write(lines)
            errors = [s.error for s in piece.trees.sentences if s.HasField("error")]
            parsed += len(piece.trees.sentences) - len(errors)
            if piece.trees.HasField("error"):
                errors.append(piece.trees.error)
            failures += [f"{piece.item.id}: {described(piece.item.error or e)}" for e in errors]
            advance(piece.done)
        if not parsed:
            raise ArduoError(Reason.BAD_INPUT, f"nothing could be parsed; {failures[0]}")
    for line in (*inputs.notes, *(f"left out {failure}" for failure in failures)):
        say(line)
    if failures:
        say(f"{len(failures):,} item(s) failed")


def run_embed(args: Namespace, say: Say) -> None:
    services, inputs, _ = read_job(
        args, (".npy", *TABLE_SUFFIXES), targets=args.pooling == "target"
    )
    if inputs.keep and suffix_of(args) == ".npy":
        raise ArduoError(Reason.BAD_REQUEST, "an array has no place for --keep; write .parquet")
    _report(args, embed.embed(services, inputs, pick(EmbedOptions, vars(args))), "embedded", say)


def read_job(
    args: Namespace,
    suffixes: Sequence[str],
    targets: bool = False,
    project: "Project | None" = None,
) -> tuple[Services, Inputs, TextOptions]:
    """With a `project`, only its documents are read, and there may be none."""
    if not (args.inputs or args.text):
        raise ArduoError(Reason.BAD_INPUT, "no input; give a file, a folder, - or --text TEXT")
    if args.output:
        check_output(args.output, suffixes, args.inputs)
    services = Services(pick(Setup, vars(args)))
    options = read_options(services, vars(args))
    if not args.inputs and (options.keep or options.target_column):
        raise ArduoError(Reason.BAD_REQUEST, "--text is no table, so it has no columns to name")
    if project:
        inputs = project.read_documents(args.inputs, options)
    else:
        inputs = read_paths(args.inputs, options, targets)
    texts = (text_item(str(number), text) for number, text in enumerate(args.text))
    inputs.has_documents |= bool(args.text)
    inputs.items += with_markup(texts, options.markup, inputs, "--text")
    if not (inputs.items or project):
        raise ArduoError(Reason.BAD_INPUT, "the inputs have no rows")
    if len(inputs.items) == 1 and args.text and not args.text[0].strip():
        raise ArduoError(Reason.BAD_INPUT, "the text is empty")
    return services, inputs, pick(TextOptions, vars(args))


def suffix_of(args: Namespace) -> str:
    return str(args.output.suffix.lower()) if args.output else ""


def on_terminal(args: Namespace) -> bool:
    return not getattr(args, "output", None) and sys.stdout.isatty()


def emit(args: Namespace, columns: Columns, steps: Iterable[list[Row]]) -> None:
    if on_terminal(args):
        from rich.console import Console

        from arduo.report.terminal import show

        # To name a model, or to ask for the numbers behind the scores, is to ask for them all.
        given = vars(args)
        with_gaze = given.get("gaze", True) or args.model or args.reasons == "numbers"
        show(Console(), columns, steps, with_gaze=bool(with_gaze))
    else:
        write_table(getattr(args, "output", None), columns, steps)


def show_study(args: Namespace, study: Study, say: Say, notes: Sequence[str] = ()) -> None:
    study.notes[:0] = notes
    if on_terminal(args):
        from rich.console import Console

        from arduo.report import terminal

        terminal.show_study(Console(), study)
    else:
        write_study(args.output, study)
    for note in study.notes:
        say(note)


def _report(args: Namespace, results: Results, done: str, say: Say) -> None:
    """Notes follow the rows, so that a run which fails says one thing only."""

    def steps(advance: Callable[[int], object]) -> Iterator[list[Row]]:
        for step in results:
            advance(step.done)
            yield step.rows

    with progress(results.inputs.size, args.command) as advance:
        if suffix_of(args) == ".npy":
            vectors = (row[-2] for rows in steps(advance) for row in rows)
            write_vectors(args.output, len(results.inputs.items), vectors)
        else:
            emit(args, results.columns, steps(advance))
    if results.failed == results.rows:
        raise ArduoError(Reason.BAD_INPUT, f"nothing could be {done}; {results.first_error}")
    for note in (*results.inputs.notes, *results.notes):
        say(note)
    if results.failed:
        say(f"{results.failed:,} of {results.rows:,} rows failed; the first: {results.first_error}")
