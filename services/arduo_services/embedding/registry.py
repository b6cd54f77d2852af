"""The encoders that this service may run, loaded when first asked for."""

import json
import re
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1.common_pb2 import Model, ModelRef
from arduo_services.embedding.devices import Device
from arduo_services.embedding.encoder import Encoder
from arduo_services.embedding.export_cache import Exports, Known
from arduo_services.runtime.models import StoredModel
from arduo_services.runtime.store import Store
from arduo_services.training.source import Source

DEFAULT_ENCODER = "minilm-3"
_LOADED_ENCODERS = 6
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w|(al|camem)?bert-|(xlm-)?roberta-)[\w.-]*(@[\w./-]+)?")


class Registry:
    """A server passes `allowed`, the hub names and folders that its operator chose.

    Callers can then name those, the bundled encoder and the store's, and what they send is only
    ever compared with those names. Without `allowed`, the caller is the user, and may name anything.
    """

    def __init__(
        self, store: Store, device: str = "auto", allowed: Sequence[str] | None = None
    ) -> None:
        self.store, self._exports = store, Exports(store)
        self.device = Device(device)
        self._encoder = lru_cache(_LOADED_ENCODERS)(self.device.encoder)
        self._loading: dict[str, threading.Lock] = {}
        self._allowed = None
        if allowed is not None:
            outside = [name for name in allowed if not store.get(name, "encoder")]
            found = [self._exports.known(n) or self._exports.introduce(n, "fp32") for n in outside]
            self._allowed = [e._replace(source=e.source._replace(offline=True)) for e in found]

    def offered(self) -> list[Model]:
        stored = [model.message() for model in self.store.all("encoder")]
        return stored + [
            Model(
                ref=ModelRef(name=encoder.name, fingerprint=encoder.fingerprint),
                kind="encoder",
                description="A pretrained encoder",
                manifest=json.dumps({"revision": encoder.source.revision}),
            )
            for encoder in {e.fingerprint: e for e in self._pretrained()}.values()
        ]

    def load(self, key: str, precision: str | None) -> tuple[ModelRef, Encoder]:
        found = self._find(key or DEFAULT_ENCODER, precision or "fp32")
        if isinstance(found, Known):
            runnable = self._exports.exported(found, precision or "fp32")
            runnable = runnable or self._exports.export(
                _checked(found, self.store), precision or "fp32"
            )
        elif precision in (None, found.settings["precision"]):
            runnable = found
        else:
            raise _only_int8(found, f"run in {precision}")
        with self._loading.setdefault(runnable.fingerprint, threading.Lock()):
            encoder = self._encoder(runnable)
        return ModelRef(name=found.name, fingerprint=found.fingerprint), encoder

    def tunable(self, key: str) -> Known:
        found = self._find(key or DEFAULT_ENCODER, "fp32")
        if isinstance(found, StoredModel):
            raise _only_int8(found, "be fine-tuned")
        return _checked(found, self.store)

    def _pretrained(self) -> list[Known]:
        return list(self._exports.all_known()) if self._allowed is None else self._allowed

    def _find(self, key: str, precision: str) -> StoredModel | Known:
        """A model that runs as it is, or the weights that one is exported from."""
        if stored := self.store.get(key, "encoder"):
            if "layers" in stored.settings:
                return stored
            return Known(stored.name, stored.fingerprint, Source(str(stored.folder), offline=True))
        for encoder in self._pretrained():
            if key == encoder.fingerprint or (self._allowed and key == encoder.name):
                return encoder
        if self._allowed is None and _may_be_fetched(key):
            return self._exports.known(key) or self._exports.introduce(key, precision)
        names = ", ".join(model.ref.name for model in self.offered())
        remedy = (
            "a hub name is OWNER/MODEL"
            if self._allowed is None
            else "its operator adds one with --encoder"
        )
        raise ArduoError(
            Reason.MODEL_NOT_FOUND,
            f"the service has no encoder {quoted(key)}, only {names}; {remedy}",
        )


def _may_be_fetched(key: str) -> bool:
    """A folder, or a name like the hub's. A mistyped local name must not be sent to the hub."""
    return Path(key).expanduser().is_dir() or bool(_HUB_NAME.fullmatch(key))


def _checked(encoder: Known, store: Store) -> Known:
    if stored := store.get(encoder.fingerprint, "encoder"):
        for name in stored.manifest["files"]:
            stored.file(name)
    return encoder


def _only_int8(model: StoredModel, action: str) -> ArduoError:
    return ArduoError(
        Reason.BAD_REQUEST,
        f"{model.name!r} ships in int8 alone, and cannot {action}; name another with --encoder, "
        "such as sentence-transformers/all-MiniLM-L6-v2",
    )
