"""Fine-tunes an encoder under a linear head, pooling exactly as `Embed` does."""

import math
import random
from collections.abc import Generator, Iterable, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from torch import Tensor, nn

from arduo_api.call import Call
from arduo_api.errors import ArduoError, Reason
from arduo_api.tensors import to_tensor
from arduo_api.v1 import embedding_pb2 as pb
from arduo_services.embedding.export_cache import Known
from arduo_services.embedding.pooling import Plan, plans_for
from arduo_services.runtime.models import StoredModel, write_model
from arduo_services.runtime.seen import ROWS_FILE, digests
from arduo_services.training.graph import affine
from arduo_services.training.hub import for_training, load_pretrained, write_vocabulary
from arduo_services.training.loop import FastDropout, Schedule, fit

_SORTED_BATCHES = 20
_FEW_ROWS = 1000
"""Fewer give too few steps to learn a head from nothing, and too noisy a signal to stop early on."""
_PLAIN_ATTENTION_UP_TO = 128
"""On a CPU, the fused kernel's gradient is several times slower; it spares memory on long texts."""


class _Regressor(nn.Module):
    def __init__(self, encoder: Any, labels: int) -> None:
        super().__init__()
        self.encoder = for_training(encoder)
        self._fastest_attention = encoder.config._attn_implementation  # not all have a fused one
        # Most rows of this table get no gradient, and in XLM-R it is two thirds of the weights.
        encoder.get_input_embeddings().requires_grad_(False)
        self.dropout = FastDropout(0.1)
        self.head = nn.Linear(encoder.config.hidden_size, labels)
        for parameter in self.head.parameters():
            nn.init.zeros_(parameter)
        self.centre = nn.Buffer(torch.zeros(encoder.config.hidden_size))

    @torch.no_grad()
    def start_head(self, batches: Iterable[Sequence[Plan]], wanted: Tensor) -> None:
        """As a ridge regression on the vectors that the encoder gives now."""
        self.eval()
        vectors = torch.cat(list(map(self.pooled, batches)))
        ridge = RidgeCV(np.logspace(0, 4, 9), alpha_per_target=True)
        ridge.fit(vectors.cpu().double().numpy(), wanted.cpu().numpy())
        self.centre.copy_(vectors.mean(dim=0))
        self.head.weight.copy_(torch.tensor(ridge.coef_))

    def forward(self, plans: Sequence[Plan]) -> Tensor:
        vectors = self.pooled(plans)
        with torch.autocast(vectors.device.type, enabled=False):
            scores: Tensor = self.head(self.dropout(vectors - self.centre))
        return scores

    def pooled(self, plans: Sequence[Plan]) -> Tensor:
        windows = [(row, window) for row, found in enumerate(plans) for window, _ in found.windows]
        length = max(len(window.ids) for _, window in windows)
        ids = torch.full((len(windows), length), self.encoder.config.pad_token_id or 0)
        present = torch.zeros(len(windows), length, dtype=torch.bool)
        shares = torch.zeros(len(plans), len(windows), length)
        for place, (row, window) in enumerate(windows):
            ids[place, : len(window.ids)] = torch.tensor(window.ids)
            present[place, : len(window.ids)] = True
            shares[row, place, window.starts[0] : window.stops[0]] = 1 / plans[row].counts[0]
        device = self.head.weight.device
        plain = device.type == "cpu" and length <= _PLAIN_ATTENTION_UP_TO
        self.encoder.set_attn_implementation("eager" if plain else self._fastest_attention)
        hidden = self.encoder(input_ids=ids.to(device), attention_mask=present.to(device))
        with torch.autocast(device.type, enabled=False):
            states: Tensor = hidden.last_hidden_state.flatten(0, 1).float()
            return shares.to(device).flatten(1) @ states


