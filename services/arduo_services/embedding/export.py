"""A transformers encoder as the files and settings that `Encoder` runs."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from arduo_api.limits import filled
from arduo_services.inference.batching import TOKEN_BUDGET, layout
from arduo_services.inference.session import Session
from arduo_services.inference.vocabulary import Vocabulary
from arduo_services.training.graph import Graph
from arduo_services.training.int8 import quantised
from arduo_services.training.transformer import Layer, Transformer


def export_layers(
    encoder: Any, vocabulary: Vocabulary, calibration: Sequence[str]
) -> tuple[dict[str, Any], dict[str, bytes]]:
    transformer = Transformer(encoder)

    def build(layer: Layer, graph: Graph) -> dict[str, str]:
        hidden = graph.input("hidden", np.float32, "tokens", transformer.width)
        return {"output": transformer.apply(graph, layer, hidden)}

    graph = Graph()
    vectors = graph.input("vectors", np.float32, "tokens", vocabulary.width)
    files = {"layer0.onnx": graph.serialise({"output": transformer.embed(graph, vectors)})}
    session = Session(files["layer0.onnx"])
    feeds = []
    texts = [vocabulary.tokenizer.encode(text).ids[: transformer.window] for text in calibration]
    for batch in filled(texts, TOKEN_BUDGET, len):
        placed = layout(list(map(len, batch)))
        (hidden,) = session.run(
            vectors=vocabulary.vectors(np.array(list(chain(*batch)))), positions=placed["positions"]
        )
        feeds.append({"hidden": hidden, "groups": placed["groups"]})
    for number, layer in enumerate(transformer.layers, 1):
        files[f"layer{number}.onnx"] = data = quantised(partial(build, layer), feeds)
        session = Session(data)
        feeds = [{**feed, "hidden": session.run(**feed)[0]} for feed in feeds]
    settings = {
        "width": transformer.width,
        "window": transformer.window,
        "precision": "int8",
        "layers": list(files),
    }
    return settings, files
