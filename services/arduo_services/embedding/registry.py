"""The encoders that this service may run, loaded when first asked for."""

import threading
from functools import lru_cache

from arduo_api.v1.common_pb2 import Model, ModelRef
from arduo_services.embedding.encoder import Encoder
from arduo_services.runtime.store import Store

DEFAULT_ENCODER = "minilm-3"


class Registry:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._loaded = lru_cache(4)(Encoder)
        self._lock = threading.Lock()

    def offered(self) -> list[Model]:
        return [model.message() for model in self._store.all("encoder")]

    def load(self, key: str) -> tuple[ModelRef, Encoder]:
        stored = self._store.find(key or DEFAULT_ENCODER, "encoder")
        with self._lock:
            return stored.ref(), self._loaded(stored)
