"""The commands that learn from labels, or study them."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from arduo.cli.commands import Say, read_job, show_study
from arduo.cli.progress import progress
from arduo.jobs import methods, studies, train
from arduo.jobs.model_defaults import models_in
from arduo.jobs.passages import sentence_starts
from arduo.options import (
    BinOptions,
    CorrelateOptions,
    DataOptions,
    EvaluateOptions,
    FinetuneOptions,
    LabelOptions,
    MethodOptions,
    NameOptions,
    ProbeOptions,
    ReadOptions,
    Setup,
    pick,
)
from arduo.readers.examples import read_examples
from arduo.report.output import TABLE_SUFFIXES, check_tables, write_study
from arduo.wiring import Services
from arduo_api.v1.embedding_pb2 import TuningProgress

_SHOWN = ("mae", "rmse", "r2", "accuracy", "kappa")


def run_train(args: Namespace, say: Say) -> None:
    services, (data, read) = _labelled(args)
    how, named = pick(MethodOptions, vars(args)), pick(NameOptions, vars(args))
    with _reporting(args) as report:
        manifest = train.train(services, data, how, named, report)
    for note in (*read.notes, *manifest["notes"]):
        say(note)
    say(
        f"stored the {manifest['settings']['level']} model {args.name!r}: {manifest['description']}"
    )
    for label in data.labels:
        figures = manifest["metrics"][label].items()
        shown = ", ".join(f"{name} {value:.3g}" for name, value in figures if name in _SHOWN)
        say(f"{label}: {shown}, {manifest['metrics']['method']}")


def run_finetune(args: Namespace, say: Say) -> None:
    services, (data, read) = _labelled(args)
    how, named = pick(FinetuneOptions, vars(args)), pick(NameOptions, vars(args))
    with progress(1, "finetune") as advance:

        def report(reached: TuningProgress) -> None:
            advance(reached.done)
            if reached.HasField("dev_loss"):
                say(f"epoch {reached.epoch}: development loss {reached.dev_loss:.3f}")

        manifest = train.finetune(services, data, how, named, report)
    for note in read.notes:
        say(note)
    errors = ", ".join(f"{name} {manifest['metrics'][name]['rmse']:.4g}" for name in data.labels)
    say(
        f"stored the {manifest['settings']['level']} model {args.name!r} and its encoder; "
        f"development RMSE: {errors}"
    )


def run_evaluate(args: Namespace, say: Say) -> None:
    services, labelled = _labelled(args)
    how, bins = pick(MethodOptions, vars(args)), pick(BinOptions, vars(args))
    options = pick(EvaluateOptions, vars(args))
    with _reporting(args) as report:
        study, predictions = studies.evaluate(services, labelled, how, options, bins, report)
    if options.predictions and predictions:
        write_study(Path(options.predictions), predictions)
    methods.name_data(study, args.inputs, args.test)
    show_study(args, study, say, labelled.read.notes)


def run_correlate(args: Namespace, say: Say) -> None:
    services, (data, read) = _labelled(args)
    options, bins = pick(CorrelateOptions, vars(args)), pick(BinOptions, vars(args))
    with _reporting(args) as report:
        study = studies.correlate(services, data, options, bins, report)
    methods.name_data(study, args.inputs)
    show_study(args, study, say, read.notes)


def run_probe(args: Namespace, say: Say) -> None:
    services, inputs, text = read_job(args, TABLE_SUFFIXES)
    with _reporting(args) as report:
        study = studies.probe(services, inputs, text, pick(ProbeOptions, vars(args)), report)
    methods.name_data(study, args.inputs)
    show_study(args, study, say, inputs.notes)


def _labelled(args: Namespace) -> tuple[Services, train.Labelled]:
    given = vars(args)
    test, labels = given.get("test"), pick(LabelOptions, given)
    outputs = given.get("output"), given.get("predictions")
    check_tables(outputs, [*args.inputs, *labels.paths, *(test or ())])
    services = Services(pick(Setup, given))
    finder = partial(sentence_starts, services, models_in(given), args.lang)
    found = read_examples(args.inputs, pick(ReadOptions, given), labels, test, finder)
    return services, train.labelled(services, found, labels, pick(DataOptions, given))


@contextmanager
def _reporting(args: Namespace) -> Iterator[train.Report]:
    with progress(1, args.command) as advance:
        yield lambda reached: advance(reached.done, reached.stage)
