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

    embed = command("embed", "give the vectors of texts or targets, from any layer")
    embed.add_argument(
        "--encoder", metavar="NAME", help="a hub name, a folder or a stored name (default: bundled)"
    )
    embed.add_argument(
        "--pooling", choices=("mean", "cls", "target"), default="mean", help="(default: mean)"
    )
    embed.add_argument(
        "--layers",
        metavar="L,...",
        help="numbers from 0, the embeddings, or all (default: the last)",
    )
    embed.add_argument(
        "--precision",
        choices=("fp32", "fp16", "int8"),
        help="(default: fp32; the bundled encoder is int8)",
    )
    _add_job(embed, targets=True, sentences=False)

    finetune = command("finetune", "fine-tune an encoder on labelled sentences or targets")
    finetune.add_argument("inputs", nargs="+", type=Path, metavar="DATA", help="a table")
    finetune.add_argument("--label", nargs="+", action="extend", required=True, metavar="COL")
    finetune.add_argument("--name", required=True, help="for the stored encoder and its predictor")
    finetune.add_argument("--encoder", required=True, metavar="NAME", help="the one to start from")
    finetune.add_argument("--replace", action="store_true", help="take the name if it is in use")
    finetune.add_argument(
        "--higher-is-easier", nargs="+", default=[], metavar="COL", help="labels that run that way"
    )
    finetune.add_argument("--epochs", type=int, metavar="N", help="at most (default: 5)")
    finetune.add_argument(
        "--patience", type=int, metavar="N", help="epochs with no gain before it stops (default: 2)"
    )
    finetune.add_argument(
        "--dev-share", type=float, metavar="X", help="held out to choose the epoch (default: 0.1)"
    )
    finetune.add_argument("--learning-rate", type=float, metavar="X", help="(default: 3e-5)")
    finetune.add_argument("--batch-size", type=int, metavar="N", help="(default: 16)")
    finetune.add_argument("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    _add_tables(finetune, targets=True)
    _add_services(finetune)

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
    serve.add_argument(
        "--encoder",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="hub names or folders that callers may name",
    )
    _add_services(serve, server=False)

    models = command("models", "list, show or remove models")
    models.add_argument("action", nargs="?", default="list", choices=("list", "show", "remove"))
    models.add_argument("name", nargs="?", metavar="NAME")
    _add_services(models)
    return parser


def _add_job(
    parser: argparse.ArgumentParser, targets: bool = False, sentences: bool = True
) -> None:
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

    if sentences:
        parser.add_argument(
            "--no-split", action="store_true", help="each text or row is one sentence"
        )
        parser.add_argument(
            "--line-breaks",
            choices=("auto", "end", "space"),
            default="auto",
            help="whether one line break ends a sentence (default: after headings and list items)",
        )
    _add_tables(parser, targets).add_argument(
        "--keep",
        nargs="+",
        action="extend",
        default=[],
        metavar="COL",
        help="copy these columns to the output",
    )
    _add_services(parser)


def _add_tables(parser: argparse.ArgumentParser, targets: bool) -> argparse._ArgumentGroup:
    tables = parser.add_argument_group("reading files")
    tables.add_argument(
        "--format", help="txt, conllu, tsv, csv, xlsx, jsonl or parquet, whatever the extension"
    )
    tables.add_argument(
        "--encoding",
        default="utf-8",
        metavar="NAME",
        help="(default: utf-8, or what a byte-order mark says)",
    )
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
    return tables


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
    group.add_argument(
        "--device", choices=("auto", "cpu", "cuda"), help="where encoders run (default: auto)"
    )
