"""The command line's grammar. It imports nothing heavy, so that `--help` is instant."""

import argparse
from pathlib import Path
from typing import Any, NoReturn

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

    def command(name: str, purpose: str, module: str = "commands") -> argparse.ArgumentParser:
        """`module`, beside this one, has its `run_NAME`."""
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        added.set_defaults(module=module)
        return added

    score = command("score", "say how hard each sentence, word or document is")
    score.add_argument(
        "--level",
        choices=("sentence", "word", "document"),
        help="what a row is (default: sentence, or word for a table of targets)",
    )
    _add_models(score)
    _add_reasons(score)
    _add_job(score, targets=True)

    compare = command("compare", "say what a rewrite changed")
    compare.add_argument("before", type=Path, metavar="BEFORE", help="a file or a folder")
    compare.add_argument("after", type=Path, metavar="AFTER")
    compare.add_argument(
        "--fail-if-harder",
        nargs="?",
        const="",
        metavar="MEASURE",
        help="exit with status 3 if the rewrite is harder",
    )
    compare.add_argument(
        "--measure", metavar="NAME", help="by this (default: complexity, of words)"
    )
    compare.add_argument(
        "--tolerance", type=float, default=0, metavar="X", help="by more than this (default: 0)"
    )
    _add_models(compare)
    _add_output(compare)
    _add_splitting(compare)
    _add_tables(compare, targets=False)
    _add_services(compare)

    rank = command("rank", "order substitutes for a word or phrase, the easiest first")
    rank.add_argument("--text", required=True)
    place = rank.add_mutually_exclusive_group(required=True)
    place.add_argument("--target", metavar="WORD", help="what to replace")
    place.add_argument("--span", nargs=2, type=int, metavar=("START", "END"), help="or its offsets")
    rank.add_argument("--candidates", nargs="+", action="extend", required=True, metavar="WORD")
    _add_models(rank)
    _add_reasons(rank)
    _add_output(rank)
    _add_services(rank)

    _add_job(command("parse", "give Universal Dependencies trees, as CoNLL-U"))

    profile = command("profile", "give Profiling-UD's features, and readability measures")
    profile.add_argument(
        "--level",
        choices=("sentence", "document"),
        default="sentence",
        help="what a row is (default: sentence)",
    )
    _add_profile(profile)
    _add_job(profile)

    embed = command("embed", "give the vectors of texts or targets, from any layer")
    _add_embedding(embed)
    _add_job(embed, targets=True, sentences=False)

    train = command("train", "fit a model to your own labels, and store it", "research")
    _add_examples(train)
    _add_name(train)
    _add_method(train, grid=False)

    finetune = command(
        "finetune", "fine-tune an encoder on labelled sentences or targets", "research"
    )
    _add_examples(finetune, levels=("sentence", "word"))
    _add_name(finetune)
    finetune.add_argument(
        "--encoder", required=True, nargs=1, metavar="NAME", help="the one to start from"
    )
    _add_tuning(finetune)

    evaluate = command(
        "evaluate", "measure a model, or ways of training one, beside baselines", "research"
    )
    _add_examples(evaluate)
    _add_output(evaluate)
    evaluate.add_argument("--model", metavar="NAME", help="a stored model, measured as it is")
    evaluate.add_argument(
        "--allow-seen", action="store_true", help="test it even on rows that it was trained on"
    )
    evaluate.add_argument("--folds", type=int, metavar="N", help="cross-validate (default: 5)")
    evaluate.add_argument(
        "--test", nargs="+", type=Path, metavar="DATA", help="test on these, with no folds"
    )
    _add_bins(evaluate)
    _add_method(evaluate, grid=True)

    correlate = command(
        "correlate", "rank features by their Spearman correlation with labels", "research"
    )
    _add_examples(correlate)
    _add_output(correlate)
    _add_features(correlate, "as for train, but no vectors")
    correlate.add_argument(
        "--correction",
        choices=("holm", "fdr"),
        default="holm",
        help="of p, for the many features (default: holm)",
    )
    _add_bins(correlate)

    probe = command(
        "probe", "say how well each layer of encoders predicts each profile feature", "research"
    )
    _add_encoders(probe)
    probe.add_argument("--layers", metavar="L,...", help="numbers from 0 (default: all)")
    probe.add_argument("--pooling", choices=("cls", "mean"), default="cls", help="(default: cls)")
    probe.add_argument("--folds", type=int, metavar="N", help="(default: 5)")
    probe.add_argument(
        "--alpha", type=float, metavar="X", help="the ridge penalty (default: chosen in each fold)"
    )
    probe.add_argument("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    _add_job(probe)

    batch = command("batch", "score, profile or embed a corpus on Ray, into Parquet files", "bulk")
    batch.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="a file, folder or glob, or a URI"
    )
    batch.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FOLDER", help="run again to resume"
    )
    add = batch.add_argument
    add("--job", choices=("score", "profile", "embed"), default="score", help="(default: score)")
    add(
        "--level",
        choices=("document", "sentence", "word"),
        help="what a row is (default: document, or word for a table of targets)",
    )
    add("--workers", type=int, metavar="N", help="(default: as many as the CPUs allow)")
    add("--cpus-per-worker", type=int, default=1, metavar="N", help="(default: 1)")
    add("--gpus-per-worker", type=float, default=0, metavar="X", help="for encoders (default: 0)")
    add("--shard-rows", type=int, metavar="N", help="in a unit of work (default: by their size)")
    add("--ray-address", metavar="ADDRESS", help="join this cluster, and start no private Ray")
    _add_models(batch)
    _add_reasons(batch)
    _add_profile(batch)
    _add_embedding(batch)
    _add_splitting(batch)
    _add_keep(_add_tables(batch, targets=True))
    _add_services(batch)

    serve = command("serve", "run services over gRPC", "serving")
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
    add = serve.add_argument
    add("--tls-client-ca", metavar="FILE", help="callers need a certificate from this authority")
    add("--allow-training", action="store_true", help="train and delete even beyond loopback")
    add("--max-calls", type=int, metavar="N", help="at once; more are refused (default: 128)")
    add("--health-port", type=int, metavar="N", help="serve health there too, without TLS")
    add("--metrics-port", type=int, metavar="N", help="serve Prometheus metrics there")
    add(
        "--log",
        choices=("debug", "info", "error"),
        default="info",
        help="(default: info, a line a call)",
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


def _add_profile(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--features",
        choices=("all", "profiling-ud", "readability"),
        default="all",
        help="which group of the profile's columns (default: all)",
    )


def _add_embedding(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--encoder", metavar="NAME", help="a hub name, a folder or a stored name (default: bundled)"
    )
    add("--pooling", choices=("mean", "cls", "target"), default="mean", help="(default: mean)")
    add(
        "--layers",
        metavar="L,...",
        help="numbers from 0, the embeddings, or all (default: the last)",
    )
    _add_precision(parser)


def _add_precision(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--precision",
        choices=("fp32", "fp16", "int8"),
        help="(default: fp32; the bundled encoder is int8)",
    )


def _add_keep(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--keep",
        nargs="+",
        action="extend",
        default=[],
        metavar="COL",
        help="copy these columns to the output",
    )


def _add_models(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="NAME",
        help="use this model only; may be repeated",
    )
    parser.add_argument(
        "--open-only", action="store_true", help="use no model made from data with no open licence"
    )


def _add_reasons(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reasons",
        choices=("words", "numbers", "none"),
        default="words",
        help="numbers adds a column for each contribution (default: words)",
    )


def _add_splitting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--no-split", action="store_true", help="each text or row is one sentence")
    parser.add_argument(
        "--line-breaks",
        choices=("auto", "end", "space"),
        default="auto",
        help="whether one line break ends a sentence (default: after headings and list items)",
    )


def _add_examples(
    parser: argparse.ArgumentParser, levels: tuple[str, ...] = ("sentence", "word", "document")
) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="DATA", help="a table, or CoNLL-U with comments"
    )
    add = parser.add_argument_group("labels").add_argument
    columns: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "COL"}
    add("--label", **columns, help="columns of numbers; COL.KEY is a value inside a cell")
    add("--raters", **columns, help="the label is the mean of these columns; * matches anything")
    add("--agreement", type=int, metavar="N", help="keep distinct texts on which N raters agree")
    add("--higher-is-easier", **columns, help="labels that run that way")
    add("--level", choices=levels, help="what a label describes (default: by the data)")
    add("--no-split", action="store_true", help="each row is one sentence")
    add("--group", metavar="COL", help="rows with one value here are held out together")
    add("--words", metavar="MIN-MAX", help="keep the texts that have so many words")
    add("--drop-missing", action="store_true", help="leave out rows that lack a label")
    add("--material", type=Path, metavar="FILE", help="GECO's, when DATA is its readers' file")
    add("--trees", type=Path, metavar="FILE", help="CoNLL-U for the texts, in place of parsing")
    _add_tables(parser, targets=True)
    _add_services(parser)


