"""A quick measure of a network in the middle of pruning, as the device would run it."""

import statistics
import tempfile
import time
from collections.abc import Sequence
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


def trial(network: Network, photos: Sequence[Photo], count: int) -> dict[str, float]:
    """Caption scores and median `latency_ms` in int8, on `count` of the validation photos."""
    validation = [photo for photo in photos if photo.split == "val"]
    if not validation:
        raise EarsightError("scored_photos needs validation photos, and the data has none")
    chosen = validation[:: max(1, len(validation) // count)][:count]
    samples = range_samples(photos, network.encoder.side)
    wholes = encode(network.encoder, torch.tensor(np.stack(samples), device=DEVICE))[:, 0].cpu()
    captions, times_ms = [], []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "bundle")
        export({"glance": network}, {"glance": Experience(samples, wholes)}, Export(), folder)
        look = Look(Bundle(folder), "glance")
        for photo in chosen:
            start, style = time.perf_counter(), network.vocabulary.styles.index(photo.style)
            captions.append(look.see(read_picture(photo.path), style).words)
            times_ms.append(1000 * (time.perf_counter() - start))
    scores = caption_scores(captions, [photo.captions for photo in chosen])
    return scores | {"latency_ms": round(statistics.median(times_ms), 2)}
