"""A quick measure of any network, as the device would run it, without calibrating a bundle."""

import statistics
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from captioner.bundle import Bundle
from captioner.errors import EarsightError
from captioner.look import Look
from captioner.picture import read_picture
from captioner.training.datasets import Photo
from captioner.training.export import Experience, Export, export
from captioner.training.features import range_samples
from captioner.training.hardware import DEVICE
from captioner.training.metrics import caption_scores
from captioner.training.network import Network
from captioner.training.recovery import encode


@dataclass(frozen=True)
class Trial:
    captions: list[list[str]]
    scores: dict[str, float]  # of those captions, and the median `latency_ms`


def validation_sample(photos: Sequence[Photo], count: int) -> list[Photo]:
    validation = [photo for photo in photos if photo.split == "val"]
    if not validation:
        raise EarsightError("scoring a model needs validation photos, and the data has none")
    return validation[:: max(1, len(validation) // count)][:count]


def slight_experience(network: Network, photos: Sequence[Photo]) -> Experience:
    """Enough for a model that is not calibrated, and so never asks how familiar a photo is."""
    samples = range_samples(photos, network.encoder.side)
    few = torch.tensor(np.stack(samples[:8]), device=DEVICE)
    return Experience(samples, encode(network.encoder, few)[:, 0].cpu())


def trial(network: Network, photos: Sequence[Photo], chosen: Sequence[Photo]) -> Trial:
    """On the `chosen` photos in int8, with ranges from the training ones among `photos`."""
    experience, captions, times_ms = slight_experience(network, photos), [], []
    with tempfile.TemporaryDirectory() as scratch:
        export({"glance": network}, {"glance": experience}, Export(), Path(scratch, "bundle"))
        look = Look(Bundle(Path(scratch, "bundle")), "glance")
    for photo in chosen:
        start, style = time.perf_counter(), network.vocabulary.styles.index(photo.style)
        captions.append(look.see(read_picture(photo.path), style).words)
        times_ms.append(1000 * (time.perf_counter() - start))
    scores = caption_scores(captions, [photo.captions for photo in chosen])
    return Trial(captions, scores | {"latency_ms": round(statistics.median(times_ms), 2)})
