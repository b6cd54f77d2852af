"""Turns a causal language model into the folder that `LanguageModel` runs, and checks it."""

import math
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_services.embedding.language_model import (
    CLASSES,
    CLASSES_FILE,
    CONTINUES_WORD,
    ENDS_TEXT,
    STARTS_WORD,
    LanguageModel,
)
from arduo_services.embedding.tracing import refusing_failures, sample_ids, trace
from arduo_services.inference.vocabulary import TOKENIZER_FILE
from arduo_services.runtime.models import StoredModel, write_model
from arduo_services.training.hub import Pretrained
from arduo_services.training.source import LANGUAGE_MODEL

_PIECE = 1024
"""The logits of so many subwords are made and summed at a time, while they are in the cache."""
_CHECKED_ROWS = 64
"""At the end of each sample. All the logits of a long one would take gigabytes."""
_LARGEST_ERROR = 0.01
"""In bits, for nine tokens in ten of each sample. Pythia's logits pass 1,000, so that rounding alone
moves them by a tenth of this."""


class _Piece(torch.nn.Module):
    """The output layer for one piece of the vocabulary. `LanguageModel` combines their summaries."""

    def __init__(self, head: Any, classes: Tensor, start: int, cap: float | None) -> None:
        super().__init__()
        self.cap = cap
        own = slice(start, start + _PIECE)
        self.weight = torch.nn.Buffer(head.weight.detach()[own])
        self.bias = None if head.bias is None else torch.nn.Buffer(head.bias.detach()[own])
        self.members = torch.nn.Buffer(torch.eye(len(CLASSES))[classes[own]])
        self.size = len(self.weight)

    def forward(self, hidden: Tensor, places: Tensor) -> Tensor:
        logits = torch.nn.functional.linear(hidden, self.weight, self.bias)
        if self.cap:
            logits = self.cap * torch.tanh(logits / self.cap)
        highest = logits.amax(dim=2, keepdim=True)
        logits = logits - highest
        masses = logits.exp()
        target = logits.gather(2, places.clamp(max=self.size - 1))
        weighted = (logits * masses).sum(dim=2, keepdim=True)
        return torch.cat([highest, target, weighted, masses @ self.members], dim=2)


class _Summaries(torch.nn.Module):
    def __init__(self, model: Any, classes: NDArray[np.uint8]) -> None:
        super().__init__()
        self.model = model
        head = model.get_output_embeddings()
        cap = getattr(model.config, "final_logit_softcapping", None)  # Gemma 2 bounds its logits
        self.pieces = torch.nn.ModuleList(
            _Piece(head, torch.from_numpy(classes).long(), start, cap)
            for start in range(0, len(classes), _PIECE)
        )
        # The model now gives its output layer's input in place of logits, whatever comes before it.
        model.set_output_embeddings(torch.nn.Identity())
        model.config.final_logit_softcapping = None

    def forward(self, ids: Tensor, places: Tensor) -> Tensor:
        """`places` is [batch, rows]: for the last positions, the target's place in its piece."""
        # With no mask at all, transformers takes shortcuts that hold for the example's length alone.
        mask = torch.ones_like(ids)
        hidden = self.model(input_ids=ids, attention_mask=mask, use_cache=False).logits
        hidden = hidden[:, -places.shape[1] :]
        return torch.stack([piece(hidden, places[..., None]) for piece in self.pieces], dim=2)


def export_language_model(
    pretrained: Pretrained, scratch: Path, about: Mapping[str, Any]
) -> StoredModel:
    model, window = pretrained.model, pretrained.window
    tokenizer = pretrained.tokenizer.backend_tokenizer
    with refusing_failures(model), torch.no_grad():
        opening = _opening_token(pretrained)
        encode = partial(pretrained.tokenizer.encode, add_special_tokens=False)
        sample = sample_ids(encode, window - 1)
        _check_causal(model, [opening, *sample[-1]])
        expected = [_reference(model, [opening, *ids]) for ids in sample]

        classes = _classes(pretrained)
        np.save(scratch / CLASSES_FILE, classes)
        tokenizer.save(str(scratch / TOKENIZER_FILE), pretty=False)
        model.set_attn_implementation("eager")
        ids = torch.tensor([sample[-1]] * 2)
        example = {"ids": ids, "places": torch.zeros_like(ids[:, 1:])}
        files = trace(_Summaries(model, classes), example, ["summaries"], scratch)
        files |= {name: scratch / name for name in (TOKENIZER_FILE, CLASSES_FILE)}
        settings = {
            "traced": True,
            "precision": "fp32",
            "window": window,
            "opening": opening,
            "piece": _PIECE,
        }
        stored = write_model(scratch / "export", LANGUAGE_MODEL, settings, files, about)
        _check(LanguageModel(stored), sample, expected)
    return stored


