"""Opens a graph that `tracing` wrote. Unlike that module, this needs no torch."""

from arduo_services.inference.session import Session
from arduo_services.runtime.models import StoredModel

GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "weights.data"


def is_traced(stored: StoredModel) -> bool:
    return bool(stored.settings.get("traced"))


def open_session(stored: StoredModel, threads: int, device: str) -> Session:
    stored.file(WEIGHTS_FILE)  # checks its digest; onnxruntime finds it beside the graph
    return Session(stored.file(GRAPH_FILE), threads, device)
