"""An encoder's regions for many photos, computed once and kept on disk."""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from captioner.graph import open_graph
from captioner.picture import Picture, read_picture, to_square
from captioner.training import workers
from captioner.training.augment import head_worn
from captioner.training.datasets import Photo
from captioner.training.encoders import Encoder
from captioner.training.hardware import DEVICE, mixed_precision
from captioner.training.quantise import encoder_graph

Regions = NDArray[np.float16]  # (photos, regions, channels)
RANGE_SAMPLES, CHUNK = 64, 64


@dataclass(frozen=True)
class Features:
    """A .npy file of regions. It is mapped anew at each read, so memory holds only those rows."""

    file: Path

    def __getitem__(self, rows: Sequence[int] | NDArray[np.intp]) -> Regions:
        return np.load(self.file, mmap_mode="r")[np.asarray(rows, np.intp)]


def squares(photos: Sequence[Photo], side: int) -> Picture:
    """(photos, side, side, 3): the photos as the device would give them to an encoder."""
    return np.stack([to_square(read_picture(photo.path), side) for photo in photos])


def range_samples(photos: Sequence[Photo], side: int) -> list[Picture]:
    """Training photos from all through the list, to set int8 ranges with."""
    training = [photo for photo in photos if photo.split == "train"]
    return list(squares(training[:: max(1, len(training) // RANGE_SAMPLES)], side))


def cached_features(
    encoder: Encoder, photos: Sequence[Photo], file: Path, view: int = 0
) -> Features:
    """View 0 is the plain photo. Any other number seeds a head-worn view of it."""
    if not workers.by_lead(file.exists):
        encode, partial = _fastest(encoder, photos), file.with_suffix(".partial")

        def chunk(number: int) -> Regions:
            own, rng = (
                photos[number * CHUNK : (number + 1) * CHUNK],
                np.random.default_rng([view, number]),
            )
            if not view:
                return encode(squares(own, encoder.side)).astype(np.float16)
            views = [head_worn(read_picture(photo.path), encoder.side, rng)[0] for photo in own]
            return encode(np.stack(views)).astype(np.float16)

        count = math.ceil(len(photos) / CHUNK)
        for number, regions in enumerate(
            workers.progress(workers.shared_out(chunk, count), file.stem, count)
        ):
            if workers.LEAD:
                if number == 0:
                    file.parent.mkdir(exist_ok=True)
                    shape = (len(photos), *regions.shape[1:])
                    np.lib.format.open_memmap(partial, "w+", np.float16, shape)
                np.load(partial, mmap_mode="r+")[number * CHUNK : (number + 1) * CHUNK] = regions
        workers.by_lead(lambda: partial.replace(file))
    return Features(file)


def _fastest(encoder: Encoder, photos: Sequence[Photo]) -> Callable[[Picture], NDArray[np.float32]]:
    """On a processor, the device's own int8 graph is up to three times as fast as torch."""
    if DEVICE.type == "cpu":
        model = encoder_graph(encoder, range_samples(photos, encoder.side))
        graph = open_graph(model, torch.get_num_threads())
        return lambda pixels: np.concatenate(
            [graph.run(None, {"pixels": p[None]})[0] for p in pixels]
        )
    frozen = deepcopy(encoder).eval().requires_grad_(False).to(DEVICE)
    encode = mixed_precision()(frozen)
    return lambda pixels: encode(torch.from_numpy(pixels).to(DEVICE)).float().cpu().numpy()
