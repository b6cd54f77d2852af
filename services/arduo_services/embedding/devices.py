"""Chooses the device that encoders run on."""

import logging
from functools import cached_property

import numpy as np

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_services.embedding.encoder import Encoder
from arduo_services.inference import cuda, webgpu
from arduo_services.runtime.models import StoredModel

log = logging.getLogger(__name__)

_GPUS = {"cuda": cuda, "webgpu": webgpu}
"""In the order that `auto` tries them."""
_LARGEST_GRAPH = 2_000_000_000
"""Bytes. ONNX cannot hold a larger one."""


class Device:
    """A GPU that is asked for by name is tried at once, and is an error if it fails.

    `auto` looks for one only when an encoder could use it, since starting a GPU takes seconds.
    """

    def __init__(self, choice: str) -> None:
        if choice not in ("auto", "cpu", *_GPUS):
            raise ArduoError(
                Reason.BAD_REQUEST, f"the device {quoted(choice)} is not auto, cpu, cuda or webgpu"
            )
        self._choice = choice
        if choice in _GPUS:
            _try(choice)

    @cached_property
    def name(self) -> str:
        if self._choice != "auto":
            return self._choice
        for name, provider in _GPUS.items():
            try:
                if provider.is_expected():
                    _try(name)
                    return name
            except ArduoError as error:
                log.warning("passing over a GPU: %s", error)
        return "cpu"

    def encoder(self, stored: StoredModel) -> Encoder:
        if not _suits_a_gpu(stored) or self.name == "cpu":
            return Encoder(stored)
        from arduo_services.embedding.gpu_encoder import GpuEncoder

        in_16_bits = stored.settings["precision"] == "fp16" and self._has_fp16
        return GpuEncoder(stored, self.name, np.float16 if in_16_bits else np.float32)

    @cached_property
    def _has_fp16(self) -> bool:
        """It is optional in WebGPU."""
        try:
            _try(self.name, np.float16)
        except ArduoError:
            log.warning("this GPU fails a trial in fp16, so it computes in fp32")
            return False
        return True


def _suits_a_gpu(stored: StoredModel) -> bool:
    """Neither provider has a kernel for the products of our int8 graphs."""
    if stored.settings["precision"] == "int8":
        return False
    files = [stored.folder / name for name in set(stored.settings["layers"])]
    return sum(file.stat().st_size for file in files if file.exists()) < _LARGEST_GRAPH


def _try(name: str, real: type = np.float32) -> None:
    from arduo_services.embedding.gpu_probe import probe

    probe(name, real)
