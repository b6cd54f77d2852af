"""Corpora as the regression service reads them, so that training sees what scoring will."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from arduo.jobs.train import dataset_message
from arduo.options import DataOptions
from arduo.readers.examples import Examples
from arduo.wiring import Services, Setup
from arduo_api.call import Call
from arduo_api.v1.embedding_pb2 import EmbeddingServiceInfoRequest
from arduo_services.regression.features.graph_inputs import GraphInputs
from arduo_services.regression.features.source import FeatureSource, Vector
from arduo_services.regression.features.upstream import EncoderRef, Upstream
from arduo_services.regression.fitting.measures import measures
from arduo_services.regression.inputs.batch import Batch
from arduo_services.regression.inputs.dataset import Dataset, read_dataset
from arduo_services.regression.progress import finished
from arduo_services.regression.scoring.predictor import Cause, Label, predictor_settings

_SERVICES = Services(Setup())


def dataset(found: Examples, labels: Sequence[str]) -> Dataset:
    given = dataset_message(found, labels, DataOptions(no_split=True))
    return finished(read_dataset(given, _SERVICES.upstream(), Call()))


def upstream() -> Upstream:
    return _SERVICES.upstream()


def source_of(batch: Batch) -> FeatureSource:
    return FeatureSource(_SERVICES.upstream(), batch, Call())


def vector(of: str, layer: int = 0) -> Vector:
    """From the bundled encoder."""
    ref = _SERVICES.embedding.info(EmbeddingServiceInfoRequest(), Call()).encoders[0].ref
    return Vector(of, EncoderRef(ref.name, ref.fingerprint, "int8"), layer)


def settings(
    data: Dataset, labels: Sequence[Label], inputs: GraphInputs, causes: Sequence[Cause]
) -> dict[str, Any]:
    return predictor_settings(
        data.level, "en", data.parser.fingerprint, labels, inputs, data.token_range, causes
    )


def figures(gold: np.ndarray, predicted: np.ndarray, *names: str) -> dict[str, float]:
    found = measures(np.asarray(gold, float), np.asarray(predicted, float), np.arange(len(gold)), 0)
    return {"rows": len(gold)} | {name: round(found[name].value, 4) for name in names}


def coverage(gold: np.ndarray, predicted: np.ndarray, margin: Sequence[float]) -> np.ndarray:
    floor, constant, slope = margin
    return abs(gold - predicted) <= np.maximum(floor, constant + slope * predicted)
