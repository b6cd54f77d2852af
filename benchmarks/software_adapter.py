"""A GPU in software, on which WebGPU's shaders really run: for tests, and to rehearse the GPU check."""

import os
import shutil
from pathlib import Path


def software_adapter() -> dict[str, str]:
    """The variables that select it: the Vulkan driver that is named already, or else Chromium's.

    Empty if there is none.
    """
    if driver := os.environ.get("VK_ICD_FILENAMES") or _swiftshader():
        return {"VK_ICD_FILENAMES": driver, "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1"}
    return {}


def _swiftshader() -> str | None:
    folders = [Path("/usr/lib/chromium")]  # Debian's command is a script, and lies elsewhere
    if command := shutil.which("chromium"):
        folders.append(Path(command).resolve().parent)
    drivers = (folder / "vk_swiftshader_icd.json" for folder in folders)
    return next((str(driver) for driver in drivers if driver.exists()), None)
