"""onnxruntime's CUDA provider: loads its libraries, or says what it lacks."""

import ctypes
import io
import re
import sys
from contextlib import redirect_stdout
from functools import cache

import onnxruntime

from arduo_api.errors import ArduoError, Reason

PROVIDER = "CUDAExecutionProvider"

_FLASH_ATTENTION, _EFFICIENT_ATTENTION, _PLAIN_ATTENTION = 1, 2, 16
OPTIONS = {
    "use_tf32": 0,  # or fp32 would have the precision of fp16
    # Not cuDNN's attention, which makes a plan for each shape: nearly every batch has a new one.
    "sdpa_kernel": _FLASH_ATTENTION | _EFFICIENT_ATTENTION | _PLAIN_ATTENTION,
}

_RESTORE = "pip install --force-reinstall --no-deps onnxruntime-gpu"
_INSTALL = f"pip install '.[cuda]' && {_RESTORE}"
_DRIVER = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
_NO_DEVICE_STATUS = 100


def is_expected() -> bool:
    """Whether the user has installed the GPU build, and this process is shown an NVIDIA GPU."""
    if not _is_loaded() and not _is_installed():
        return False
    driver = _driver()
    return driver is not None and driver.cuInit(0) != _NO_DEVICE_STATUS


@cache
def prepare() -> None:
    if cause := _build_fault() or _driver_fault() or _library_fault():
        raise ArduoError(Reason.NO_DEVICE, f"CUDA cannot be used: {cause}")


def plain_cause(error: str) -> str:
    """An error of onnxruntime's, without the C++ signatures around what CUDA said, if it spoke."""
    if "cuDNN is unavailable" in error:  # which shows only when attention first runs
        return f"cuDNN cannot be loaded; run: {_INSTALL}"
    found = re.search(r"CU[A-Z]+ failure \d+: [^;]+", error)
    return found[0].strip() if found else error


def _is_loaded() -> bool:
    return PROVIDER in onnxruntime.get_available_providers()


def _is_installed() -> bool:
    from importlib import metadata  # slow to import, and seldom needed

    return any(metadata.distributions(name="onnxruntime-gpu"))


def _build_fault() -> str | None:
    if _is_loaded():
        return None
    if _is_installed():  # the two packages write the same files, and pip does not notice
        return f"onnxruntime's CPU build was installed over onnxruntime-gpu; run: {_RESTORE}"
    return f"this onnxruntime is built for CPUs alone; run: {_INSTALL}"


def _driver() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(_DRIVER)
    except OSError:
        return None


def _driver_fault() -> str | None:
    driver = _driver()
    if driver is None:
        return f"no NVIDIA driver is installed ({_DRIVER} is missing); a container needs --gpus"
    status = driver.cuInit(0)
    if status == _NO_DEVICE_STATUS:
        return "the NVIDIA driver shows no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES"
    if status:
        return f"the NVIDIA driver fails to start, with CUDA error {status}; check nvidia-smi"
    version = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    supported, needed = version.value // 1000, int(onnxruntime.cuda_version.partition(".")[0])
    if supported < needed:
        return (
            f"the NVIDIA driver supports CUDA {supported}, and onnxruntime-gpu needs {needed}; "
            "update the driver"
        )
    return None


def _library_fault() -> str | None:
    """Loads the libraries that pip installed. onnxruntime prints its failures, and raises none."""
    with redirect_stdout(io.StringIO()) as printed:
        onnxruntime.preload_dlls()
    if missing := re.findall(r"Failed to load (.+?): ", printed.getvalue()):
        return f"{', '.join(missing)} cannot be loaded; run: {_INSTALL}"
    return None
