"""Checks and times the CUDA path on full-size encoders with random weights. It downloads nothing.

With --device cpu it rehearses the same steps, briefly, where there is no GPU.
"""

import argparse
import os
import random
import tempfile
import time
from functools import partial
from pathlib import Path

import torch
import transformers
import wordfreq

import arduo
from benchmarks.accuracy import by_transformers, cosine, largest_difference, token_vectors_of
from benchmarks.common import print_table, torch_encoder
from benchmarks.random_encoders import ARCHITECTURES, random_encoder

_BASE = {
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "intermediate_size": 3072,
}


def made_up(count: int) -> list[str]:
    chance, words = random.Random(0), wordfreq.top_n_list("en", 5000)
    return [" ".join(chance.choices(words, k=chance.randint(6, 40))) for _ in range(count)]


def rate(job, texts: list[str]) -> str:
    job(texts[: len(texts) // 10])
    started = time.perf_counter()
    job(texts)
    return f"{len(texts) / (time.perf_counter() - started):,.0f}"


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    device = options.parse_args().device
    texts = made_up(5000 if device == "cuda" else 20)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ARDUO_HOME"] = scratch
        client = arduo.Client(device=device)
        client.embed("This fails at once without the device.")
        for architecture in ARCHITECTURES:
            name = str(
                random_encoder(architecture, Path(scratch, architecture), texts, 30_000, **_BASE)
            )
            exact = by_transformers(name, sample := texts[:10])
            fp32 = token_vectors_of(name, "fp32", sample, every_layer=True, device=device)
            fp16 = token_vectors_of(name, "fp16", sample, every_layer=True, device=device)
            error, likeness = largest_difference(fp32, exact), cosine(fp16, exact)
            assert error <= 1e-4 and likeness >= 0.999, (architecture, error, likeness)
            jobs = [partial(client.embed, encoder=name, precision=p) for p in ("fp32", "fp16")]
            speeds = [rate(job, texts) for job in jobs]
            if device == "cpu" or torch.cuda.is_available():
                tokenizer = transformers.AutoTokenizer.from_pretrained(name)
                speeds.append(
                    rate(torch_encoder(tokenizer, torch.float16, name, device, 256), texts)
                )
            rows.append([architecture, f"{error:.1e}", f"{likeness:.5f}", *speeds])
    speed = [f"{name}, sentences a second" for name in ("fp32", "fp16", "transformers fp16")]
    print_table([device, "fp32: largest difference", "fp16: cosine", *speed], rows)


if __name__ == "__main__":
    main()
