"""Training and fine-tuning on labelled examples."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

from arduo.jobs.passages import language_model_choice
from arduo.jobs.settings import LEVELS, choice, count, precision, requests_of
from arduo.jobs.targets import located
from arduo.options import (
    DataOptions,
    FinetuneOptions,
    LabelOptions,
    MethodOptions,
    NameOptions,
    TuningOptions,
)
from arduo.readers.examples import Examples, InputRow
from arduo.readers.items import Item
from arduo.readers.labels import has_levels
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.limits import MAX_REQUEST_BYTES, MAX_REQUEST_ITEMS, PIECE_BYTES
from arduo_api.v1 import embedding_pb2
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_UNSPECIFIED, Model
from arduo_api.v1.embedding_pb2 import TuningProgress

Report = Callable[[pb.Progress], object]


class Labelled(NamedTuple):
    data: pb.Dataset
    """As the services take it."""
    read: Examples
    """The same examples, with the rows that they came from and notes on how they were read."""


def labelled(
    services: Services, found: Examples, labels: LabelOptions, options: DataOptions
) -> Labelled:
    if labels.drop_missing:
        found = _without_missing_targets(services, found)
    data = dataset_message(found, labels.names, options)
    data.cefr_labels[:] = _cefr_labels(found, labels)
    return Labelled(data, found)


def _cefr_labels(found: Examples, labels: LabelOptions) -> list[str]:
    """Those that are written as letters, in the data or in the test data."""

    def cells(rows: Sequence[InputRow], column: int) -> Iterator[Any]:
        for item, _ in rows:
            for cell in item.kept[: len(labels.raters)] or item.kept[column : column + 1]:
                yield from cell if isinstance(cell, tuple) else [cell]

    return [
        name
        for column, name in enumerate(labels.names)
        if has_levels(cells(found.rows, column)) or has_levels(cells(found.test_rows, column))
    ]


def dataset_message(found: Examples, labels: Sequence[str], options: DataOptions) -> pb.Dataset:
    if len(found.examples) > MAX_REQUEST_ITEMS:
        cause = (
            f"there are {len(found.examples):,} examples, and the limit is {MAX_REQUEST_ITEMS:,}; "
            "if they are several readers' rows of the same words, name the text and not the "
            "reader in --passage-by or --sentence-by, and --position-column averages them"
        )
        raise ArduoError(Reason.TOO_LARGE, cause)
    level = found.level
    targeted = any(example.HasField("target") for example in found.examples)
    if not level and options.no_split and not targeted:
        level = "sentence"
    data = pb.Dataset(
        labels=labels,
        examples=found.examples,
        language=options.lang or "",
        level=choice("level", level, LEVELS) if level else LEVEL_UNSPECIFIED,
        higher_is_easier=options.higher_is_easier,
        additive=found.additive,
        passages=found.passages.texts,
        language_model=language_model_choice(options),
        one_sentence_each=found.one_sentence_each,
    )
    if data.ByteSize() > MAX_REQUEST_BYTES - PIECE_BYTES:
        cause = f"the examples pass the limit of {MAX_REQUEST_BYTES >> 20} MiB"
        raise ArduoError(Reason.TOO_LARGE, cause)
    return data


def _without_missing_targets(services: Services, found: Examples) -> Examples:
    """The service says which are missing. It is asked only about those that are not plain to see."""
    doubtful = []
    for row, example in enumerate(found.examples):
        if example.HasField("target") and not example.target.HasField("span"):
            target = example.target.text.strip()
            if not target or target not in example.text:
                doubtful.append(Item(str(row), example.text, target=example.target))
    missing = set()
    for items in requests_of(doubtful):
        for item, word in zip(items, located(services, items), strict=True):
            if word.error.reason == Reason.TARGET_NOT_FOUND.name:
                missing.add(int(item.id))
    if not missing:
        return found
    ids = ", ".join(quoted(found.examples[row].id) for row in sorted(missing))
    return replace(
        found,
        examples=[example for row, example in enumerate(found.examples) if row not in missing],
        notes=[
            *found.notes,
            f"left out {len(missing):,} row(s) whose target is not in the text: {ids}",
        ],
    )


def method_message(options: MethodOptions) -> pb.Method:
    tuning = _tuning_message(options)
    return pb.Method(
        feature_sets=[feature_set(names) for names in options.features],
        regressors=[re.sub("[ _]", "-", name.lower()) for name in _parted(options.regressor)],
        encoders=options.encoder,
        precision=precision(options.precision),
        base=options.base or "",
        fine_tune=options.finetune,
        tuning=tuning if tuning.ListFields() else None,
        seed=count("seed", options.seed),
    )


def _tuning_message(options: TuningOptions) -> embedding_pb2.TuningOptions:
    """Without the seed, which has its own place in a request."""
    message = embedding_pb2.TuningOptions()
    for name in (own.name for own in fields(TuningOptions) if own.name != "seed"):
        value = getattr(options, name)
        if value is None:
            continue
        if not 0 < value < 2**32:
            raise ArduoError(Reason.BAD_REQUEST, f"{name} cannot be {value}")
        setattr(message, name, value)
    return message


def feature_set(names: Iterable[str]) -> pb.FeatureSet:
    return pb.FeatureSet(blocks=_parted(names))


def _parted(names: Iterable[str]) -> list[str]:
    return [part.strip() for name in names for part in re.split("[,+]", name) if part.strip()]


def train(
    services: Services,
    data: pb.Dataset,
    how: MethodOptions,
    named: NameOptions,
    report: Report,
    *,
    skip_trials: bool = False,
) -> dict[str, Any]:
    """The predictor's manifest, with the service's "notes"."""
    method = method_message(how)
    blocks = [block for each in method.feature_sets for block in each.blocks]
    del method.feature_sets[:]  # several sets are a grid to `evaluate`, and here just one
    method.feature_sets.add(blocks=blocks)
    request = pb.TrainRequest(
        name=named.name, replace=named.replace, data=data, method=method, skip_trials=skip_trials
    )
    for response in services.regression.train(request, Call()):
        if response.HasField("progress"):
            report(response.progress)
    return _manifest(response.predictor) | {"notes": response.notes[:]}


def finetune(
    services: Services,
    data: pb.Dataset,
    how: FinetuneOptions,
    named: NameOptions,
    report: Callable[[TuningProgress], object],
) -> dict[str, Any]:
    """The predictor's manifest."""
    request = pb.FineTuneRequest(
        name=named.name,
        replace=named.replace,
        options=_tuning_message(how),
        labels=data.labels,
        higher_is_easier=data.higher_is_easier,
        cefr_labels=data.cefr_labels,
        examples=data.examples,
        language=data.language,
    )
    request.options.encoder = how.encoder
    request.options.seed = count("seed", how.seed)
    for response in services.regression.fine_tune(request, Call()):
        if response.HasField("progress"):
            report(response.progress)
    return _manifest(response.predictor)


def _manifest(model: Model) -> dict[str, Any]:
    return {
        "name": model.ref.name,
        "fingerprint": model.ref.fingerprint,
        **json.loads(model.manifest),
    }