def _add_name(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", required=True, help="to store the model under")
    parser.add_argument("--replace", action="store_true", help="take the name if it is in use")


def _add_features(parser: argparse._ActionsContainer, which: str) -> None:
    parser.add_argument(
        "--features", nargs="+", action="append", default=[], metavar="BLOCK", help=which
    )


def _add_encoders(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--encoder",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="hub names, folders or stored names (default: bundled)",
    )
    _add_precision(parser)


def _add_method(parser: argparse.ArgumentParser, grid: bool) -> None:
    method = parser.add_argument_group("training")
    _add_features(
        method,
        "of length, profile, readability, surface, lexical, familiarity, and the vectors word, "
        "sentence and cls" + "; repeat the option to compare sets" * grid,
    )
    method.add_argument(
        "--regressor",
        nargs="+" if grid else 1,
        action="extend",
        default=[],
        metavar="NAME",
        help="auto (the default), ridge, linear-svm, svr, random-forest, gradient-boosting, "
        "adaboost, decision-tree, knn, sgd, passive-aggressive, mean, length-bin or head",
    )
    method.add_argument("--base", metavar="MODEL", help="adapt this model to the labels")
    _add_encoders(method)
    method.add_argument(
        "--finetune", action="store_true", help="fine-tune the encoders on the training rows first"
    )
    _add_tuning(method)


def _add_tuning(parser: argparse._ActionsContainer) -> None:
    add = parser.add_argument
    add("--epochs", type=int, metavar="N", help="of fine-tuning, at most (default: 5)")
    add(
        "--patience",
        type=int,
        metavar="N",
        help="epochs with no gain before it stops (default: 2, or 5 under 1,000 rows)",
    )
    add("--dev-share", type=float, metavar="X", help="held out to choose the epoch (default: 0.1)")
    add("--learning-rate", type=float, metavar="X", help="(default: 3e-5)")
    add("--batch-size", type=int, metavar="N", help="(default: 16)")
    add("--seed", type=int, default=0, metavar="N", help="(default: 0)")


def _add_bins(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bins",
        nargs="*",
        metavar="LENGTH",
        help="their middles, or none (default for sentences: 10 15 20 25 30 35, if well filled)",
    )
    parser.add_argument("--bin-reach", type=int, metavar="N", help="either way (default: 1)")


def _add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="OUT",
        help="write a file, in the format that its extension names",
    )


