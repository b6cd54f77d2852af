"""The only module that imports onnxruntime."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnxruntime.datasets import get_example

from arduo_api.errors import ArduoError, Reason

SATURATION_PROBE = Path(__file__).with_name("saturation.onnx")

_CUDA = "CUDAExecutionProvider"
_SLOW_ON_CPU = ["SkipLayerNormFusion"]
"""Its fused operator is seven times slower than the two that it replaces."""
_CUDA_OPTIONS = {"use_tf32": 0}  # or fp32 would have the precision of fp16


def has_cuda() -> bool:
    """Whether onnxruntime can really start a session on a GPU, as opposed to being built for one."""
    if _CUDA not in onnxruntime.get_available_providers():
        return False
    try:
        Session(Path(get_example("sigmoid.onnx")), device="cuda")
    except ArduoError:
        return False
    return True


@cache
def saturates() -> bool:
    """x86 without VNNI adds int8 products in 16 bits, which 8-bit weights can overflow."""
    (sums,) = Session(SATURATION_PROBE, fast_kernel=True).run(rows=np.full((4, 16), 255, np.uint8))
    return bool((sums != 16 * 255 * 127).any())


class Session:
    """An ONNX model that any thread may run.

    By default a run takes one core: batches side by side are faster than one batch on all cores.
    """

    def __init__(
        self, model: Path | bytes, threads: int = 1, device: str = "cpu", fast_kernel: bool = False
    ) -> None:
        """Where int8 sums can overflow, a slower kernel is used, but for `fast_kernel`: which is
        safe for a graph whose weights have only 7 bits.
        """
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # failures are raised
        options.enable_mem_pattern = False  # it would keep a plan for every shape
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if not fast_kernel and saturates():
            options.add_session_config_entry("session.x64quantprecision", "1")
        self._device = device
        on_gpu = device == "cuda"
        providers: list[tuple[str, dict[str, int]]] = [("CPUExecutionProvider", {})]
        if on_gpu:
            providers.insert(0, (_CUDA, _CUDA_OPTIONS))
        try:
            if on_gpu:
                onnxruntime.preload_dlls()  # finds the CUDA libraries that pip installed
            self._session = onnxruntime.InferenceSession(
                model,
                options,
                providers,
                enable_fallback=0,
                disabled_optimizers=[] if on_gpu else _SLOW_ON_CPU,
            )
        except Exception as error:  # onnxruntime's exceptions share no base
            reason = Reason.NO_DEVICE if on_gpu else Reason.BAD_MODEL
            cause = " ".join(str(error).split())
            raise ArduoError(
                reason, f"onnxruntime cannot load a model on {device}: {cause}"
            ) from None
        if on_gpu and _CUDA not in self._session.get_providers():  # it only warns
            raise ArduoError(Reason.NO_DEVICE, "onnxruntime cannot use CUDA here")

    @property
    def output_names(self) -> list[str]:
        return [output.name for output in self._session.get_outputs()]

    def run(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        outputs: list[NDArray[Any]] = self._session.run(None, inputs)
        return outputs

    def run_bound(self, **inputs: Any) -> Any:
        """The one output, left on the device. It can be another session's input; `.numpy()` fetches it."""
        binding = self._session.io_binding()
        for name, value in inputs.items():
            if isinstance(value, onnxruntime.OrtValue):
                binding.bind_ortvalue_input(name, value)
            else:
                binding.bind_cpu_input(name, value)
        binding.bind_output(self._session.get_outputs()[0].name, self._device)
        self._session.run_with_iobinding(binding)
        return binding.get_outputs()[0]