def tune(
    request: pb.TuneEncoderRequest, base: Known, device: str, scratch: Path, call: Call
) -> Generator[pb.TuneEncoderResponse, None, tuple[StoredModel, pb.TunedEncoder]]:
    """Yields progress. Returns the encoder, in `scratch`, and its head."""
    options, examples = request.options, request.examples
    few = len(examples) < _FEW_ROWS
    options.patience = options.patience or (5 if few else 2)
    train, dev = _split(examples, options)
    torch.manual_seed(options.seed)
    pretrained = load_pretrained(base.source)
    vocabulary = write_vocabulary(pretrained, scratch, np.int8)
    window = pretrained.window
    pooling = pb.EmbedRequest(
        pooling=pb.POOLING_SPAN if examples[0].HasField("span") else pb.POOLING_CLS
    )
    plans = []
    for number, example in enumerate(examples):
        item = pb.EmbedItem(text=example.text, spans=[example.span])
        plans += plans_for([item], pooling, vocabulary, window, ())
        if error := plans[-1].errors.get(0):
            raise ArduoError(error.reason, f"example {number}: {error}")

    values = np.array([example.values[:] for example in examples])
    mean, deviation = values[train].mean(axis=0), values[train].std(axis=0)
    deviation = np.where(deviation > 0, deviation, values.std(axis=0))
    wanted = torch.tensor((values - mean) / deviation, dtype=torch.float32, device=device)
    network = _Regressor(pretrained.model, values.shape[1]).to(device)
    size = options.batch_size

    def by_length(rows: Sequence[int]) -> list[list[int]]:
        rows = sorted(rows, key=lambda row: len(plans[row].windows[0][0].ids))
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def batches(chance: random.Random) -> list[list[int]]:
        """Of like length, to spare padding, but not the same ones in each epoch."""
        rows, pool = chance.sample(train, len(train)), size * _SORTED_BATCHES
        found = [
            b for start in range(0, len(rows), pool) for b in by_length(rows[start : start + pool])
        ]
        return chance.sample(found, len(found))

    def planned(rows: list[int]) -> list[Plan]:
        call.check()
        return [plans[row] for row in rows]

    def squared_errors(rows: list[int]) -> Tensor:
        errors: Tensor = network(planned(rows)) - wanted[rows]
        return errors**2

    def dev_errors() -> Tensor:
        return torch.cat(list(map(squared_errors, by_length(dev)))).mean(dim=0)

    head_rate = 1e-3
    if few:
        ordered, head_rate = by_length(train), 3 * options.learning_rate
        network.start_head(map(planned, ordered), wanted[list(chain(*ordered))])
    groups = [
        {
            "params": [p for p in network.encoder.parameters() if p.requires_grad],
            "lr": options.learning_rate,
        },
        {"params": list(network.head.parameters()), "lr": head_rate},
    ]
    schedule = Schedule(options.epochs, options.seed, 0.1, 0.01, options.patience)
    for epoch, done, quality in fit(
        network,
        groups,
        batches,
        lambda rows: squared_errors(rows).mean(),
        lambda: -float(dev_errors().mean()),
        schedule,
    ):
        loss = None if quality is None else -quality
        yield pb.TuneEncoderResponse(
            progress=pb.TuningProgress(epoch=epoch, done=done, dev_loss=loss)
        )

    with torch.no_grad():
        rmse = dev_errors().sqrt().cpu().numpy() * deviation
    weights, bias = affine(network.cpu().head)
    bias = bias - network.centre.numpy() @ weights
    head = pb.TunedEncoder(
        weights=to_tensor((weights * deviation).astype(np.float32)),
        bias=to_tensor((bias * deviation + mean).astype(np.float32)),
        dev_rmse=rmse.tolist(),
        dev_examples=len(dev),
        dev_rows=dev,
    )
    pretrained.model.save_pretrained(saved := scratch / "weights")
    pretrained.tokenizer.save_pretrained(saved)
    seen = digests(examples)
    if (inherited := Path(base.source.name, ROWS_FILE)).is_file():
        seen = np.concatenate([seen, np.load(inherited)])
    np.save(saved / ROWS_FILE, np.unique(seen))
    about = {
        "description": f"Fine-tuned from {base.name} on {len(examples):,} examples",
        "base": {
            "name": base.name,
            "fingerprint": base.fingerprint,
            "revision": base.source.revision,
        },
        "training": {field.name: value for field, value in options.ListFields()},
    }
    files = {path.name: path for path in sorted(saved.iterdir())}
    return write_model(scratch / "model", "encoder", {"weights": "safetensors"}, files, about), head


def _split(
    examples: Sequence[pb.TuningExample], options: pb.TuningOptions
) -> tuple[list[int], list[int]]:
    def group(row: int) -> str:
        return examples[row].group or examples[row].text

    groups = [list(rows) for _, rows in groupby(sorted(range(len(examples)), key=group), group)]
    if len(groups) < 2:
        cause = (
            "all the examples have one text or target, so none can be held out to choose the epoch"
        )
        raise ArduoError(Reason.BAD_LABELS, cause)
    random.Random(options.seed).shuffle(groups)
    held_out = min(math.ceil(options.dev_share * len(groups)), len(groups) - 1)
    train, dev = (
        [row for rows in part for row in rows] for part in (groups[held_out:], groups[:held_out])
    )
    return train, dev