def _add_job(
    parser: argparse.ArgumentParser, targets: bool = False, sentences: bool = True
) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        type=Path,
        metavar="INPUT",
        help="a .txt, .md, .html, .docx, .conllu, .tsv, .csv, .xlsx, .jsonl or .parquet file, "
        "compressed or not; a folder; or - for standard input",
    )
    parser.add_argument(
        "--text",
        action="append",
        default=[],
        help="a text to read in place of a file; may be repeated",
    )
    _add_output(parser)

    if sentences:
        _add_splitting(parser)
    _add_keep(_add_tables(parser, targets))
    _add_services(parser)


def _add_tables(parser: argparse.ArgumentParser, targets: bool) -> argparse._ArgumentGroup:
    tables = parser.add_argument_group("reading files")
    tables.add_argument(
        "--format", help="an extension, in place of the file's own; or lines, for one text a line"
    )
    tables.add_argument(
        "--encoding",
        default="utf-8",
        metavar="NAME",
        help="(default: utf-8, or what a byte-order mark says)",
    )
    tables.add_argument(
        "--sheet", metavar="NAME", help="of a workbook (default: the one with texts)"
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
    group.add_argument("--parser", metavar="bundled|stanza|none|FOLDER", help="(default: bundled)")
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
    add = parser.add_argument_group("security").add_argument
    add(
        "--tls",
        action="store_true",
        help="call addresses over TLS, trusting the public authorities",
    )
    add("--tls-ca", metavar="FILE", help="the same, trusting this authority")
    add("--tls-cert", metavar="FILE", help="this process's own certificate")
    add("--tls-key", metavar="FILE", help="and its key")
    add("--token-file", metavar="FILE", help="a secret that callers share (default: ARDUO_TOKEN)")
    add("--insecure", action="store_true", help="go beyond loopback without TLS")
