"""A large encoder's vectors of words read alone, which the word recipes' teachers learn from."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

_ENCODER = "sentence-transformers/all-mpnet-base-v2"
_LAYERS = (3, 6, 9, 12)
"""Those that are added up."""
_CACHE = Path("build", "word-vectors", "all-mpnet-base-v2.npz")
_BATCH_SUBWORDS = 768


def word_vectors(words: Sequence[str]) -> np.ndarray:
    """Vectors are kept under build/, so a second run makes only new ones."""
    known = {}
    if _CACHE.exists():
        with np.load(_CACHE) as cached:
            known = dict(zip(cached["words"].tolist(), cached["vectors"], strict=True))
    missing = [word for word in dict.fromkeys(words) if word not in known]
    if missing:
        known |= _encoded(missing)
        _CACHE.parent.mkdir(parents=True, exist_ok=True)
        np.savez(_CACHE, words=list(known), vectors=np.stack(list(known.values())))
    return np.array([known[word] for word in words], np.float32)


def _encoded(words: Sequence[str]) -> dict[str, np.ndarray]:
    import torch
    import transformers

    model = transformers.AutoModel.from_pretrained(_ENCODER, dtype=torch.bfloat16).eval()
    tokeniser = transformers.AutoTokenizer.from_pretrained(_ENCODER)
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
            means = [hidden[layer][:, 1:-1].float().mean(dim=1) for layer in _LAYERS]
            summed = sum(mean / mean.abs().mean(dim=1, keepdim=True) for mean in means)
            found.update(zip(own, summed.half().numpy(), strict=True))
    return found
