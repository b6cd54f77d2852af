"""The training loop: AdamW, warm-up and linear decay, a checkpoint each epoch, the best kept."""

import logging
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from arduo_api.errors import ArduoError, Reason

Batch = TypeVar("Batch")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    epochs: int
    seed: int = 0
    warm_up: float = 0.04
    weight_decay: float = 0.05
    patience: int | None = None
    """Stop after this many epochs with no gain."""


class Progress(NamedTuple):
    epoch: int
    done: float
    quality: float | None = None
    """At the end of an epoch."""


class FastDropout(nn.Module):
    """Dropout that cuts its mask from a bank of noise; drawing one is a third of a CPU's step."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.p = rate  # as in `nn.Dropout`, where some models read it
        self._bank = torch.empty(0)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.p:
            return values
        size = values.numel()
        if len(self._bank) < 2 * size or self._bank.dtype != values.dtype:
            kept = torch.rand(4 * size, device=values.device) >= self.p
            self._bank = (kept / (1 - self.p)).to(values.dtype)
        start = int(torch.randint(len(self._bank) - size, ()))
        return values * self._bank[start : start + size].view(values.shape)


def has_bf16(device: str) -> bool:
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def _optimisers(groups: list[dict[str, Any]], weight_decay: float) -> list[torch.optim.Optimizer]:
    """AdamW; but Muon for groups marked "muon", whose matrices it trains from scratch in fewer steps."""
    usual = [group for group in groups if not group.get("muon")]
    marked = [group for group in groups if group.get("muon")]
    found: list[torch.optim.Optimizer] = [
        torch.optim.AdamW(usual, betas=(0.9, 0.98), weight_decay=weight_decay, fused=True)
    ]
    if marked:
        found.append(
            torch.optim.Muon(marked, weight_decay=weight_decay, adjust_lr_fn="match_rms_adamw")
        )
    return found


def fit(
    network: nn.Module,
    groups: list[dict[str, Any]],
    batches: Callable[[random.Random], Sequence[Batch]],
    loss: Callable[[Batch], Tensor],
    quality: Callable[[], float],
    schedule: Schedule,
    checkpoint: Path | None = None,
) -> Iterator[Progress]:
    """Trains `network` as it is iterated, and leaves it at its epoch of best `quality`.

    `groups` are the parameter groups, each with its peak "lr". With `checkpoint`, it saves there
    after each epoch, and resumes from there.
    """
    optimisers = _optimisers(groups, schedule.weight_decay)
    peaks = [group["lr"] for optimiser in optimisers for group in optimiser.param_groups]
    state: dict[str, Any] = {"epoch": 0, "quality": -math.inf}
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, weights_only=True)
        network.load_state_dict(state["network"])
        if state["epoch"] < schedule.epochs:
            for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
                optimiser.load_state_dict(saved)
    groups = [group for optimiser in optimisers for group in optimiser.param_groups]
    device = next(network.parameters()).device.type
    autocast = partial(torch.autocast, device, torch.bfloat16, enabled=has_bf16(device))

    fruitless = 0
    for epoch in range(state["epoch"], schedule.epochs):
        torch.manual_seed(schedule.seed + epoch)
        network.train()
        steps = batches(random.Random(schedule.seed + epoch))
        for step, batch in enumerate(steps):
            done = (epoch + (step + 0.5) / len(steps)) / schedule.epochs
            rate = min(done / schedule.warm_up, (1 - done) / (1 - schedule.warm_up))
            for group, peak in zip(groups, peaks, strict=True):
                group["lr"] = peak * rate
            with autocast():
                value = loss(batch)
            value.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
            yield Progress(epoch + 1, done)

        network.eval()
        with torch.no_grad(), autocast():
            reached = quality()
        if not math.isfinite(reached):
            raise ArduoError(Reason.NON_FINITE, "training diverged; lower the learning rate")
        fruitless += 1
        if reached > state["quality"]:
            best = {name: value.clone() for name, value in network.state_dict().items()}
            state, fruitless = state | {"quality": reached, "best": best}, 0
        if checkpoint:
            now = {
                "network": network.state_dict(),
                "optimisers": [o.state_dict() for o in optimisers],
            }
            torch.save(
                state | now | {"epoch": epoch + 1}, draft := checkpoint.with_suffix(".partial")
            )
            draft.replace(checkpoint)
        log.info("epoch %d: %.4f", epoch + 1, reached)
        yield Progress(epoch + 1, (epoch + 1) / schedule.epochs, reached)
        if fruitless == schedule.patience:
            break

    network.load_state_dict(state["best"])
    network.eval()
