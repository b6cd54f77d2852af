"""The commands for writers: `check` and `vocabulary`."""

import json
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from arduo.cli.commands import GATE_FAILED, Say, emit, on_terminal, read_job, suffix_of
from arduo.cli.progress import progress
from arduo.jobs.check import Check, CheckedDocument, check
from arduo.jobs.vocabulary import WordList, vocabulary
from arduo.options import CheckOptions, TextOptions, pick
from arduo.readers.files import format_of
from arduo.readers.items import Inputs
from arduo.readers.project import Project, read_project
from arduo.report import findings
from arduo.report.output import TABLE_SUFFIXES, check_output, opened, replacing, write_table
from arduo.report.sarif import sarif_log
from arduo.wiring import Services
from arduo_api.errors import ArduoError, Reason, quoted

_CHECK_SUFFIXES = (*TABLE_SUFFIXES, ".sarif", ".docx", ".txt")
_FORMAT_OF_SUFFIX = {"": "text", ".txt": "text"}
_FAILURES_SHOWN = 20


def run_check(args: Namespace, say: Say) -> int:
    form = _output_format(args)
    services, inputs, text, project = _read(args, _CHECK_SUFFIXES)
    with progress(inputs.size, "check") as advance:
        result = check(services, inputs, text, project, advance)
    checked = [each for each in result.documents if each.totals.HasField("above_reader")]
    foreign = [
        f"the text of {quoted(each.item.id)} does not look English, so it has no verdict"
        for each in result.documents
        if not (each.totals.HasField("above_reader") or each.totals.HasField("error"))
    ]
    if not checked and foreign and not args.allow_empty:
        raise ArduoError(Reason.UNSUPPORTED_LANGUAGE, foreign[0])
    if not checked:
        _refuse_nothing(result.documents, inputs, args.allow_empty)
    _write_check(args, form, result)

    for note in (*inputs.notes, *foreign):
        say(note)
    above = [document for document in checked if document.totals.above_reader]
    for document in checked if len(checked) == 1 else above:
        say(f"{document.item.id}: {document.totals.verdict}")
    failed = _tell_failures(result.documents, say)
    say(_summary(result, len(checked), len(above)))
    if failed:
        return 1
    return GATE_FAILED if above else 0


def run_vocabulary(args: Namespace, say: Say) -> int:
    services, inputs, text, project = _read(args, TABLE_SUFFIXES)
    with progress(inputs.size, "vocabulary") as advance:
        result = vocabulary(services, inputs, text, project, advance)
    listed = [each for each in result.documents if not each.totals.HasField("error")]
    if not listed:
        _refuse_nothing(result.documents, inputs, allow_empty=False)

    from arduo.report.vocabulary import coverage_line, show_word_lists

    if on_terminal(args) and not args.coverage:
        show_word_lists(listed)
    else:
        results = result.coverage() if args.coverage else result.entries()
        emit(args, results.columns, (step.rows for step in results))
        if len(listed) == 1 and not args.coverage:
            inputs.notes.append(coverage_line(listed[0].totals))
    for note in inputs.notes:
        say(note)
    _tell_failures(result.documents, say)
    return 0


def _read(
    args: Namespace, suffixes: Sequence[str]
) -> tuple[Services, Inputs, TextOptions, Project]:
    project = read_project(pick(CheckOptions, vars(args)), args.inputs)
    if args.output:
        check_output(args.output, suffixes, project.word_lists)
    return *read_job(args, suffixes, project=project), project


def _output_format(args: Namespace) -> str:
    """A flag's choice, or else an extension without its dot."""
    suffix = suffix_of(args)
    named = _FORMAT_OF_SUFFIX.get(suffix, suffix[1:])
    form: str = args.output_format or named
    if form != named and suffix not in ("", ".txt") and (form, suffix) != ("sarif", ".json"):
        cause = f"--output-format {form} does not go with a {suffix} file"
        raise ArduoError(Reason.BAD_REQUEST, cause)
    if form == "docx":
        (first, *others) = args.inputs or [Path()]
        is_word_file = first.is_file() and (args.format or format_of(first)) == "docx"
        if not is_word_file or others or args.text:
            cause = "a .docx output is a copy with comments, so the input must be one Word file"
            raise ArduoError(Reason.BAD_REQUEST, cause)
    return form


def _write_check(args: Namespace, form: str, result: Check) -> None:
    if form == "docx":
        from arduo.report.word_comments import write_commented_copy

        for document in result.documents:
            with replacing(args.output) as draft:
                write_commented_copy(document, args.whole_page, draft)
    elif form == "text" and on_terminal(args):
        from arduo.report.terminal import show_findings

        show_findings(findings.text_lines(result))
    elif form == "text":
        with opened(args.output) as file:
            lines = findings.text_lines(result)
            file.writelines(f"{place}: {rule} {advice}\n" for place, rule, advice in lines)
    elif form == "github":
        with opened(args.output) as file:
            file.writelines(f"{line}\n" for line in findings.github_lines(result))
    elif form == "sarif":
        with opened(args.output) as file:
            file.write(json.dumps(sarif_log(result)) + "\n")
    else:
        results = result.results()
        write_table(args.output, results.columns, (step.rows for step in results), f".{form}")


def _refuse_nothing(
    documents: Sequence[CheckedDocument | WordList], inputs: Inputs, allow_empty: bool
) -> None:
    """A gate that has checked nothing must not pass unnoticed."""
    for document in documents:
        if document.error:
            cause = f"nothing could be read; {document.item.id}: {document.error}"
            raise ArduoError(Reason.BAD_INPUT, cause)
    if allow_empty:
        return
    if len(documents) == 1:
        cause = f"{documents[0].item.path or 'the text'} has no prose to read"
    elif documents:
        cause = "none of the inputs has prose to read"
    else:
        cause = "; ".join(["there is no document to read", *inputs.notes[:1]])
    raise ArduoError(Reason.BAD_INPUT, cause)


def _tell_failures(documents: Sequence[CheckedDocument | WordList], say: Say) -> int:
    failed = [document for document in documents if document.error]
    for document in failed[:_FAILURES_SHOWN]:
        say(f"{document.item.id}: {document.error}")
    if failed:
        say(f"{len(failed):,} of {len(documents):,} documents could not be read")
    return len(failed)


def _summary(result: Check, checked: int, above: int) -> str:
    count = sum(len(document.findings) for document in result.documents)
    summary = f"{_counted(count, 'finding')} for a reader at {result.reader}"
    if checked == 1:
        return summary
    return f"{summary}; {above:,} of {_counted(checked, 'document')} above that level"


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
