"""A compact code of how the thing in a picture looks. The cosine of two says how alike they are."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from captioner.picture import Picture, to_square

Appearance = NDArray[np.float32]  # of unit length
Floats = NDArray[np.float32]

VERSION = 1  # of the sums here; codes of different versions cannot be compared
CELL = 4  # pixels along a region's side, for its colours
# DINOv2 tells a helmet from a phone, but hardly a red helmet from a blue one.
COLOUR_SHARE = 2 / 3
PALETTE = np.array(  # CIELAB: grey, red, green, blue and yellow, at four lightnesses
    [
        [light, *hue]
        for light in (10, 35, 60, 85)
        for hue in ((0, 0), (35, 20), (-25, 20), (10, -35), (5, 40))
    ],
    np.float32,
)


def appearance_of(picture: Picture, regions: Floats) -> Appearance:
    """From the close look's regions of the picture."""
    units = regions / np.linalg.norm(regions, axis=1, keepdims=True)
    colours = _colours(picture, _prominence(units[0], units[1:]))
    parts = [units[0] * math.sqrt(1 - COLOUR_SHARE), np.sqrt(colours * COLOUR_SHARE)]
    return np.concatenate(parts, dtype=np.float32)


def _prominence(whole: Floats, grid: Floats) -> Floats:
    """Weights for the regions that are central, like the whole, and unlike the picture's rim."""
    side = math.isqrt(len(grid))
    offsets = np.indices((side, side)).reshape(2, -1) - (side - 1) / 2
    rim = grid[np.abs(offsets).max(0) == (side - 1) / 2]
    like_rim = np.sort(np.einsum("ac,bc->ab", grid, rim))[:, -6:].mean(1)
    like_whole, central = np.einsum("ac,c->a", grid, whole), -np.square(offsets).sum(0)
    score = _standard(like_whole) + _standard(central) - 1.5 * _standard(like_rim)
    return np.exp(score - score.max()).reshape(side, side)


def _standard(values: Floats) -> Floats:
    return (values - values.mean()) / (values.std() + 1e-6)


def _colours(picture: Picture, weights: Floats) -> Floats:
    """The share of each of the palette's colours, whatever the exposure and the light's tint."""
    pixels = to_square(picture, CELL * len(weights)).astype(np.float32)
    white = pixels[pixels.mean(2) >= np.quantile(pixels.mean(2), 0.9)].mean(0) + 1
    pixels *= np.sqrt(white.mean() / white)  # only halfway, since it may be the thing's own colour
    pixels *= 0.9 / max(1, np.quantile(pixels.mean(2), 0.95))
    lab = cv2.cvtColor(pixels.clip(0, 1), cv2.COLOR_RGB2Lab).reshape(-1, 1, 3)
    distances = np.square((lab - PALETTE) * np.array([1, 0.8, 0.8], np.float32)).sum(2)
    nearness = np.exp((distances.min(1, keepdims=True) - distances) / 200)
    each = weights.repeat(CELL, 0).repeat(CELL, 1).ravel()
    return np.average(nearness / nearness.sum(1, keepdims=True), 0, each)
