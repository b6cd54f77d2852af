"""Checks and times encoders on each GPU provider that works here. It downloads nothing.

The encoders are BERT, XLM-R and ALBERT at base size, with random weights. A check that fails is
marked, and the exit status is then 1.
"""

import argparse
import os
import random
import re
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from importlib import metadata, resources
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
import transformers

import arduo
from arduo_services.embedding.devices import Device
from arduo_services.embedding.encoder import Encoder, Window
from arduo_services.embedding.registry import Registry
from arduo_services.inference import webgpu
from arduo_services.runtime.store import Store
from arduo_services.training.loop import has_bf16
from benchmarks.accuracy import cosine, largest_difference
from benchmarks.common import Job, print_table
from benchmarks.random_encoders import ARCHITECTURES, random_encoder
from benchmarks.software_adapter import software_adapter


class Scale(NamedTuple):
    width: int
    depth: int
    vocabularies: dict[str, int]
    seconds: float
    """For one timing."""
    learning_rate: float


FULL = Scale(768, 12, {"bert": 30_522, "xlm-roberta": 250_002, "albert": 30_000}, 4, 3e-5)
SMALL = Scale(64, 2, dict.fromkeys(ARCHITECTURES, 2_000), 0.5, 1e-3)

_LARGEST_DIFFERENCE = {"fp32": 1e-3, "fp16": 0.25}
_LEAST_COSINE = {"fp32": 0.99999, "fp16": 0.999}
_LARGEST_BATCH_EFFECT = {"fp32": 1e-4, "fp16": 0.25}
_LEAST_CORRELATION = 0.8
_MOST_TEXTS = 100_000
_PEER_BATCHES = (128, 512)

_SAMPLE = resources.files("arduo_services.embedding").joinpath("calibration.txt").read_text("utf-8")
_WORDS = sorted(set(re.findall("[a-z]+", _SAMPLE)))


class Checks:
    def __init__(self) -> None:
        self.failed = 0

    def cell(self, shown: str, passed: bool) -> str:
        if passed:
            return shown
        self.failed += 1
        return f"{shown} FAILED"


def made_up(count: int) -> list[str]:
    """Sentences of 6 to 40 words."""
    chance = random.Random(0)
    return [" ".join(chance.choices(_WORDS, k=chance.randint(6, 40))) for _ in range(count)]


def working_devices() -> list[str]:
    found = []
    for name in ("cuda", "webgpu"):
        try:
            found.append(Device(name).name)
        except arduo.ArduoError as error:
            print(error)
    return found


