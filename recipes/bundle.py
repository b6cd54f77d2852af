"""Puts a finished model into the package."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from arduo_services.inference.vocabulary import TOKENIZER_FILE, VECTORS_FILE
from arduo_services.runtime.models import BUNDLED, SHARED, write_model
from recipes.cards import carded


def bundle(
    name: str,
    kind: str,
    settings: Mapping[str, Any],
    files: Mapping[str, bytes | Path],
    about: Mapping[str, Any],
) -> None:
    """The vocabulary's files are kept once, for all models."""
    folder = BUNDLED / name
    shutil.rmtree(folder, ignore_errors=True)
    model = write_model(folder, kind, settings, files, carded(name, dict(about)))
    (BUNDLED / SHARED).mkdir(exist_ok=True)
    for file in {TOKENIZER_FILE, VECTORS_FILE} & files.keys():
        own, shared = folder / file, BUNDLED / SHARED / file
        if not shared.exists() or shared.read_bytes() == own.read_bytes():
            own.replace(shared)
    print(f"bundled {name} ({model.fingerprint})")
