"""A GPU in software, on which WebGPU's shaders really run: for tests, and to rehearse the GPU check."""

import os
from pathlib import Path

_SWIFTSHADER = [
    Path(browser, "vk_swiftshader_icd.json")
    for browser in ("/usr/lib/chromium", "/opt/google/chrome")
]


def software_adapter() -> dict[str, str]:
    """The variables that select it: the Vulkan driver that is named already, or else a browser's.

    Empty if there is none.
    """
    drivers = [os.environ.get("VK_ICD_FILENAMES"), *(str(p) for p in _SWIFTSHADER if p.exists())]
    if driver := next(filter(None, drivers), None):
        return {"VK_ICD_FILENAMES": driver, "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1"}
    return {}
