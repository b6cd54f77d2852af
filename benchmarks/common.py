"""What the benchmarks share: their timing, and the reference pass."""

import gc
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import transformers
from onnx import TensorProto

from arduo_api.limits import batched
from arduo_services.inference.batching import cores
from arduo_services.training.graph import CONTRIB, Graph, affine, values
from arduo_services.training.hub import load_pretrained
from arduo_services.training.source import Source
from arduo_services.training.transformer import Transformer
from benchmarks.corpus import sentences

BUILD = Path("build", "benchmarks")
BERT = "google-bert/bert-base-uncased"
CORES = cores()

Job = Callable[[Sequence[str]], object]


def rates(jobs: Mapping[str, tuple[Job, int]], rounds: int = 3) -> dict[str, float]:
    """Each job's median sentences a second, given how many it takes in a round.

    Jobs take turns, and every round has new text, so no cache of whole texts could help.
    """
    most = max(count for _, count in jobs.values())
    texts = sentences(40 + rounds * most)
    for job, _ in jobs.values():
        job(texts[-40:])
    gc.collect()
    gc.freeze()  # or a job in this process would pay for scanning the peers' objects
    found: dict[str, list[float]] = {name: [] for name in jobs}
    for number in range(rounds):
        for name, (job, count) in jobs.items():
            started = time.perf_counter()
            job(texts[number * most :][:count])
            found[name].append(count / (time.perf_counter() - started))
    return {name: float(np.median(values)) for name, values in found.items()}


def latency(job: Job, count: int = 60) -> float:
    """Median milliseconds for one sentence."""
    times = []
    for text in sentences(count):
        started = time.perf_counter()
        job([text])
        times.append(time.perf_counter() - started)
    return 1000 * float(np.median(times))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print()


def padded_batches(tokenizer, texts: Sequence[str], tokens: int = 768, size: int | None = None):
    """Sorted by length: each batch's places in `texts`, its ids and its mask."""
    ids = tokenizer(list(texts))["input_ids"]
    order = sorted(range(len(ids)), key=lambda row: len(ids[row]))
    for rows in batched(order, size or tokens, lambda row: 1 if size else len(ids[row])):
        batch = tokenizer.pad({"input_ids": [ids[row] for row in rows]}, return_tensors="np")
        yield rows, batch["input_ids"], batch["attention_mask"]


def fused_bert() -> Path:
    """BERT base in the fused operators that onnxruntime's transformer optimiser aims for."""
    if (path := BUILD / "bert-fused.onnx").exists():
        return path
    model = load_pretrained(Source(BERT)).model
    graph = Graph()
    fused = partial(graph.op, domain=CONTRIB)
    ids, mask = (graph.input(name, np.int64, "batch", "length") for name in ("ids", "mask"))
    lengths = graph.op("Cast", graph.op("ReduceSum", mask, [1], keepdims=0), to=TensorProto.INT32)
    parts = model.embeddings
    table = values(parts.position_embeddings.weight + parts.token_type_embeddings.weight[0])
    positions = graph.op("Slice", table, [0], graph.op("Shape", ids, start=1))
    words = graph.op("Gather", values(parts.word_embeddings.weight), ids)

    def add_and_norm(value: str, skip: str, norm, *bias: np.ndarray) -> str:
        scaling = values(norm.weight), values(norm.bias)
        return fused("SkipLayerNormalization", value, skip, *scaling, *bias, epsilon=norm.eps)

    hidden = add_and_norm(words, positions, parts.LayerNorm)
    for layer in Transformer(model).layers:
        weights, biases = zip(*map(affine, (layer.query, layer.key, layer.value)), strict=True)
        mixed = fused(
            "Attention", hidden, np.hstack(weights), np.hstack(biases), lengths, num_heads=12
        )
        attended, widen, narrow = map(affine, (layer.attended, layer.widen, layer.narrow))
        hidden = add_and_norm(
            graph.op("MatMul", mixed, attended[0]), hidden, layer.attended_norm, attended[1]
        )
        wide = fused("BiasGelu", graph.op("MatMul", hidden, widen[0]), widen[1])
        hidden = add_and_norm(
            graph.op("MatMul", wide, narrow[0]), hidden, layer.final_norm, narrow[1]
        )
    BUILD.mkdir(parents=True, exist_ok=True)
    path.write_bytes(graph.serialise({"hidden": hidden}))
    return path


def onnx_encoder(path: Path) -> Callable[[Sequence[str]], list[np.ndarray]]:
    """Each text's token vectors, on all cores, in sorted batches of 768 tokens."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = CORES
    options.add_session_config_entry("session.force_spinning_stop", "1")  # spare the next job
    session = onnxruntime.InferenceSession(path, options)
    tokenizer = transformers.AutoTokenizer.from_pretrained(BERT)
    return token_vectors(
        tokenizer, lambda ids, mask: session.run(None, {"ids": ids, "mask": mask})[0]
    )


def torch_encoder(tokenizer, dtype: torch.dtype):
    model = transformers.AutoModel.from_pretrained(BERT, dtype=dtype).eval()

    @torch.inference_mode()
    def run(ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        inputs = map(torch.from_numpy, (ids, mask))
        return model(*inputs).last_hidden_state.float().numpy()

    return token_vectors(tokenizer, run, 32)


def token_vectors(
    tokenizer, run, size: int | None = None
) -> Callable[[Sequence[str]], list[np.ndarray]]:
    def encode(texts: Sequence[str]) -> list[np.ndarray]:
        found = {}
        for rows, ids, mask in padded_batches(tokenizer, texts, size=size):
            for row, hidden, length in zip(rows, run(ids, mask), mask.sum(axis=1), strict=True):
                found[row] = hidden[:length]
        return [found[row] for row in range(len(texts))]

    return encode
