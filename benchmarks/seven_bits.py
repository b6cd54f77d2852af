"""What 7-bit weights cost an encoder in accuracy, and what they gain in speed on this processor.

They gain only on an x86 processor without VNNI, where 8-bit weights take a slower kernel.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from arduo_services.embedding.encoder import Encoder, Window
from arduo_services.embedding.export import export_encoder
from arduo_services.inference.session import saturates
from arduo_services.training.hub import load_pretrained
from arduo_services.training.source import Source
from benchmarks.accuracy import by_transformers, cosine
from benchmarks.common import BERT, print_table, rates
from benchmarks.corpus import sentences


def last_layer(encoder: Encoder, texts) -> list[np.ndarray]:
    windows = []
    for encoding in encoder.vocabulary.tokenizer.encode_batch(texts):
        places = np.arange(len(encoding.ids))
        windows.append(Window(encoding.ids, [encoder.depth], places, places + 1))
    return [vectors[:, 0] for vectors in encoder.sums(windows)]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("encoder", nargs="?", default=BERT)
    name, texts = options.parse_args().encoder, sentences(100)
    exact = [vectors[:, -1] for vectors in by_transformers(name, texts)]
    pretrained, rows = load_pretrained(Source(name)), []
    for bits in (8, 7):
        with tempfile.TemporaryDirectory() as scratch:
            stored = export_encoder(pretrained, "int8", Path(scratch), {}, bits)
            encoder = Encoder(stored)
            rate = rates({name: (lambda some, own=encoder: last_layer(own, some), 100)})[name]
            found = cosine(last_layer(encoder, texts), exact)
        rows.append([bits, f"{found:.4f}", len(stored.settings["fp32_layers"]), f"{rate:.0f}"])
    print(f"8-bit weights take the slow kernel here: {saturates()}")
    print_table(["bits", "cosine", "layers left in fp32", "sentences a second"], rows)


if __name__ == "__main__":
    main()
