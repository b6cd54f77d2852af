"""BERT base beside its peers, each with its mean token cosine to fp32. Needs the `bench` extra."""

from collections.abc import Sequence

import ctranslate2
import numpy as np
import torch
import transformers
from onnx import TensorProto
from onnxruntime.quantization import quantize_dynamic

import arduo
from benchmarks.accuracy import cosine, token_vectors_of
from benchmarks.common import (
    BERT,
    BUILD,
    CORES,
    fused_bert,
    latency,
    onnx_encoder,
    print_table,
    rates,
    sentences,
    token_vectors,
    torch_encoder,
)
from benchmarks.processes import served
from benchmarks.score import REFERENCE


def ctranslate2_encoder(tokenizer):
    if not (folder := BUILD / "bert-ctranslate2").exists():
        ctranslate2.converters.TransformersConverter(BERT).convert(str(folder), quantization="int8")
    encoder = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=CORES)

    def run(ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        rows = [row[:length].tolist() for row, length in zip(ids, mask.sum(axis=1), strict=True)]
        return np.array(encoder.forward_batch(rows).last_hidden_state)

    return token_vectors(tokenizer, run)


def stock_int8():
    if not (path := BUILD / "bert-stock-int8.onnx").exists():
        quantize_dynamic(fused_bert(), path, extra_options={"DefaultTensorType": TensorProto.FLOAT})
    return onnx_encoder(path)


def main() -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(BERT)
    peers = {
        REFERENCE: (onnx_encoder(fused_bert()), 300),
        "transformers fp32": (torch_encoder(tokenizer, torch.float32), 150),
        "transformers bf16": (torch_encoder(tokenizer, torch.bfloat16), 400),
        "CTranslate2 int8": (ctranslate2_encoder(tokenizer), 600),
        "onnxruntime's stock int8": (stock_int8(), 600),
    }
    sample = sentences(100)
    exact = peers["transformers fp32"][0](sample)
    cosines = {name: cosine(encode(sample), exact) for name, (encode, _) in peers.items()}

    def through(client: arduo.Client, precision: str):
        def embed(texts: Sequence[str]) -> object:
            return client.embed(texts, encoder=BERT, precision=precision)

        return embed

    embedded = arduo.Client()
    for precision in ("fp32", "int8"):
        cosines[f"Arduo {precision}"] = cosine(token_vectors_of(BERT, precision, sample), exact)
    with served("embedding", "--encoder", BERT) as address:
        jobs = peers | {
            "Arduo fp32": (through(embedded, "fp32"), 300),
            "Arduo int8": (through(embedded, "int8"), 1000),
            "Arduo int8, over gRPC": (through(arduo.connect(address), "int8"), 1000),
        }
        found = rates(jobs)
        rows = [
            [
                name,
                f"{rate:.0f}",
                f"{rate / found[REFERENCE]:.2f}",
                f"{cosines[name.partition(', over')[0]]:.4f}",
                f"{latency(jobs[name][0], 30):.1f}",
            ]
            for name, rate in found.items()
        ]
    print_table(
        [
            f"{CORES} cores",
            "sentences a second",
            "times the reference",
            "cosine",
            "one sentence, ms",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
