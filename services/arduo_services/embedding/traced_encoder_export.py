"""Turns any encoder into the folder that `TracedEncoder` runs, and checks it against transformers."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from arduo_api.errors import ArduoError, Reason
from arduo_services.embedding.encoder import Window
from arduo_services.embedding.traced_encoder import TracedEncoder
from arduo_services.embedding.tracing import refusing_failures, sample_ids, trace
from arduo_services.inference.vocabulary import TOKENIZER_FILE, VECTORS_FILE
from arduo_services.runtime.models import StoredModel, write_model
from arduo_services.training.hub import Pretrained, write_vocabulary

_LARGEST_ERROR = 1e-3
"""As a share of a vector's length, since some models' inner layers have values in the thousands."""


class _AllLayers(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, vectors: Tensor) -> list[Tensor]:
        # With no mask at all, transformers takes shortcuts that hold for the example's length alone.
        mask = torch.ones_like(vectors[..., 0], dtype=torch.int64)
        return _layers(self.model, inputs_embeds=vectors, attention_mask=mask)


def export_traced_encoder(
    pretrained: Pretrained, scratch: Path, about: Mapping[str, Any]
) -> StoredModel:
    model, window = pretrained.model, pretrained.window
    with refusing_failures(model), torch.no_grad():
        vocabulary = write_vocabulary(pretrained, scratch, np.float32)
        encode = partial(vocabulary.tokenizer.encode, add_special_tokens=False)
        sample = [
            [vocabulary.opening, *ids, vocabulary.closing]
            for ids in sample_ids(lambda text: encode(text).ids, window - 2)
        ]
        expected = [
            torch.stack(_layers(model, input_ids=torch.tensor([ids])), dim=2)[0] for ids in sample
        ]
        _, layers, width = expected[0].shape

        model.set_attn_implementation("eager")
        example = torch.from_numpy(vocabulary.vectors(np.array([sample[-1]] * 2)))
        outputs = [f"layer{number}" for number in range(layers)]
        files = trace(_AllLayers(model), {"vectors": example}, outputs, scratch)
        files |= {name: scratch / name for name in (TOKENIZER_FILE, VECTORS_FILE)}
        settings = {
            "traced": True,
            "precision": "fp32",
            "width": width,
            "window": window,
            "depth": layers - 1,
        }
        stored = write_model(scratch / "export", "encoder", settings, files, about)
        _check(TracedEncoder(stored), sample, expected)
    return stored


def _layers(model: Any, **inputs: Tensor) -> list[Tensor]:
    """The last is the model's output, which some models normalise once more."""
    found = model(**inputs, output_hidden_states=True, return_dict=True)
    return [*found.hidden_states[:-1], found.last_hidden_state]


def _check(encoder: TracedEncoder, sample: list[list[int]], expected: list[Tensor]) -> None:
    layers = range(encoder.depth + 1)
    for ids, wanted in zip(sample, expected, strict=True):
        each_token = Window(ids, layers, range(len(ids)), range(1, len(ids) + 1))
        (found,) = encoder.sums([each_token])
        errors = (torch.from_numpy(found) - wanted).norm(dim=2) / wanted.norm(dim=2).clamp(1e-6)
        error = errors.amax(dim=1).quantile(0.9)
        if not error <= _LARGEST_ERROR:
            raise ArduoError(
                Reason.BAD_MODEL,
                f"the export differs from transformers: of {len(ids)} tokens, "
                f"a tenth are off by {error:.2%} or more",
            )
