"""Which pretrained models of one kind a caller may name."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1.common_pb2 import Model, ModelRef
from arduo_services.embedding.export_cache import Exports, Known
from arduo_services.runtime.store import Store
from arduo_services.training.source import ENCODER, LANGUAGE_MODEL

_OWNERLESS = r"(al|camem|distil)?bert-|(xlm-|distil)?roberta-|(distil)?gpt2"
"""The hub still knows its oldest models by these short names."""
_HUB_NAME = re.compile(rf"(\w[\w.-]*/\w|{_OWNERLESS})[\w.-]*(@[\w./-]+)?")
_OPTIONS = {ENCODER: "--encoder", LANGUAGE_MODEL: "--lm"}


class Catalogue:
    """A server passes `allowed`, the hub names and folders that its operator chose.

    Callers can then name those, and what the store's predictors need, and what they send is only
    ever compared with those names. Without `allowed`, the caller is the user, and may name anything.
    """

    def __init__(self, store: Store, kind: str, allowed: Sequence[str] | None) -> None:
        self.exports = exports = Exports(store, kind)
        self._store, self._kind = store, kind
        self._noun = kind.replace("_", " ")
        self._allowed = None
        if allowed is not None:
            outside = [name for name in allowed if not store.get(name, kind)]
            found = [exports.known(name) or exports.introduce(name, "fp32") for name in outside]
            self._allowed = [m._replace(source=m.source._replace(offline=True)) for m in found]

    def offered(self) -> list[Model]:
        stored = [model.message() for model in self._store.all(self._kind)]
        return stored + [
            Model(
                ref=ModelRef(name=model.name, fingerprint=model.fingerprint),
                kind=self._kind,
                description=f"A pretrained {self._noun}",
                manifest=json.dumps({"revision": model.source.revision}),
            )
            for model in {model.fingerprint: model for model in self._pretrained()}.values()
        ]

    def find(self, key: str, precision: str) -> Known:
        """By name or fingerprint. One that is new is fetched, and exported at this precision."""
        for model in self._pretrained():
            if key == model.fingerprint or (self._allowed and key == model.name):
                return model
        exported = self.exports.without_source(key)
        if exported and (self._allowed is None or self._is_needed(key)):
            return exported
        if self._allowed is None and _may_be_fetched(key):
            return self.exports.known(key) or self.exports.introduce(key, precision)

        cause = f"the service has no {self._noun} {quoted(key)}"
        if names := [model.ref.name for model in self.offered()]:
            cause += f", only {', '.join(names)}"
        if self._allowed is None:
            cause += "; a hub name is OWNER/MODEL"
        else:
            cause += f"; its operator adds one with {_OPTIONS[self._kind]}"
        raise ArduoError(Reason.MODEL_NOT_FOUND, cause)

    def _pretrained(self) -> list[Known]:
        return list(self.exports.all_known()) if self._allowed is None else self._allowed

    def _is_needed(self, fingerprint: str) -> bool:
        """By a predictor in the store."""
        return any(fingerprint in predictor.needs for predictor in self._store.all("predictor"))


def _may_be_fetched(key: str) -> bool:
    """A folder, or a name like the hub's. A mistyped local name must not be sent to the hub."""
    return Path(key).expanduser().is_dir() or bool(_HUB_NAME.fullmatch(key))
