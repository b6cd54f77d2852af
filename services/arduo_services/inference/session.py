"""The only module that imports onnxruntime."""

from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray


class Session:
    """An ONNX model that any thread may run.

    By default a run takes one core: batches side by side are faster than one batch on all cores.
    """

    def __init__(self, model: Path | bytes, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4  # failures are raised
        options.enable_mem_pattern = False  # it would keep a plan for every shape
        options.add_session_config_entry("session.intra_op.allow_spinning", str(int(threads > 1)))
        # Without VNNI, signed int8 weights would saturate the processor's 16-bit sums.
        options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(
            model, options, providers=["CPUExecutionProvider"], enable_fallback=0
        )

    def run(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        outputs: list[NDArray[Any]] = self._session.run(None, inputs)
        return outputs
