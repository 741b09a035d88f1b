"""Makes a tidy photo look as if a head-worn camera took it."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from captioner.picture import Picture, to_square

Frame = NDArray[np.float32]  # (2, 3): from the view to the photo, both spanning -1 to 1


def head_worn(picture: Picture, side: int, rng: np.random.Generator) -> tuple[Picture, Frame]:
    """A tilted, closer, cut-off, perhaps blurred or dim square view, and where it lies."""
    frame = _random_frame(rng)
    height, width = picture.shape[:2]
    large = 2 * side  # halved afterwards, so that it is smoothed as the device's pictures are
    from_view = np.array([[2 / large, 0, 1 / large - 1], [0, 2 / large, 1 / large - 1], [0, 0, 1]])
    to_photo = np.array([[width / 2, 0, (width - 1) / 2], [0, height / 2, (height - 1) / 2]])
    warped = cv2.warpAffine(
        picture,
        to_photo @ np.vstack([frame, [0, 0, 1]]) @ from_view,
        (large, large),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REFLECT,
    )
    view = to_square(np.asarray(warped, np.uint8), side)
    if rng.random() < 0.2:
        view = _blurred(view, rng)
    if rng.random() < 0.6:
        view = _relit(view, rng)
    return view, frame


def _random_frame(rng: np.random.Generator) -> Frame:
    closeness = rng.uniform(0.5, 0.75) if rng.random() < 0.25 else rng.uniform(0.75, 1)
    stretch = math.exp(rng.uniform(-0.15, 0.15))
    size = np.minimum(1, [closeness * stretch, closeness / stretch])
    tilt = math.radians(rng.normal(0, 12)) if rng.random() < 0.4 else 0
    if rng.random() < 0.1:  # a thing in the hand may be any way up
        tilt += rng.integers(1, 4) * math.pi / 2
    turn = np.array([[math.cos(tilt), -math.sin(tilt)], [math.sin(tilt), math.cos(tilt)]])
    centre = rng.uniform(-1, 1, 2) * (1 - size)
    mirror = rng.choice([-1, 1])
    return np.column_stack([turn * size * [mirror, 1], centre]).astype(np.float32)


def _blurred(view: Picture, rng: np.random.Generator) -> Picture:
    """Out of focus, or smeared by a turn of the head."""
    along, across = len(view) * rng.uniform(0.004, 0.014), rng.choice([0.2, 1])
    across_x, across_y = rng.permutation([1, across]) * along
    return np.asarray(cv2.GaussianBlur(view, (0, 0), across_x, sigmaY=across_y), np.uint8)


def _relit(view: Picture, rng: np.random.Generator) -> Picture:
    """Dimmer or brighter, with a slight cast: colour words must stay true."""
    gain = math.exp(rng.uniform(-0.8, 0.25)) * rng.uniform(0.93, 1.07, 3)
    levels = np.linspace(0, 1, 256)[:, None] ** math.exp(rng.uniform(-0.3, 0.3))
    table = np.clip(255 * levels * gain + rng.uniform(0, 12), 0, 255).astype(np.uint8)
    return np.asarray(cv2.LUT(view, table[None]), np.uint8)
