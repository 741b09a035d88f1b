"""An encoder's regions for many photos, computed once and kept on disk."""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from captioner.graph import open_graph
from captioner.picture import Picture, read_picture, to_square
from captioner.training.augment import head_worn
from captioner.training.datasets import Photo
from captioner.training.encoders import Encoder
from captioner.training.hardware import DEVICE, mixed_precision
from captioner.training.quantise import encoder_graph

Features = NDArray[np.float16]  # (photos, regions, channels), mapped from disk
RANGE_SAMPLES, CHUNK = 64, 64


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
    if not file.exists():
        partial, store = file.with_suffix(".partial"), None
        encode = _fastest(encoder, photos)
        for start, pixels in _chunks(photos, encoder.side, view, file.stem):
            regions = encode(pixels)
            if store is None:
                shape = (len(photos), *regions.shape[1:])
                store = np.lib.format.open_memmap(partial, "w+", np.float16, shape)
            store[start : start + CHUNK] = regions
        partial.replace(file)
    return np.load(file, mmap_mode="r")


def _chunks(
    photos: Sequence[Photo], side: int, view: int, title: str
) -> Iterator[tuple[int, Picture]]:
    rng = np.random.default_rng(view)
    for start in tqdm(range(0, len(photos), CHUNK), title, mininterval=10):
        chunk = photos[start : start + CHUNK]
        if view:
            yield start, np.stack([head_worn(read_picture(p.path), side, rng)[0] for p in chunk])
        else:
            yield start, squares(chunk, side)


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
