"""Speed beside peers, in one run. docs/speed.md has the method and the figures."""

import arduo_services  # noqa: F401 (turns telemetry off before onnxruntime is imported)
