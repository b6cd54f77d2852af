"""The command line's grammar. It imports nothing heavy, so that `--help` is instant.

Here is what only the command line has: inputs, outputs and the like. The options that it shares
with the Python API are declared in `arduo.options`.
"""

from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from arduo.cli.flags import add_flags
from arduo.options import PORTS
from arduo.options.commands import COMMANDS
from arduo.report.escapes import one_line
from arduo_api import __version__


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"arduo: error: {one_line(message)}; see `{self.prog} --help`\n")


def build_parser() -> ArgumentParser:
    parser = _Parser(
        prog="arduo",
        description="How hard each word and sentence of a text is to read.",
        epilog="Start with `arduo check FILE`. `arduo COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"arduo {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        module, add_arguments = _IMPLEMENTATIONS[name]
        own = commands.add_parser(
            name, help=command.purpose, description=command.purpose, allow_abbrev=False
        )
        own.set_defaults(module=module)
        add_arguments(own)
        add_flags(own, command)
    return parser


def _output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="OUT",
        help="write a file, in the format that its extension names, such as .csv or .html",
    )


def _texts(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        type=Path,
        metavar="INPUT",
        help="a .txt, .md, .mdx, .html, .docx, .pdf, .conllu, .tsv, .csv, .xlsx, .jsonl, .json or "
        ".parquet file, compressed or not; a folder; or - for standard input",
    )
    parser.add_argument(
        "--text",
        action="append",
        default=[],
        help="a text to read in place of a file; may be repeated",
    )
    _output(parser)


def _score(parser: ArgumentParser) -> None:
    _texts(parser)
    parser.add_argument(
        "--gaze", action="store_true", help="on a terminal, also show the predicted eye movements"
    )


def _check(parser: ArgumentParser) -> None:
    _texts(parser)
    parser.add_argument(
        "--output-format",
        choices=("text", "github", "sarif", "tsv", "csv", "jsonl", "json"),
        help="how findings are written (default: text, or by the extension of OUT; .docx copies a "
        "Word file, with the findings as comments)",
    )
    parser.add_argument(
        "--allow-empty", action="store_true", help="pass when there is no prose to check"
    )


def _edit(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file",
        nargs="?",
        type=Path,
        metavar="FILE",
        help="a .txt or .md file to edit, or an .html, .docx or .pdf file to take the prose from",
    )


def _vocabulary(parser: ArgumentParser) -> None:
    _texts(parser)
    parser.add_argument(
        "--coverage", action="store_true", help="give the share of the words at each level instead"
    )


def _compare(parser: ArgumentParser) -> None:
    parser.add_argument(
        "before", type=Path, metavar="BEFORE", help="the original: a file or a folder"
    )
    parser.add_argument("after", type=Path, metavar="AFTER", help="the rewrite")
    _output(parser)
    parser.add_argument(
        "--fail-if-harder",
        nargs="?",
        const="",
        metavar="MEASURE",
        help="exit with status 3 if the rewrite is harder; MEASURE is as for --measure",
    )


def _rank(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        type=Path,
        metavar="TABLE",
        help="a table with a column of texts and one of targets",
    )
    parser.add_argument("--text", help="one text, in place of a table")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--target", metavar="WORD", help="the word or phrase of --text to replace")
    place.add_argument(
        "--span",
        nargs=2,
        type=int,
        metavar=("START", "END"),
        help="its offsets, in place of --target",
    )
    parser.add_argument(
        "--candidates",
        nargs="+",
        action="extend",
        default=[],
        metavar="WORD",
        help="your own substitutes, to order from the easiest (default: Arduo's suggestions)",
    )
    _output(parser)


def _data(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="DATA",
        help="a table of texts and labels, or CoNLL-U with labels in its comments",
    )


def _study(parser: ArgumentParser) -> None:
    _data(parser)
    _output(parser)


def _evaluate(parser: ArgumentParser) -> None:
    _study(parser)
    parser.add_argument(
        "--test",
        nargs="+",
        type=Path,
        metavar="DATA",
        help="test on these files, in place of cross-validation",
    )


def _batch(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="a file, folder or glob, here or at a URI such as s3://bucket/*.jsonl",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="FOLDER",
        help="the folder for the results; the same command resumes it",
    )


def _serve(parser: ArgumentParser) -> None:
    parser.add_argument(
        "process",
        nargs="?",
        default="all",
        choices=tuple(PORTS),
        help="the service to run (default: all three)",
    )
    parser.add_argument(
        "--log",
        choices=("debug", "info", "error"),
        default="info",
        help="how much to log (default: info, a line for each call)",
    )


def _models(parser: ArgumentParser) -> None:
    actions = ("list", "show", "remove", "export", "import")
    parser.add_argument(
        "action", nargs="?", default="list", choices=actions, help="what to do (default: list)"
    )
    parser.add_argument("subject", nargs="?", metavar="NAME", help="a model, or the file to import")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="the file to export to")
    parser.add_argument("--name", help="import it under this name (default: the one that it had)")
    parser.add_argument(
        "--replace", action="store_true", help="on import, replace a model that has that name"
    )


_IMPLEMENTATIONS: dict[str, tuple[str, Callable[[ArgumentParser], None]]] = {
    "score": ("commands", _score),
    "check": ("checking", _check),
    "edit": ("editing", _edit),
    "vocabulary": ("checking", _vocabulary),
    "compare": ("commands", _compare),
    "rank": ("commands", _rank),
    "parse": ("commands", _texts),
    "profile": ("commands", _texts),
    "embed": ("commands", _texts),
    "train": ("research", _data),
    "finetune": ("research", _data),
    "evaluate": ("research", _evaluate),
    "correlate": ("research", _study),
    "probe": ("research", _texts),
    "batch": ("bulk", _batch),
    "serve": ("serving", _serve),
    "models": ("models", _models),
}
"""For each command: the module beside this one that has its `run_NAME`, and its own arguments."""
