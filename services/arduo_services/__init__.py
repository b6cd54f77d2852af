"""The syntax, embedding and regression services, and what they share."""

import os

# onnxruntime and the hub's client read these once, when they are imported. Each stops a request
# that nobody asked for.
for _name in (
    "ORT_DISABLE_TELEMETRY",
    "HF_HUB_DISABLE_TELEMETRY",
    "HF_HUB_DISABLE_XET",
    "DISABLE_SAFETENSORS_CONVERSION",
):
    os.environ.setdefault(_name, "1")

# Arduo shares out the cores itself. The tokeniser would start a thread for each of them.
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")

# Weights that transformers loads in other threads leave memory that this thread cannot use again.
os.environ.setdefault("HF_DEACTIVATE_ASYNC_LOAD", "1")
