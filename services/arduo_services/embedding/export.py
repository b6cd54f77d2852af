"""Turns a pretrained encoder into the folder that `Encoder` runs, and checks it against transformers."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch

from arduo_api.errors import ArduoError, Reason
from arduo_api.limits import batched
from arduo_services.embedding.encoder import Encoder, Vectors, Window
from arduo_services.inference.batching import TOKEN_BUDGET, layout
from arduo_services.inference.session import Session, saturates
from arduo_services.inference.vocabulary import TOKENIZER_FILE, VECTORS_FILE, Vocabulary
from arduo_services.runtime.models import StoredModel, write_model
from arduo_services.training.graph import Graph
from arduo_services.training.hub import Pretrained, write_vocabulary
from arduo_services.training.int8 import Feed, quantised
from arduo_services.training.transformer import Layer, Transformer

_SAMPLE = Path(__file__).with_name("calibration.txt")
_STORED_AS = {"fp32": np.float32, "fp16": np.float16, "int8": np.int8}
_LARGEST_ERROR = 1e-3
"""For nine tokens in ten. A wrong graph moves them all; a tuned ALBERT magnifies rounding in a few."""
_LEAST_COSINE = {"fp32": 0.99999, "fp16": 0.999, "int8": 0.99}
_WANTED_COSINE = 0.9955
"""For int8, on the sample's held-out part. Layers stay in fp32 until it is reached."""

_Tokens = Sequence[list[int]]


def export_encoder(
    pretrained: Pretrained,
    precision: str,
    scratch: Path,
    about: Mapping[str, Any],
    weight_bits: int | None = None,
) -> StoredModel:
    """By default, int8 weights have 7 bits on a processor whose fast kernel needs that, and else 8."""
    weight_bits = weight_bits or (7 if saturates() else 8)
    transformer = Transformer(pretrained.model)
    vocabulary = write_vocabulary(pretrained, scratch, _STORED_AS[precision])
    sample = [
        [*ids[:-1][: transformer.window - 1], ids[-1]]
        for line in _SAMPLE.read_text("utf-8").splitlines()
        if (ids := vocabulary.tokenizer.encode(line).ids)
    ]
    held_out, calibration = sample[::4], [ids for n, ids in enumerate(sample) if n % 4]
    expected = _reference(pretrained, held_out)

    real = np.float16 if precision == "fp16" else np.float32
    graph = Graph(real)
    vectors = graph.input("vectors", real, "tokens", vocabulary.width)
    first = graph.serialise({"output": transformer.embed(graph, vectors)})
    exact = {}
    for layer in dict.fromkeys(transformer.layers):
        graph = Graph(real)
        exact[layer] = graph.serialise(_build(transformer, layer, graph))
    graphs = [exact[layer] for layer in transformer.layers]
    if precision == "int8":
        fitting, testing = (_feeds(first, vocabulary, part) for part in (calibration, held_out))
        graphs = _in_int8(transformer, graphs, fitting, testing, expected[:, -1], weight_bits)

    names = {
        content: f"layer{n}.onnx" for n, content in reversed(list(enumerate([first, *graphs])))
    }
    settings = {"width": transformer.width, "window": transformer.window, "precision": precision}
    settings["layers"] = [names[content] for content in (first, *graphs)]
    if precision == "int8":
        settings["fp32_layers"] = [
            n for n, content in enumerate(graphs, 1) if content in exact.values()
        ]
    if precision == "int8" and weight_bits < 8:
        settings["weight_bits"] = weight_bits
    files: dict[str, bytes | Path] = {name: content for content, name in names.items()}
    files |= {name: scratch / name for name in (TOKENIZER_FILE, VECTORS_FILE)}
    stored = write_model(scratch / "export", "encoder", settings, files, about)
    _check(Encoder(stored), held_out, expected)
    return stored


def _build(transformer: Transformer, layer: Layer, graph: Graph) -> dict[str, str]:
    hidden = graph.input("hidden", graph.real, "tokens", transformer.width)
    return {"output": transformer.apply(graph, layer, hidden)}


def _reference(pretrained: Pretrained, sentences: _Tokens) -> Vectors:
    """[tokens, layers, width], by transformers."""
    with torch.no_grad():
        outputs = [
            pretrained.model(torch.tensor([ids]), output_hidden_states=True) for ids in sentences
        ]
    return np.concatenate([torch.stack(found.hidden_states, 2)[0].numpy() for found in outputs])


def _feeds(first: bytes, vocabulary: Vocabulary, sentences: _Tokens) -> list[Feed]:
    """The first layer's inputs."""
    session = Session(first)
    feeds: list[Feed] = []
    for batch in batched(sentences, TOKEN_BUDGET, len):
        placed = layout(list(map(len, batch)))
        vectors = vocabulary.vectors(np.array(list(chain(*batch))))
        (hidden,) = session.run(vectors=vectors, positions=placed["positions"])
        feeds.append({"hidden": hidden, "groups": placed["groups"]})
    return feeds


def _through(sessions: Sequence[Session], feeds: Sequence[Feed]) -> list[Feed]:
    for session in sessions:
        feeds = [{**feed, "hidden": session.run(**feed)[0]} for feed in feeds]
    return list(feeds)


def _in_int8(
    transformer: Transformer,
    exact: Sequence[bytes],
    calibration: list[Feed],
    held_out: list[Feed],
    expected: Vectors,
    weight_bits: int,
) -> list[bytes]:
    """Each layer in int8, but for those that cost too much accuracy."""
    exact_sessions = list(map(Session, exact))
    rounded = []
    for layer, session in zip(transformer.layers, exact_sessions, strict=True):
        rounded.append(quantised(partial(_build, transformer, layer), calibration, weight_bits))
        calibration = _through([session], calibration)
    rounded_sessions = list(map(Session, rounded))

    def cosine(kept: set[int]) -> float:
        pairs = enumerate(zip(exact_sessions, rounded_sessions, strict=True))
        feeds = _through([pair[number not in kept] for number, pair in pairs], held_out)
        return _cosine(np.concatenate([feed["hidden"] for feed in feeds]), expected)

    kept: set[int] = set()
    if cosine(kept) < _WANTED_COSINE:
        for number in sorted(range(len(exact)), key=lambda number: -cosine({number})):
            kept.add(number)
            if cosine(kept) >= _WANTED_COSINE:
                break
    return [(exact if number in kept else rounded)[number] for number in range(len(exact))]


def _cosine(found: Vectors, expected: Vectors) -> float:
    sizes = np.linalg.norm(found, axis=-1) * np.linalg.norm(expected, axis=-1)
    return float(((found * expected).sum(axis=-1) / sizes).mean())


def _check(encoder: Encoder, sentences: _Tokens, expected: Vectors) -> None:
    layers = range(encoder.depth + 1)
    windows = [Window(ids, layers, range(len(ids)), range(1, len(ids) + 1)) for ids in sentences]
    found = np.concatenate(encoder.sums(windows))
    cosine = _cosine(found[:, -1], expected[:, -1])
    error = np.quantile(np.abs(found - expected).max(axis=(1, 2)), 0.9)
    if not cosine >= _LEAST_COSINE[encoder.precision] or (
        encoder.precision == "fp32" and error > _LARGEST_ERROR
    ):
        raise ArduoError(
            Reason.BAD_MODEL,
            f"the {encoder.precision} export differs from transformers: "
            f"mean cosine {cosine:.5f}, a tenth of the tokens off by {error:.2g} or more",
        )
