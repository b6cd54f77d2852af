"""Training and fine-tuning on labelled examples."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from arduo.jobs.settings import LEVELS, choice, count, precision
from arduo.readers.examples import Examples
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import MAX_REQUEST_BYTES, PIECE_BYTES
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_UNSPECIFIED, Model
from arduo_api.v1.embedding_pb2 import TuningOptions, TuningProgress

Report = Callable[[pb.Progress], object]


@dataclass(frozen=True)
class DataOptions:
    """The command line's options of the same names, as in the classes below."""

    lang: str | None = None
    no_split: bool = False
    higher_is_easier: Sequence[str] = ()

    def dataset(self, labels: Sequence[str], found: Examples) -> pb.Dataset:
        targeted = any(example.HasField("target") for example in found.examples)
        level = found.level or ("sentence" if self.no_split and not targeted else None)
        data = pb.Dataset(
            labels=labels,
            examples=found.examples,
            language=self.lang or "",
            level=choice("level", level, LEVELS) if level else LEVEL_UNSPECIFIED,
            higher_is_easier=self.higher_is_easier,
            additive=found.additive,
        )
        if data.ByteSize() > MAX_REQUEST_BYTES - PIECE_BYTES:
            cause = f"the examples pass the limit of {MAX_REQUEST_BYTES >> 20} MiB"
            raise ArduoError(Reason.TOO_LARGE, cause)
        return data


@dataclass(frozen=True)
class MethodOptions:
    """The service has the defaults."""

    features: Sequence[Sequence[str]] = ()
    regressor: Sequence[str] = ()
    encoder: Sequence[str] = ()
    precision: str | None = None
    base: str | None = None
    finetune: bool = False
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    dev_share: float | None = None
    patience: int | None = None
    seed: int = 0

    def tuning(self) -> TuningOptions:
        names = ("epochs", "learning_rate", "batch_size", "dev_share", "patience")
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        for name, value in given.items():
            if not 0 < value < 2**32:
                raise ArduoError(Reason.BAD_REQUEST, f"{name} cannot be {value}")
        return TuningOptions(**given)

    def method(self) -> pb.Method:
        return pb.Method(
            feature_sets=[feature_set(names) for names in self.features],
            regressors=[re.sub("[ _]", "-", name.lower()) for name in _parted(self.regressor)],
            encoders=self.encoder,
            precision=precision(self.precision),
            base=self.base or "",
            fine_tune=self.finetune,
            tuning=self.tuning() if self.tuning().ListFields() else None,
            seed=count("seed", self.seed),
        )


@dataclass(frozen=True)
class NameOptions:
    name: str
    replace: bool = False


def feature_set(names: Iterable[str]) -> pb.FeatureSet:
    return pb.FeatureSet(blocks=_parted(names))


def _parted(names: Iterable[str]) -> list[str]:
    return [part.strip() for name in names for part in re.split("[,+]", name) if part.strip()]


def train(
    services: Services, data: pb.Dataset, how: MethodOptions, named: NameOptions, report: Report
) -> dict[str, Any]:
    """The predictor's manifest, with the service's "notes"."""
    method = how.method()
    blocks = [block for each in method.feature_sets for block in each.blocks]
    del method.feature_sets[:]  # several sets are a grid to `evaluate`, and here just one
    method.feature_sets.add(blocks=blocks)
    request = pb.TrainRequest(name=named.name, replace=named.replace, data=data, method=method)
    for response in services.regression.train(request, Call()):
        if response.HasField("progress"):
            report(response.progress)
    return _manifest(response.predictor) | {"notes": response.notes[:]}


def finetune(
    services: Services,
    data: pb.Dataset,
    how: MethodOptions,
    named: NameOptions,
    report: Callable[[TuningProgress], object],
) -> dict[str, Any]:
    """The predictor's manifest."""
    request = pb.FineTuneRequest(
        name=named.name,
        replace=named.replace,
        options=how.tuning(),
        labels=data.labels,
        higher_is_easier=data.higher_is_easier,
        examples=data.examples,
        language=data.language,
    )
    (request.options.encoder,), request.options.seed = how.encoder, count("seed", how.seed)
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
