"""The models behind a set of services."""

import json
from pathlib import Path
from typing import Any

from arduo.jobs.results import Columns, optional
from arduo.report.output import check_output, replacing
from arduo.wiring import Services, export_to_file, import_from_file
from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason, quoted
from arduo_api.v1.common_pb2 import Model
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
    return list(map(_manifest, services.regression.list_models(ListModelsRequest(), Call()).models))


def _manifest(model: Model) -> dict[str, Any]:
    own = {
        "name": model.ref.name,
        "fingerprint": model.ref.fingerprint,
        "bundled": model.bundled,
    }
    listed = {"kind": model.kind, "description": model.description, "open": optional(model, "open")}
    manifest: dict[str, Any] = json.loads(model.manifest or "{}")
    return own | manifest | own | listed  # the service's own keys come first, and win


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


def export_model(services: Services, name: str, output: Path) -> list[str]:
    """Notes on what the file does not hold."""
    check_output(output, [output.suffix.lower()], ())  # any name will do
    with replacing(output) as draft:
        return export_to_file(services, name, draft)


def import_model(services: Services, path: Path, name: str | None, replace: bool) -> dict[str, Any]:
    """Its manifest, with "notes" on what it needs that the file did not hold."""
    model, notes = import_from_file(services, path, name, replace)
    return _manifest(model) | {"notes": notes}
