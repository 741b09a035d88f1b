"""The one training loop: seeded, with progress, and resumable after a kill."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, NonNegativeFloat, PositiveInt
from torch import Tensor, nn
from torch.optim import Optimizer

from captioner.errors import EarsightError
from captioner.training import workers
from captioner.training.hardware import DEVICE, mixed_precision
from captioner.training.muon import Muon
from captioner.training.network import load_tensors, save_tensors

SAVE_EVERY_S = 60
WARM_UP = 0.04  # the share of steps over which the rate rises; it then falls to nothing


class Schedule(BaseModel, extra="forbid"):
    epochs: NonNegativeFloat
    most_steps: PositiveInt = 10**9
    batch: PositiveInt = 64
    decoder_rate: NonNegativeFloat = 2e-3
    encoder_rate: NonNegativeFloat = 0
    encoder_optimiser: Literal["adam", "muon"] = "adam"
    weight_decay: NonNegativeFloat = 0.05
    seed: int = 0


@dataclass(frozen=True)
class Step:
    rows: NDArray[np.intp]  # which examples to learn from
    rng: np.random.Generator
    progress: float  # from 0 to 1


Losses = dict[str, Tensor]


def train(
    model: nn.Module,
    losses_of: Callable[[Step], Losses],
    rows: Sequence[int],
    schedule: Schedule,
    state_file: Path,
) -> None:
    """Minimises the sum of the losses. Parameters under `encoder` learn at the encoder's rate.

    Each step's randomness comes from its number, so a resumed run ends as an unbroken one does.
    """
    batch = min(schedule.batch, len(rows))
    if batch < workers.count():
        raise EarsightError(f"a batch of {batch} cannot be shared among {workers.count()} workers")
    per_epoch = len(rows) // batch
    steps = min(math.ceil(schedule.epochs * per_epoch), schedule.most_steps)
    optimisers = _optimisers(model.to(DEVICE).train(), schedule)
    first = _resume(state_file, model, optimisers) if workers.by_lead(state_file.exists) else 0
    groups = [(group, group["lr"]) for each in optimisers for group in each.param_groups]
    objective: nn.Module = _Objective(model, losses_of)
    if workers.count() > 1:
        objective = nn.parallel.DistributedDataParallel(objective, find_unused_parameters=True)
    saved_at, recent = time.monotonic(), dict[str, float]()
    bar = workers.progress(range(first, steps), state_file.stem, steps, first)
    for number in bar:
        epoch, place = divmod(number, per_epoch)
        if place == 0 or number == first:
            order = np.random.default_rng([schedule.seed, epoch]).permutation(rows)
        rng = np.random.default_rng([schedule.seed, epoch, place + 1, workers.rank()])
        torch.manual_seed(int(rng.integers(2**62)))
        own = order[place * batch :][:batch][workers.rank() :: workers.count()]
        model.zero_grad()
        with mixed_precision():
            losses = objective(Step(own, rng, number / steps))
        torch.stack(list(losses.values())).sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0, error_if_nonfinite=True)
        for group, rate in groups:
            group["lr"] = rate * min((number + 1) / (WARM_UP * steps), 1 - number / steps)
        for optimiser in optimisers:
            optimiser.step()
        for name, loss in losses.items():
            recent[name] = 0.95 * recent.get(name, loss.item()) + 0.05 * loss.item()
        bar.set_postfix(recent, refresh=False)
        if workers.LEAD and time.monotonic() - saved_at > SAVE_EVERY_S:
            _save(state_file, model, optimisers, number + 1)
            saved_at = time.monotonic()
    for buffer in model.buffers() if workers.count() > 1 else ():
        torch.distributed.broadcast(buffer, 0)  # each worker has its own last batch statistics
    model.eval().zero_grad()


class _Objective(nn.Module):
    """DistributedDataParallel needs the whole forward pass inside one module."""

    def __init__(self, model: nn.Module, losses_of: Callable[[Step], Losses]) -> None:
        super().__init__()
        self.model, self.forward = model, losses_of


def _optimisers(model: nn.Module, schedule: Schedule) -> list[Optimizer]:
    filters, by_setting = [], defaultdict(list)
    for name, parameter in model.named_parameters():
        in_encoder = name.startswith("encoder.")
        if in_encoder and schedule.encoder_optimiser == "muon" and parameter.ndim == 4:
            filters.append(parameter)
        else:
            rate = schedule.encoder_rate if in_encoder else schedule.decoder_rate
            by_setting[rate, schedule.weight_decay * (parameter.ndim > 1)].append(parameter)
    groups = [
        {"params": parameters, "lr": rate, "weight_decay": decay}
        for (rate, decay), parameters in by_setting.items()
    ]
    adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    return [adam, Muon(filters, schedule.encoder_rate)] if filters else [adam]


def _save(file: Path, model: nn.Module, optimisers: Sequence[Optimizer], step: int) -> None:
    tensors = dict(model.state_dict())
    for which, optimiser in enumerate(optimisers):
        for parameter, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{which}/{parameter}/{name}": value for name, value in state.items()}
    save_tensors(file, tensors, step=str(step))


def _resume(file: Path, model: nn.Module, optimisers: Sequence[Optimizer]) -> int:
    tensors, notes = load_tensors(file)
    model.load_state_dict({name: value for name, value in tensors.items() if "/" not in name})
    for which, optimiser in enumerate(optimisers):
        parameters = [each for group in optimiser.param_groups for each in group["params"]]
        state = defaultdict[int, dict[str, Tensor]](dict)
        for key, value in tensors.items():
            if key.startswith(f"{which}/"):
                _, number, name = key.split("/")
                parameter = parameters[int(number)]
                # The fused optimiser needs its moments laid out in memory as their parameter is.
                laid_out = torch.empty_like(parameter).copy_(value) if value.ndim else value
                state[int(number)][name] = laid_out
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return int(notes["step"])
