"""The training loop: AdamW, warm-up and linear decay, a checkpoint each epoch, the best kept."""

import logging
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

Batch = TypeVar("Batch")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    epochs: int
    seed: int = 0
    warm_up: float = 0.04
    weight_decay: float = 0.05


class FastDropout(nn.Module):
    """Dropout that cuts its mask from a bank of noise; drawing one is a third of a CPU's step."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self._bank = torch.empty(0)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return values
        size = values.numel()
        if len(self._bank) < 2 * size or self._bank.dtype != values.dtype:
            kept = torch.rand(4 * size, device=values.device) >= self.rate
            self._bank = (kept / (1 - self.rate)).to(values.dtype)
        start = int(torch.randint(len(self._bank) - size, ()))
        return values * self._bank[start : start + size].view(values.shape)


def fit(
    network: nn.Module,
    groups: list[dict[str, Any]],
    batches: Callable[[random.Random], Sequence[Batch]],
    loss: Callable[[Batch], Tensor],
    quality: Callable[[], float],
    schedule: Schedule,
    checkpoint: Path,
) -> None:
    """Trains `network`, resuming from `checkpoint`, and leaves it at its epoch of best `quality`.

    `groups` are the optimiser's parameter groups, each with its peak "lr".
    """
    peaks = [group["lr"] for group in groups]
    optimiser = torch.optim.AdamW(
        groups, betas=(0.9, 0.98), weight_decay=schedule.weight_decay, fused=True
    )
    state: dict[str, Any] = {"epoch": 0, "quality": -float("inf")}
    if checkpoint.exists():
        state = torch.load(checkpoint, weights_only=True)
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
    bf16 = torch.cpu._is_avx512_bf16_supported()

    for epoch in range(state["epoch"], schedule.epochs):
        started = time.monotonic()
        torch.manual_seed(schedule.seed + epoch)
        network.train()
        steps = batches(random.Random(schedule.seed + epoch))
        for step, batch in enumerate(steps):
            done = (epoch + (step + 0.5) / len(steps)) / schedule.epochs
            rate = min(done / schedule.warm_up, (1 - done) / (1 - schedule.warm_up))
            for group, peak in zip(optimiser.param_groups, peaks, strict=True):
                group["lr"] = peak * rate
            with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
                value = loss(batch)
            value.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
            optimiser.step()
            optimiser.zero_grad()

        network.eval()
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            reached = quality()
        weights = {name: value.clone() for name, value in network.state_dict().items()}
        state |= {"epoch": epoch + 1, "network": weights, "optimiser": optimiser.state_dict()}
        if reached > state["quality"]:
            state |= {"quality": reached, "best": weights}
        torch.save(state, partial := checkpoint.with_suffix(".partial"))
        partial.replace(checkpoint)
        log.info("epoch %d: %.4f (%.0f s)", epoch + 1, reached, time.monotonic() - started)

    network.load_state_dict(state["best"])
    network.eval()
