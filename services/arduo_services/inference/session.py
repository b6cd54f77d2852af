"""ONNX models on a CPU, CUDA or WebGPU. Only this package imports onnxruntime."""

from contextlib import nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from arduo_api.errors import ArduoError, Reason
from arduo_services.inference import cuda, webgpu

SATURATION_PROBE = Path(__file__).with_name("saturation.onnx")

_CPU = "CPUExecutionProvider"
_SLOW_ON_CPU = ["SkipLayerNormFusion"]
"""Its fused operator is seven times slower than the two that it replaces."""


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
        self,
        model: Path | bytes,
        threads: int = 1,
        device: str = "cpu",
        fast_kernel: bool = False,
        as_written: bool = False,
    ) -> None:
        """Where int8 sums can overflow, a slower kernel is used, but for `fast_kernel`: which is
        safe for a graph whose weights have only 7 bits.

        On a GPU, a node that has no kernel there runs on the CPU. With `as_written` that is an
        error, and the graph is not rewritten either, so the nodes that run are those that we test.
        """
        self._device = device
        self._turn = webgpu.LOCK if device == "webgpu" else nullcontext()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # failures are raised
        options.enable_mem_pattern = False  # it would keep a plan for every shape
        options.add_session_config_entry("session.force_spinning_stop", "1")
        if not fast_kernel and saturates():
            options.add_session_config_entry("session.x64quantprecision", "1")
        if as_written and device != "cpu":
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")

        providers: list[Any] | None = [_CPU]
        if device == "cuda":
            cuda.prepare()
            providers = [(cuda.PROVIDER, cuda.OPTIONS)]
        elif device == "webgpu":
            options.add_provider_for_devices([webgpu.device()], webgpu.OPTIONS)
            providers = None
        try:
            with self._turn:
                self._session = onnxruntime.InferenceSession(
                    model,
                    options,
                    providers,
                    enable_fallback=0,
                    disabled_optimizers=_SLOW_ON_CPU if device == "cpu" else [],
                )
        except Exception as error:  # onnxruntime's exceptions share no base
            raise self._failure("load", error) from None
        if device != "cpu" and self._session.get_providers() == [_CPU]:  # it only warns
            raise ArduoError(Reason.NO_DEVICE, f"onnxruntime cannot start its {device} provider")

    def __del__(self) -> None:
        with self._turn:  # freeing WebGPU's buffers uses its device too
            self._session = None

    @property
    def output_names(self) -> list[str]:
        return [output.name for output in self._session.get_outputs()]

    def run(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        try:
            with self._turn:
                outputs: list[NDArray[Any]] = self._session.run(None, inputs)
        except Exception as error:
            if self._device == "cpu":
                raise
            raise self._failure("run", error) from None
        return outputs

    def run_bound(self, **inputs: Any) -> Any:
        """The one output, not copied. It can be another session's input; `.numpy()` fetches it."""
        binding = self._session.io_binding()
        for name, value in inputs.items():
            if isinstance(value, onnxruntime.OrtValue):
                binding.bind_ortvalue_input(name, value)
            else:
                binding.bind_cpu_input(name, value)
        binding.bind_output(self._session.get_outputs()[0].name)
        self._session.run_with_iobinding(binding)
        return binding.get_outputs()[0]

    def _failure(self, action: str, error: Exception) -> ArduoError:
        reason = Reason.BAD_MODEL if self._device == "cpu" else Reason.NO_DEVICE
        cause = cuda.plain_cause(" ".join(str(error).split()))
        return ArduoError(reason, f"onnxruntime cannot {action} a model on {self._device}: {cause}")
