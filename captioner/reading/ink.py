"""From the finder's chance that each pixel is text, to lines."""

import math
from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from captioner.reading.boxes import Box
from captioner.reading.merging import merged

Ink = NDArray[np.float32]

INKED, LINE = 0.2, 0.4  # the least chance: for a pixel, and over a line
FAINT, FAINT_LENGTH = 0.005, 5  # a far lower chance will do along a streak that many heights long
MOST_LINES = 400


def lines_in(ink: Ink, scale: NDArray[np.float64]) -> list[Box]:
    """The largest first. `scale` takes the finder's pixels to the picture's."""
    clear = [box for box, _ in _patches(ink, INKED, scale) if box.ink >= LINE]
    faint = [
        box
        for box, thickness in _patches(ink, FAINT, scale)
        if thickness >= 4 and box.length >= FAINT_LENGTH * box.height
    ]
    return _largest(merged(_largest(clear), _largest(faint)))


def _largest(boxes: list[Box]) -> list[Box]:
    return sorted(boxes, key=lambda box: -box.size)[:MOST_LINES]


def _patches(ink: Ink, least: float, scale: NDArray[np.float64]) -> Iterator[tuple[Box, float]]:
    """Each as a box in the picture, and its thickness as the finder saw it."""
    mask = cv2.dilate((ink > least).view(np.uint8), np.ones((2, 2), np.uint8))
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if (thickness := min(cv2.minAreaRect(outline)[1])) >= 2:
            (x, y), (a, b), degrees = cv2.minAreaRect((outline * scale).astype("f"))
            angle = math.radians(degrees + 90 * (b > a))
            yield Box(x, y, max(a, b), min(a, b), angle, _mean_within(ink, outline)), thickness


def _mean_within(ink: Ink, outline: cv2.typing.MatLike) -> float:
    x, y, width, height = cv2.boundingRect(outline)
    inside = cv2.fillPoly(np.zeros((height, width), np.uint8), [outline], (1,), offset=(-x, -y))
    return cv2.mean(ink[y : y + height, x : x + width], inside)[0]
