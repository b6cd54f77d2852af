"""Rebuilds the bundled encoder: MiniLM's first three layers as published, in int8."""

import tempfile
from pathlib import Path

from arduo_services.embedding.export import export_encoder
from arduo_services.embedding.registry import DEFAULT_ENCODER
from arduo_services.training.hub import load_pretrained
from arduo_services.training.source import Source
from recipes.bundle import bundle
from recipes.data import CREDITS


def main() -> None:
    pretrained = load_pretrained(Source(CREDITS["minilm"]["name"]), layers=3)
    about = {
        "description": "The first three layers of all-MiniLM-L6-v2; it has seen no complexity labels",
        "data": [CREDITS["minilm"] | {"revision": pretrained.revision}],
    }
    with tempfile.TemporaryDirectory() as scratch:
        model = export_encoder(pretrained, "int8", Path(scratch), about, weight_bits=8)
        files = {name: model.file(name) for name in model.manifest["files"]}
        bundle(DEFAULT_ENCODER, "encoder", model.settings, files, about)


if __name__ == "__main__":
    main()
