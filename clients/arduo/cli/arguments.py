"""The command line's grammar. It imports nothing heavy, so that `--help` is instant."""

import argparse
from pathlib import Path
from typing import NoReturn

from arduo_api import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        from arduo.report.escapes import one_line

        self.exit(2, f"arduo: error: {one_line(message)}; see `{self.prog} --help`\n")


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="arduo", description="How hard each word and sentence of a text is to read."
    )
    parser.add_argument("--version", action="version", version=f"arduo {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)

    score = command("score", "say how hard each sentence, word or document is")
    score.add_argument(
        "--level",
        choices=("sentence", "word", "document"),
        help="what a row is (default: sentence, or word for a table of targets)",
    )
    score.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="NAME",
        help="use this model only; may be repeated",
    )
    _add_job(score, targets=True)

    _add_job(command("parse", "give Universal Dependencies trees, as CoNLL-U"))

    profile = command("profile", "give Profiling-UD's features, and readability measures")
    profile.add_argument(
        "--level",
        choices=("sentence", "document"),
        default="sentence",
        help="what a row is (default: sentence)",
    )
    profile.add_argument(
        "--features",
        choices=("all", "profiling-ud", "readability"),
        default="all",
        help="which group of columns (default: all)",
    )
    _add_job(profile)

    serve = command("serve", "run services over gRPC")
    serve.add_argument(
        "process", nargs="?", default="all", choices=("all", "syntax", "embedding", "regression")
    )
    serve.add_argument("--host", default="127.0.0.1", help="(default: 127.0.0.1)")
    serve.add_argument(
        "--port",
        type=int,
        metavar="N",
        help="0 takes a free one (default: 50051; syntax 50052; embedding 50053)",
    )
    serve.add_argument(
        "--insecure",
        action="store_true",
        help="allow a host beyond loopback, with no encryption or authentication",
    )
    _add_services(serve, server=False)

    models = command("models", "list, show or remove models")
    models.add_argument("action", nargs="?", default="list", choices=("list", "show", "remove"))
    models.add_argument("name", nargs="?", metavar="NAME")
    _add_services(models)
    return parser


def _add_job(parser: argparse.ArgumentParser, targets: bool = False) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        type=Path,
        metavar="INPUT",
        help="a .txt, .conllu, .tsv, .csv, .xlsx, .jsonl or .parquet file, "
        "compressed or not; a folder; or - for standard input",
    )
    parser.add_argument(
        "--text",
        action="append",
        default=[],
        help="a text to read in place of a file; may be repeated",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="OUT",
        help="write a file, in the format that its extension names",
    )

    text = parser.add_argument_group("reading text")
    text.add_argument("--no-split", action="store_true", help="each text or row is one sentence")
    text.add_argument(
        "--line-breaks",
        choices=("auto", "end", "space"),
        default="auto",
        help="whether one line break ends a sentence (default: after headings and list items)",
    )
    text.add_argument(
        "--format", help="txt, conllu, tsv, csv, xlsx, jsonl or parquet, whatever the extension"
    )
    text.add_argument(
        "--encoding",
        default="utf-8",
        metavar="NAME",
        help="(default: utf-8, or what a byte-order mark says)",
    )

    tables = parser.add_argument_group("reading tables")
    tables.add_argument("--text-column", metavar="COL", help="(default: text, or sentence)")
    tables.add_argument(
        "--id-column", metavar="COL", help="(default: id, or else the row's number from 0)"
    )
    if targets:
        tables.add_argument(
            "--target-column",
            metavar="COL",
            help="the word or phrase to score (default: token, or target)",
        )
    tables.add_argument(
        "--keep",
        nargs="+",
        action="extend",
        default=[],
        metavar="COL",
        help="copy these columns to the output",
    )
    tables.add_argument(
        "--columns", type=_names, metavar="COL,...", help="the names for a table with no header"
    )
    tables.add_argument("--word-column", metavar="COL", help="the table has one word a row")
    tables.add_argument(
        "--sentence-by",
        type=_names,
        default=[],
        metavar="COL,...",
        help="the columns that those words' sentences share",
    )
    _add_services(parser)


def _add_services(parser: argparse.ArgumentParser, server: bool = True) -> None:
    group = parser.add_argument_group("services")
    if server:
        group.add_argument(
            "--server", metavar="ADDRESS", help="use the server at HOST:PORT for everything"
        )
    group.add_argument("--syntax", metavar="ADDRESS", help="use this syntax service")
    group.add_argument("--embedding", metavar="ADDRESS", help="use this embedding service")
    group.add_argument("--parser", metavar="bundled|stanza|FOLDER", help="(default: bundled)")
    group.add_argument(
        "--lang",
        metavar="CODE",
        help="the text's language (default: en, or that of the parser's folder)",
    )
    group.add_argument(
        "--download", action="store_true", help="let Stanza fetch the models that it lacks"
    )
