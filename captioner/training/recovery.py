"""Trains the encoder too: on the captions, and towards the cached features of teachers."""

import math
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch
from pydantic import Field, NonNegativeInt
from torch import Tensor, nn
from torch.nn import functional

from captioner.picture import read_picture
from captioner.training.augment import head_worn
from captioner.training.batch_norm import batch_normalised
from captioner.training.datasets import Photo
from captioner.training.encoders import Encoder
from captioner.training.features import Features, squares
from captioner.training.hardware import DEVICE, mixed_precision
from captioner.training.lessons import Lesson, lesson_losses
from captioner.training.network import Network
from captioner.training.trainer import Losses, Schedule, Step, train

START_PHOTOS = 768  # to fit the projections and the batch statistics before the first step


class Recovery(Schedule):
    teachers: dict[str, tuple[float, float]] = Field(default={})  # weights at the start and the end
    captions: tuple[float, float] = (1, 1)
    augment: bool = True
    batch_norm: bool = False
    frozen_blocks: NonNegativeInt = 0  # the first ones, which are the slowest to train


class Projection(nn.Module):
    """Predicts a teacher's regions, scaled to unit variance, from the student's."""

    def __init__(self, student: Tensor, teacher: Tensor) -> None:
        super().__init__()
        self.scale = float(teacher.var((0, 1)).mean().rsqrt())
        self.student_scale = float(student.square().mean().rsqrt())
        self.whole = _fitted(student[:, 0] * self.student_scale, teacher[:, 0] * self.scale)
        self.grid = _fitted(
            student[:, 1:].flatten(0, 1) * self.student_scale,
            teacher[:, 1:].flatten(0, 1) * self.scale,
        )

    def forward(self, student: Tensor, teacher: Tensor) -> Tensor:
        student, teacher = student * self.student_scale, teacher * self.scale
        whole = functional.mse_loss(self.whole(student[:, 0]), teacher[:, 0])
        return whole + functional.mse_loss(self.grid(student[:, 1:]), teacher[:, 1:])


def _fitted(inputs: Tensor, targets: Tensor) -> nn.Linear:
    """A linear layer that starts at the ridge solution."""
    centred = inputs - inputs.mean(0)
    energy = centred.T @ centred
    energy.diagonal().add_(0.5 * energy.diagonal().mean() * len(energy) / len(inputs) + 1e-3)
    weight = torch.linalg.solve(energy, centred.T @ targets)
    layer = nn.Linear(inputs.shape[1], targets.shape[1], device=inputs.device)
    layer.load_state_dict({"weight": weight.T, "bias": targets.mean(0) - inputs.mean(0) @ weight})
    return layer


def seen_through(teacher: Tensor, frames: Tensor, regions: int) -> Tensor:
    """A teacher's regions of whole photos, resampled to the student's grid over each view.

    This is what lets one cached pass of a teacher serve every crop and tilt.
    """
    side, student_side = math.isqrt(teacher.shape[1] - 1), math.isqrt(regions - 1)
    grid = teacher[:, 1:].unflatten(1, (side, side)).permute(0, 3, 1, 2)
    points = functional.affine_grid(frames, [len(frames), 1, student_side, student_side], False)
    moved = functional.grid_sample(
        grid, points.float(), padding_mode="reflection", align_corners=False
    )
    return torch.cat([teacher[:, :1], moved.flatten(2).transpose(1, 2)], 1)


def recover(
    network: Network,
    photos: Sequence[Photo],
    lessons: dict[int, Lesson],
    teachers: Mapping[str, Features],
    recovery: Recovery,
    state_file: Path,
) -> None:
    encoder = network.encoder

    def views(rows: Sequence[int], rng: np.random.Generator | None) -> tuple[Tensor, Tensor]:
        if rng:
            pairs = [head_worn(read_picture(photos[row].path), encoder.side, rng) for row in rows]
            pixels, frames = map(np.stack, zip(*pairs, strict=True))
        else:
            pixels = squares([photos[row] for row in rows], encoder.side)
            frames = np.tile(np.eye(2, 3, dtype=np.float32), (len(rows), 1, 1))
        return torch.from_numpy(pixels).to(DEVICE), torch.from_numpy(frames).to(DEVICE)

    def targets(name: str, rows: Sequence[int], frames: Tensor, regions: Tensor) -> Tensor:
        cached = torch.from_numpy(teachers[name][rows]).to(DEVICE).float()
        with torch.autocast(DEVICE.type, enabled=False):
            return seen_through(cached, frames, regions.shape[1])

    def losses(step: Step) -> Losses:
        def weight(ends: tuple[float, float]) -> float:
            return ends[0] + step.progress * (ends[1] - ends[0])

        rows = step.rows.tolist()
        pixels, frames = views(rows, step.rng if recovery.augment else None)
        regions = encoder(pixels)
        found = {
            name: weight(ends) * projections[name](regions, targets(name, rows, frames, regions))
            for name, ends in recovery.teachers.items()
        }
        if weight(recovery.captions):
            own = lesson_losses(network.decoder, regions, [lessons[row] for row in rows])
            found |= {name: weight(recovery.captions) * loss for name, loss in own.items()}
        return found

    count = min(START_PHOTOS, len(lessons), math.ceil(recovery.epochs * len(lessons) / 4) + 8)
    rows = np.random.default_rng(recovery.seed).permutation(list(lessons))[:count].tolist()
    pixels, frames = views(rows, None)
    with batch_normalised(encoder, pixels[:128]) if recovery.batch_norm else nullcontext():
        projections = nn.ModuleDict()
        if recovery.teachers:
            regions = encode(encoder, pixels)
            for name in recovery.teachers:
                projections[name] = Projection(regions, targets(name, rows, frames, regions))
        model = nn.ModuleDict(
            {"encoder": encoder, "decoder": network.decoder, "heads": projections}
        )
        encoder.blocks[: recovery.frozen_blocks].requires_grad_(False)
        train(model, losses, list(lessons), recovery, state_file)
        encoder.requires_grad_(True)
    network.provenance.encoder_changed = True


@torch.no_grad()
def encode(encoder: Encoder, pixels: Tensor) -> Tensor:
    with mixed_precision():
        return torch.cat([encoder(chunk) for chunk in pixels.split(16)]).float()
