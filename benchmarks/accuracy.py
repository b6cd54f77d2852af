"""How close exported encoders are to transformers, on text that calibration has not seen."""

import argparse
from collections.abc import Sequence

import numpy as np
import torch
import transformers

from arduo_services.embedding.encoder import Window
from arduo_services.embedding.registry import Registry
from arduo_services.runtime.store import Store
from benchmarks.common import BERT, print_table
from benchmarks.corpus import sentences

ENCODERS = (BERT, "FacebookAI/xlm-roberta-base", "albert/albert-base-v2")


def token_vectors_of(
    name: str,
    precision: str,
    texts: Sequence[str],
    every_layer: bool = False,
    alone: bool = False,
) -> list[np.ndarray]:
    """For each text, [tokens, width] of the last layer, or [tokens, layers, width]."""
    _, encoder = Registry(Store(), "cpu").load(name, precision)
    layers = range(encoder.depth + 1) if every_layer else [encoder.depth]
    windows = []
    for text in texts:
        places = np.arange(len(ids := encoder.vocabulary.tokenizer.encode(text).ids))
        windows.append(Window(ids, layers, places, places + 1))
    found = [encoder.sums([window])[0] for window in windows] if alone else encoder.sums(windows)
    return found if every_layer else [vectors[:, 0] for vectors in found]


def cosine(found: Sequence[np.ndarray], exact: Sequence[np.ndarray]) -> float:
    left, right = np.concatenate(found), np.concatenate(exact)
    sizes = np.linalg.norm(left, axis=-1) * np.linalg.norm(right, axis=-1)
    return float(((left * right).sum(axis=-1) / sizes).mean())


def largest_difference(found: Sequence[np.ndarray], exact: Sequence[np.ndarray]) -> float:
    return float(np.abs(np.concatenate(found) - np.concatenate(exact)).max())


@torch.inference_mode()
def by_transformers(name: str, texts: Sequence[str]) -> list[np.ndarray]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32).eval()
    outputs = (
        model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True) for text in texts
    )
    return [torch.stack(output.hidden_states, 2)[0].numpy() for output in outputs]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("encoders", nargs="*", default=ENCODERS)
    texts, rows = sentences(100), []
    for name in options.parse_args().encoders:
        exact = by_transformers(name, texts)
        last = [vectors[:, -1] for vectors in exact]
        int8 = token_vectors_of(name, "int8", texts)
        rows.append(
            [
                name,
                f"{largest_difference(token_vectors_of(name, 'fp32', texts, every_layer=True), exact):.1e}",
                f"{cosine(int8, last):.4f}",
                f"{largest_difference(token_vectors_of(name, 'int8', texts, alone=True), int8):.1e}",
                f"{cosine(token_vectors_of(name, 'fp16', texts[:20]), last[:20]):.6f}",
            ]
        )
    header = [
        "fp32: largest difference, any layer",
        "int8: cosine",
        "int8: alone and in a batch",
        "fp16: cosine",
    ]
    print_table(["", *header], rows)


if __name__ == "__main__":
    main()
