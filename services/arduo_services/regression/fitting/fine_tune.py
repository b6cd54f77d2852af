"""`FineTune`: Embedding trains the encoder, and its head is stored as an ordinary predictor."""

from collections.abc import Iterator

import numpy as np

from arduo_api.call import Call
from arduo_api.v1 import regression_pb2 as pb
from arduo_api.v1.common_pb2 import LEVEL_SENTENCE, LEVEL_WORD
from arduo_api.v1.embedding_pb2 import TuneEncoderRequest
from arduo_services.regression.features.graph_inputs import GraphInputs
from arduo_services.regression.features.source import Vector
from arduo_services.regression.features.upstream import EncoderRef, Upstream
from arduo_services.regression.fitting.cefr_labels import check_cefr_labels
from arduo_services.regression.fitting.fitter import head_of
from arduo_services.regression.fitting.train import (
    check_label_names,
    measured_label,
    predictor_graph,
    store_predictor,
)
from arduo_services.regression.inputs.dataset import read_dataset
from arduo_services.regression.progress import finished
from arduo_services.runtime.store import Store


def fine_tune(
    request: pb.FineTuneRequest, store: Store, upstream: Upstream, call: Call
) -> Iterator[pb.FineTuneResponse]:
    store.check_free(request.name, "predictor", request.replace)
    check_label_names(request.labels, request.cefr_labels)
    targeted = any(example.HasField("target") for example in request.examples)
    given = pb.Dataset(
        labels=request.labels,
        examples=request.examples,
        language=request.language,
        offset_unit=request.offset_unit,
        higher_is_easier=request.higher_is_easier,
        cefr_labels=request.cefr_labels,
        level=LEVEL_WORD if targeted else LEVEL_SENTENCE,
    )
    check_cefr_labels(given)
    for example in given.examples:
        example.ClearField("context")  # an encoder reads the sentence alone
    data = finished(read_dataset(given, upstream, call, strict=True))
    tuning = TuneEncoderRequest(
        name=request.name, replace=request.replace, options=request.options, examples=data.as_read
    )
    for response in upstream.embedding.tune_encoder(tuning, call):
        if response.HasField("progress"):
            yield pb.FineTuneResponse(progress=response.progress)
    tuned, head = response.result, head_of(response.result)

    encoder = EncoderRef(tuned.encoder.name, tuned.encoder.fingerprint, "fp32")
    vector, dev = Vector("target" if targeted else "cls", encoder), np.array(tuned.dev_rows, int)
    vectors = data.source.part(dev.tolist()).vectors(data.level, vector).values
    labels = [
        measured_label(data, n, dev, own.predict(vectors), request.cefr_labels)
        for n, own in enumerate(head)
    ]
    about = {
        "description": f"{request.options.encoder}, fine-tuned on {len(data.examples):,} examples",
        "metrics": {
            "method": f"on the {tuned.dev_examples:,} held-out examples that also chose the epoch",
            **{n: {"rmse": rmse} for n, rmse in zip(data.labels, tuned.dev_rmse, strict=True)},
        },
    }
    inputs, graph = predictor_graph(GraphInputs([], [vector]), head)
    stored = store_predictor(store, request, data, labels, inputs, graph, about)
    yield pb.FineTuneResponse(predictor=stored.message())
