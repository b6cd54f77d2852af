"""Where each process of a job runs its encoders."""

import os
from dataclasses import replace

from arduo.options import Setup


def for_driver(setup: Setup) -> Setup:
    """It only tries the job on a few words, and its machine may lack the workers' GPUs."""
    return _on_device(setup, "cpu")


def for_worker(setup: Setup, gpus: float) -> Setup:
    """Ray shows a node's GPUs even to a worker that it gave none, so "auto" would crowd GPU 0."""
    if gpus:
        chosen = setup.device or os.environ.get("ARDUO_DEVICE") or "auto"
        return _on_device(setup, "cuda" if chosen == "auto" else chosen)
    if setup.device in ("cuda", "webgpu"):  # the user's own choice, or a GPU that Ray cannot count
        return setup
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # or Stanza would take one
    return _on_device(setup, "cpu")


def _on_device(setup: Setup, device: str) -> Setup:
    if setup.server or setup.embedding:  # a server chooses its own
        return setup
    return replace(setup, device=device)
