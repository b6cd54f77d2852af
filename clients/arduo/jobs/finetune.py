"""Fine-tuning on labelled items."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from arduo.readers.items import Inputs
from arduo.readers.labels import label_values
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.embedding_pb2 import TuningOptions, TuningProgress


@dataclass(frozen=True)
class FineTuneOptions:
    """The command line's options of the same names. The service has the defaults."""

    name: str
    encoder: str
    replace: bool = False
    higher_is_easier: Sequence[str] = ()
    lang: str | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    dev_share: float | None = None
    patience: int | None = None
    seed: int = 0

    def tuning(self) -> TuningOptions:
        names = ("epochs", "learning_rate", "batch_size", "dev_share", "patience")
        given = {name: value for name in names if (value := getattr(self, name)) is not None}
        for name, value in {**given, "seed": self.seed + 1}.items():
            if not 0 < value < 2**32:
                raise ArduoError(Reason.BAD_REQUEST, f"{name} cannot be {getattr(self, name)}")
        return TuningOptions(encoder=self.encoder, seed=self.seed, **given)


def finetune(
    services: Services,
    inputs: Inputs,
    options: FineTuneOptions,
    report: Callable[[TuningProgress], object],
) -> dict[str, Any]:
    """The labels are the inputs' kept columns. Returns the predictor's manifest."""
    examples = [
        pb.Example(id=item.id, text=item.text, target=item.target, values=values)
        for item, values in zip(inputs.items, label_values(inputs), strict=True)
    ]
    request = pb.FineTuneRequest(
        name=options.name,
        replace=options.replace,
        options=options.tuning(),
        labels=inputs.keep,
        higher_is_easier=options.higher_is_easier,
        examples=examples,
        language=options.lang or "",
    )
    for response in services.regression.fine_tune(request, Call()):
        if response.HasField("progress"):
            report(response.progress)
    ref = response.predictor.ref
    manifest: dict[str, Any] = json.loads(response.predictor.manifest)
    return {"name": ref.name, "fingerprint": ref.fingerprint, **manifest}
