"""Large encoders' vectors of words read alone, which the word recipes' teachers learn from."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

MPNET = "sentence-transformers/all-mpnet-base-v2"
ROBERTA = "FacebookAI/roberta-large"

_LAYERS = {MPNET: (3, 6, 9, 12), ROBERTA: (0, 3, 6)}
"""Those that are added up."""
_CACHE = Path("build", "word-vectors")
_BATCH_SUBWORDS = 768


def word_vectors(encoder: str, words: Sequence[str]) -> np.ndarray:
    """Vectors are kept under build/, so a second run makes only new ones."""
    path = _CACHE / f"{encoder.rpartition('/')[2]}.npz"
    known = {}
    if path.exists():
        with np.load(path) as cached:
            known = dict(zip(cached["words"].tolist(), cached["vectors"], strict=True))
    missing = [word for word in dict.fromkeys(words) if word not in known]
    if missing:
        known |= _encoded(encoder, missing)
        _CACHE.mkdir(parents=True, exist_ok=True)
        np.savez(path, words=list(known), vectors=np.stack(list(known.values())))
    return np.array([known[word] for word in words], np.float32)


def _encoded(encoder: str, words: Sequence[str]) -> dict[str, np.ndarray]:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()  # it warns of the layers that are left out
    layers = _LAYERS[encoder]
    model = transformers.AutoModel.from_pretrained(
        encoder, num_hidden_layers=max(layers), dtype=torch.bfloat16
    ).eval()
    tokeniser = transformers.AutoTokenizer.from_pretrained(encoder)
    by_length = defaultdict(list)
    for word, ids in zip(words, tokeniser([f" {w}" for w in words])["input_ids"], strict=True):
        by_length[len(ids)].append((word, ids))

    found = {}
    for length, alike in by_length.items():
        size = _BATCH_SUBWORDS // length
        for first in range(0, len(alike), size):
            own, ids = zip(*alike[first : first + size], strict=True)
            with torch.inference_mode():
                hidden = model(torch.tensor(ids), output_hidden_states=True).hidden_states
            means = [hidden[layer][:, 1:-1].float().mean(dim=1) for layer in layers]
            summed = sum(mean / mean.abs().mean(dim=1, keepdim=True) for mean in means)
            found.update(zip(own, summed.half().numpy(), strict=True))
    return found
