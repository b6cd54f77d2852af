"""onnxruntime's WebGPU plug-in: finds its device, or says what it lacks."""

import ctypes
import sys
import threading
from functools import cache
from importlib.util import find_spec
from typing import Any

import onnxruntime

from arduo_api.errors import ArduoError, Reason

PROVIDER = "WebGpuExecutionProvider"
OPTIONS = {"powerPreference": "high-performance", "enableMatmulFp32Accumulation": "1"}

LOCK = threading.RLock()
"""A process's sessions share one WebGPU device, so they take turns."""

_PLUG_IN = "onnxruntime_ep_webgpu"
_VULKAN = "libvulkan.so.1"
_VULKAN_INSTANCE_CREATE_INFO = 1
_VULKAN_CPU = 4
_MOST_ADAPTERS = 64


def is_expected() -> bool:
    """Whether the user has installed the plug-in, and it has a real GPU to run on."""
    if not find_spec(_PLUG_IN):
        return False
    # The plug-in lists the machine's display devices, but runs on whatever Vulkan offers. On a
    # virtual machine, or without the GPU's driver, that may be an emulator, far slower than the CPU.
    if sys.platform == "linux" and all(kind == _VULKAN_CPU for kind in _vulkan_adapters()):
        return False
    gpu = onnxruntime.OrtHardwareDeviceType.GPU
    return any(found.device.type == gpu for found in _devices())


def device() -> Any:
    """What `SessionOptions.add_provider_for_devices` takes."""
    if not find_spec(_PLUG_IN):
        raise _unusable("its plug-in is not installed; run: pip install '.[webgpu]'")
    if devices := _devices():
        return devices[0]
    if sys.platform == "linux" and _vulkan() is None:
        raise _unusable(f"{_VULKAN} is missing; install Vulkan's loader, such as libvulkan1")
    raise _unusable("onnxruntime finds no GPU on this machine")


def _unusable(cause: str) -> ArduoError:
    return ArduoError(Reason.NO_DEVICE, f"WebGPU cannot be used: {cause}")


def _devices() -> list[Any]:
    with LOCK:
        _register()
    return [found for found in onnxruntime.get_ep_devices() if found.ep_name == PROVIDER]


@cache
def _register() -> None:
    import onnxruntime_ep_webgpu

    try:
        path = onnxruntime_ep_webgpu.get_library_path()
        onnxruntime.register_execution_provider_library("arduo-webgpu", path)
    except Exception as error:  # onnxruntime's exceptions share no base
        raise _unusable(f"its plug-in does not load: {error}") from None


def _vulkan() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(_VULKAN)
    except OSError:
        return None


def _vulkan_adapters() -> list[int]:
    """The VkPhysicalDeviceType of each adapter."""
    vulkan = _vulkan()
    instance = ctypes.c_void_p()
    create_info = (ctypes.c_uint32 * 16)(_VULKAN_INSTANCE_CREATE_INFO)  # all else is zero
    if vulkan is None or vulkan.vkCreateInstance(create_info, None, ctypes.byref(instance)):
        return []
    count, adapters = ctypes.c_uint32(_MOST_ADAPTERS), (ctypes.c_void_p * _MOST_ADAPTERS)()
    kinds = []
    if not vulkan.vkEnumeratePhysicalDevices(instance, ctypes.byref(count), adapters):
        for adapter in adapters[: count.value]:
            properties = (ctypes.c_uint32 * 256)()  # room for VkPhysicalDeviceProperties
            vulkan.vkGetPhysicalDeviceProperties(ctypes.c_void_p(adapter), properties)
            kinds.append(properties[4])  # its fifth field
    vulkan.vkDestroyInstance(instance, None)
    return kinds