def make_encoder(architecture: str, scale: Scale, scratch: str) -> str:
    folder = random_encoder(
        architecture,
        Path(scratch, architecture),
        _WORDS,
        2_000,
        vocab_size=scale.vocabularies[architecture],
        hidden_size=scale.width,
        num_hidden_layers=scale.depth,
        num_attention_heads=max(2, scale.width // 64),
        intermediate_size=4 * scale.width,
    )
    return str(folder)


def load(name: str, precision: str, device: str) -> Encoder:
    return Registry(Store(), device).load(name, precision)[1]


def token_windows(encoder: Encoder, texts: Sequence[str]) -> list[Window]:
    """They ask for every token's vector in every layer."""
    windows = []
    for text in texts:
        ids = encoder.vocabulary.tokenizer.encode(text).ids[: encoder.window]
        places = np.arange(len(ids))
        windows.append(Window(ids, range(encoder.depth + 1), places, places + 1))
    return windows


def agreement(name: str, devices: Sequence[str], checks: Checks) -> list[list[str]]:
    texts = [*made_up(12), "a", " ".join(made_up(40))]  # the last fills a window
    on_cpu = load(name, "fp32", "cpu")
    windows = token_windows(on_cpu, texts)
    exact, rows = on_cpu.sums(windows), []
    for device in devices:
        for precision in ("fp32", "fp16"):
            encoder = load(name, precision, device)
            together = encoder.sums(windows)
            alone = [encoder.sums([window])[0] for window in windows]
            difference, likeness = largest_difference(together, exact), cosine(together, exact)
            effect = largest_difference(alone, together)
            rows.append(
                [
                    Path(name).name,
                    f"{device} {precision}",
                    np.dtype(encoder.real).name,
                    checks.cell(f"{difference:.1e}", difference <= _LARGEST_DIFFERENCE[precision]),
                    checks.cell(f"{likeness:.6f}", likeness >= _LEAST_COSINE[precision]),
                    checks.cell(f"{effect:.1e}", effect <= _LARGEST_BATCH_EFFECT[precision]),
                ]
            )
    return rows


def transformers_job(name: str, device: str, size: int) -> Job:
    """As sentence-transformers does it: fp16, batches sorted by length, and means taken on the GPU."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name, dtype=torch.float16).to(device).eval()

    @torch.inference_mode()
    def embed(texts: Sequence[str]) -> np.ndarray:
        order = np.argsort([len(text) for text in texts])
        means = []
        for first in range(0, len(texts), size):
            batch = [texts[row] for row in order[first : first + size]]
            arrays = tokenizer(batch, padding=True, return_tensors="np")
            ids, mask = (
                torch.from_numpy(arrays[key]).to(device) for key in ("input_ids", "attention_mask")
            )
            hidden = model(ids, mask).last_hidden_state
            means.append((hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
        return torch.cat(means).float().cpu().numpy()[order.argsort()]

    return embed


def rate(job: Job, texts: Sequence[str], seconds: float) -> float:
    """Sentences a second. Ever longer runs warm it up, until one lasts half of `seconds` or more."""
    job(texts[:8])
    count = 16
    while True:
        started = time.perf_counter()
        job(texts[:count])
        taken = time.perf_counter() - started
        if taken >= seconds / 2 or count == len(texts):
            return count / taken
        count = min(len(texts), 8 * count, int(count * seconds / taken))


def speeds(name: str, devices: Sequence[str], texts: list[str], seconds: float) -> list[list[str]]:
    peer_device = "cuda" if torch.cuda.is_available() else "cpu"
    peer = max(
        rate(transformers_job(name, peer_device, size), texts, seconds) for size in _PEER_BATCHES
    )
    torch.cuda.empty_cache()
    found = {f"transformers fp16 on {peer_device}": peer}
    for device in devices:
        for precision in ("fp32", "fp16"):
            job = partial(arduo.Client(device=device).embed, encoder=name, precision=precision)
            found[f"Arduo {precision} on {device}"] = rate(job, texts, seconds)
    return [
        [Path(name).name, job, f"{value:,.0f}", f"{value / peer:.2f}"]
        for job, value in found.items()
    ]


def rated(count: int, seed: int) -> pd.DataFrame:
    """The label is the share of a text's words that are "hard"."""
    chance, rows = random.Random(seed), []
    for _ in range(count):
        share, length = chance.random(), chance.randint(6, 12)
        words = [
            "hard" if chance.random() < share else chance.choice(_WORDS) for _ in range(length)
        ]
        rows.append((" ".join(words), words.count("hard") / length))
    return pd.DataFrame(rows, columns=["text", "share"])


def fine_tuning(name: str, device: str, scale: Scale, checks: Checks) -> list[str]:
    """Trains as `arduo finetune` does, and scores new texts with the result."""
    trained_in = set()

    def note(module: torch.nn.Module, _: object, output: object) -> None:
        if isinstance(module, torch.nn.Linear) and module.training and module.out_features > 1:
            trained_in.add(f"{str(output.dtype).removeprefix('torch.')} on {output.device.type}")

    client, model, fresh = arduo.Client(device=device), f"tuned-on-{device}", rated(40, seed=1)
    with torch.nn.modules.module.register_module_forward_hook(note):
        options = {"epochs": 2, "learning_rate": scale.learning_rate}
        try:
            client.finetune(rated(300, seed=0), "share", model, name, **options)
        except arduo.ArduoError as error:
            return [device, checks.cell(str(error), False), "", ""]
    scores, on_cpu = (
        each.score(fresh[["text"]], model=model, no_split=True)["share"]
        for each in (client, arduo.Client(device="cpu"))
    )
    correlation, difference = scores.corr(fresh["share"]), (scores - on_cpu).abs().max()
    could_use_bf16 = torch.cuda.is_available() and has_bf16("cuda")
    as_meant = "bfloat16 on cuda" in trained_in or not could_use_bf16
    return [
        device,
        checks.cell(", ".join(sorted(trained_in)), as_meant),
        checks.cell(f"{correlation:.3f}", correlation >= _LEAST_CORRELATION),
        checks.cell(f"{difference:.1e}", difference <= _LARGEST_DIFFERENCE["fp32"]),
    ]


def describe_machine(devices: Sequence[str]) -> None:
    packages = ("onnxruntime", "onnxruntime-gpu", "onnxruntime-ep-webgpu", "torch", "transformers")
    installed = [found for name in packages for found in metadata.distributions(name=name)]
    print(", ".join(f"{found.name} {found.version}" for found in installed))
    if torch.cuda.is_available():
        print("torch's GPU:", torch.cuda.get_device_name())
    if "webgpu" in devices and not webgpu.is_expected():
        print("WebGPU runs on a software adapter, so its speeds say nothing of a GPU's.")
    print()


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument(
        "--small", action="store_true", help="tiny encoders, on a software adapter if need be"
    )
    scale = SMALL if options.parse_args().small else FULL
    sys.stdout.reconfigure(line_buffering=True)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if scale is SMALL and not webgpu.is_expected():
        os.environ.update(software_adapter())
    if not (devices := working_devices()):
        sys.exit("No GPU works here. With --small, a software adapter stands in for one.")
    describe_machine(devices)

    checks, texts = Checks(), made_up(_MOST_TEXTS)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ARDUO_HOME"] = str(Path(scratch, "store"))
        names = [make_encoder(architecture, scale, scratch) for architecture in ARCHITECTURES]
        print_table(
            ["", "", "Computed in", "From the CPU", "Cosine", "Alone against in a batch"],
            [row for name in names for row in agreement(name, devices, checks)],
        )
        print_table(
            ["", "", "Sentences a second", "Times transformers"],
            [row for name in names for row in speeds(name, devices, texts, scale.seconds)],
        )
        print_table(
            ["Fine-tuned BERT", "Trained in", "Correlation on new texts", "Scores from the CPU's"],
            [fine_tuning(names[0], device, scale, checks) for device in devices],
        )
    if checks.failed:
        sys.exit(f"{checks.failed} checks failed.")


if __name__ == "__main__":
    main()