def _opening_token(pretrained: Pretrained) -> int:
    """What the model saw before the first word of a text. GPT-2 saw the end of the last one."""
    tokenizer = pretrained.tokenizer
    size = len(pretrained.model.get_input_embeddings().weight)
    first = tokenizer.encode("a")[0]
    if first != tokenizer.encode("a", add_special_tokens=False)[0]:
        return int(first)
    configured = getattr(pretrained.model.config, "bos_token_id", None)
    for token in (tokenizer.bos_token_id, configured, tokenizer.eos_token_id):
        if token is not None and 0 <= token < size:
            return int(token)
    raise ArduoError(Reason.BAD_MODEL, "the language model has no token that opens or ends a text")


def _classes(pretrained: Pretrained) -> NDArray[np.uint8]:
    """A subword starts a word if it decodes to a leading space, however the vocabulary marks that."""
    tokenizer = pretrained.tokenizer.backend_tokenizer
    size = len(pretrained.model.get_output_embeddings().weight)
    word = tokenizer.encode("a", add_special_tokens=False).ids
    length = len(tokenizer.decode(word))
    pairs = tokenizer.decode_batch([[*word, token] for token in range(size)])
    spaced = [text[length:].startswith(" ") for text in pairs]
    classes = np.where(spaced, STARTS_WORD, CONTINUES_WORD).astype(np.uint8)
    for token in (pretrained.tokenizer.eos_token_id, pretrained.tokenizer.sep_token_id):
        if token is not None and token < size:
            classes[token] = ENDS_TEXT
    return classes


def _log_probabilities(model: Any, ids: list[int]) -> Tensor:
    """In bits, after each of the last tokens."""
    found = model(input_ids=torch.tensor([ids]), use_cache=False, logits_to_keep=_CHECKED_ROWS)
    logits: Tensor = found.logits[0, -_CHECKED_ROWS:]
    return logits.double().log_softmax(dim=1) / math.log(2)


def _check_causal(model: Any, ids: list[int]) -> None:
    """transformers loads BERT as a causal model too, though it reads ahead."""
    changed = [*ids[:-1], int(not ids[-1])]
    before, after = (_log_probabilities(model, tokens)[:-1] for tokens in (ids, changed))
    if (before - after).abs().max() > _LARGEST_ERROR:
        raise ArduoError(
            Reason.BAD_MODEL,
            f"this {model.config.model_type} model sees the words that follow; "
            "surprisal needs a causal language model, such as openai-community/gpt2",
        )


def _reference(model: Any, ids: list[int]) -> NDArray[np.float64]:
    """The surprisal and the entropy at each of the last tokens, by transformers."""
    logs = _log_probabilities(model, ids)[:-1]
    surprisal = -logs[torch.arange(len(logs)), ids[-len(logs) :]]
    return torch.stack([surprisal, -(logs.exp2() * logs).sum(dim=1)]).numpy()


def _check(
    model: LanguageModel, sample: list[list[int]], expected: list[NDArray[np.float64]]
) -> None:
    predicted = model.predict(sample, model.window, Call())
    for ids, predictions, wanted in zip(sample, predicted, expected, strict=True):
        found = np.stack([predictions.surprisal, predictions.entropy])[:, :-1]
        error = np.quantile(np.abs(found[:, -wanted.shape[1] :] - wanted).max(axis=0), 0.9)
        if not error <= _LARGEST_ERROR:
            raise ArduoError(
                Reason.BAD_MODEL,
                f"the export differs from transformers: of {len(ids)} tokens, "
                f"a tenth are off by {error:.2g} bits or more",
            )
