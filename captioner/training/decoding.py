"""Trains a decoder on cached features, with the encoder left as it is."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from pydantic import PositiveInt
from torch import Tensor

from captioner.training.decoder import Decoder
from captioner.training.features import Features
from captioner.training.hardware import DEVICE
from captioner.training.lessons import Lesson, lesson_losses
from captioner.training.trainer import Losses, Schedule, Step, train


class Fit(Schedule):
    views: PositiveInt = 1  # cached views of each photo: the plain one, then head-worn ones


def draw_regions(views: Sequence[Features], step: Step) -> Tensor:
    """One of the cached views of each of a step's photos."""
    chosen = step.rng.integers(len(views), size=len(step.rows))
    regions = np.concatenate([view[step.rows[chosen == i]] for i, view in enumerate(views)])
    places = np.argsort(np.argsort(chosen, kind="stable"))
    return torch.from_numpy(regions[places]).to(DEVICE).float()


def fit_decoder(
    decoder: Decoder,
    views: Sequence[Features],
    lessons: dict[int, Lesson],
    schedule: Schedule,
    state_file: Path,
) -> None:
    def losses(step: Step) -> Losses:
        return lesson_losses(
            decoder, draw_regions(views, step), [lessons[row] for row in step.rows]
        )

    train(decoder, losses, list(lessons), schedule, state_file)
