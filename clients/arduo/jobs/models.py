"""The models behind a set of services."""

import json
from typing import Any

from arduo.jobs.results import Columns, optional
from arduo.wiring import Services
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1.regression_pb2 import DeleteModelRequest, ListModelsRequest

COLUMNS: Columns = {
    "name": str,
    "kind": str,
    "bundled": bool,
    "fingerprint": str,
    "description": str,
    "open": bool,
}


def list_models(services: Services) -> list[dict[str, Any]]:
    """Each model's manifest, with the keys of `COLUMNS`."""
    return [
        {"name": model.ref.name, "fingerprint": model.ref.fingerprint, "bundled": model.bundled}
        | json.loads(model.manifest or "{}")
        | {"kind": model.kind, "description": model.description, "open": optional(model, "open")}
        for model in services.regression.list_models(ListModelsRequest(), Call()).models
    ]


def show_model(services: Services, key: str) -> dict[str, Any]:
    """By name or fingerprint, or else by a label that it gives."""
    models = list_models(services)
    found = [model for model in models if key in (model["name"], model["fingerprint"])]
    for model in models:
        if any(label["name"] == key for label in model.get("settings", {}).get("labels", ())):
            found.append(model)
    if not found:
        names = ", ".join(model["name"] for model in models)
        raise ArduoError(
            Reason.MODEL_NOT_FOUND, f"no model is named {quoted(key)}; there are: {names}"
        )
    return found[0]


def remove_model(services: Services, name: str) -> None:
    services.regression.delete_model(DeleteModelRequest(name=name), Call())
