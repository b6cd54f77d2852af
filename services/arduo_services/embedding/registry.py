"""The encoders and language models that this service may run, loaded when first asked for."""

import threading
from collections.abc import Sequence
from functools import lru_cache

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1.common_pb2 import ModelRef
from arduo_services.embedding.catalogue import Catalogue
from arduo_services.embedding.devices import Device
from arduo_services.embedding.encoder import Encoder
from arduo_services.embedding.export_cache import NO_SOURCE, Known
from arduo_services.embedding.language_model import LanguageModel
from arduo_services.embedding.traced_encoder import TracedEncoder
from arduo_services.embedding.traced_graph import is_traced
from arduo_services.runtime.models import StoredModel
from arduo_services.runtime.store import Store
from arduo_services.training.source import ENCODER, LANGUAGE_MODEL, Source

AnyEncoder = Encoder | TracedEncoder

DEFAULT_ENCODER = "minilm-3"
_LOADED_ENCODERS = 6
_LOADED_LANGUAGE_MODELS = 2


class Registry:
    """A server passes the hub names and folders that its operator allowed; see `Catalogue`."""

    def __init__(
        self,
        store: Store,
        device: str = "auto",
        allowed_encoders: Sequence[str] | None = None,
        allowed_language_models: Sequence[str] | None = None,
    ) -> None:
        self.store = store
        self.device = Device(device)
        # `auto` vouches for a GPU by running the BERT family's graph, and traced graphs differ.
        self._traced_device = "cpu" if device == "auto" else device
        self.encoders = Catalogue(store, ENCODER, allowed_encoders)
        self.language_models = Catalogue(store, LANGUAGE_MODEL, allowed_language_models)
        self._encoder = lru_cache(_LOADED_ENCODERS)(self._open_encoder)
        kept = max(_LOADED_LANGUAGE_MODELS, len(allowed_language_models or ()))
        self._language_model = lru_cache(kept)(LanguageModel)
        self._loading: dict[str, threading.Lock] = {}

    def load(self, key: str, precision: str | None) -> tuple[ModelRef, AnyEncoder]:
        found = self._find_encoder(key or DEFAULT_ENCODER, precision or "fp32")
        if isinstance(found, Known):
            runnable = self._exported(self.encoders, found, key, precision or "fp32")
        elif precision in (None, found.settings["precision"]):
            runnable = found
        else:
            raise _only_int8(found, f"run in {precision}")
        with self._loading.setdefault(runnable.fingerprint, threading.Lock()):
            encoder = self._encoder(runnable)
        return ModelRef(name=found.name, fingerprint=found.fingerprint), encoder

    def load_language_model(self, key: str) -> tuple[ModelRef, LanguageModel]:
        if not key:
            cause = "surprisal needs a language model; name one, such as --lm openai-community/gpt2"
            raise ArduoError(Reason.BAD_REQUEST, cause)
        found = self.language_models.find(key, "fp32")
        runnable = self._exported(self.language_models, found, key, "fp32")
        with self._loading.setdefault(runnable.fingerprint, threading.Lock()):
            model = self._language_model(runnable, self._traced_device)
        return ModelRef(name=found.name, fingerprint=found.fingerprint), model

    def tunable(self, key: str) -> Known:
        found = self._find_encoder(key or DEFAULT_ENCODER, "fp32")
        if isinstance(found, StoredModel):
            raise _only_int8(found, "be fine-tuned")
        return _checked(found, self.store)

    def _exported(
        self, catalogue: Catalogue, model: Known, key: str, precision: str
    ) -> StoredModel:
        """Imported graphs serve the models that came with them, and never a hub name or a folder."""
        imported = key == model.fingerprint or self.store.has_name(key, ENCODER)
        export = self.store.export_of(model.fingerprint, precision, imported=imported)
        return export or catalogue.exports.export(_checked(model, self.store), precision)

    def _open_encoder(self, stored: StoredModel) -> AnyEncoder:
        if is_traced(stored):
            return TracedEncoder(stored, self._traced_device)
        return self.device.encoder(stored)

    def _find_encoder(self, key: str, precision: str) -> StoredModel | Known:
        """A model that runs as it is, or the weights that one is exported from."""
        if stored := self.store.get(key, ENCODER):
            if "layers" in stored.settings:
                return stored
            return Known(stored.name, stored.fingerprint, Source(str(stored.folder), offline=True))
        return self.encoders.find(key, precision)


def _checked(encoder: Known, store: Store) -> Known:
    """Before its weights are loaded, to be exported or fine-tuned."""
    if encoder.source is NO_SOURCE:
        raise ArduoError(
            Reason.MODEL_NOT_FOUND,
            f"the store has no weights of {quoted(encoder.name, 200)}, only graphs at the precision "
            "that a model needs; give its hub name or its folder",
        )
    if stored := store.get(encoder.fingerprint, ENCODER):
        for name in stored.manifest["files"]:
            stored.file(name)
    return encoder


def _only_int8(model: StoredModel, action: str) -> ArduoError:
    return ArduoError(
        Reason.BAD_REQUEST,
        f"{model.name!r} ships in int8 alone, and cannot {action}; name another with --encoder, "
        "such as sentence-transformers/all-MiniLM-L6-v2",
    )
