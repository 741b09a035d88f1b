"""Where print is too small for the finder, so that it needs a close-up."""

from statistics import median
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from captioner.picture import Picture
from captioner.reading.boxes import Box

SMALL, THICK = 13, 7  # in the finder's pixels: a small line's size, and a blot's least height
LEAST_LETTER, LETTERS_IN_A_BLOT = 7, 40  # a length in the picture's pixels, and a count


class SmallPrint(NamedTuple):
    corners: NDArray[np.float32]  # around it
    size: float  # of its lines


def small_print(picture: Picture, boxes: list[Box], scale: float) -> SmallPrint | None:
    """`boxes` were found at that `scale`. None unless there is enough to be worth a close-up."""
    if scale >= 0.8:
        return None
    lines = [b for b in boxes if b.size * scale < SMALL and b.length > 12 * b.height]
    blots = {  # where the finder ran several lines together
        box: size
        for box in boxes
        if box.height * scale >= THICK and 0 < (size := _size_within(picture, box)) * scale < SMALL
    }
    if len(lines) < 4 and not blots:
        return None
    corners = [box.corners(1, 1) for box in lines] + [box.corners(4, 2) for box in blots]
    size = median([*(box.size for box in lines), *blots.values()])
    return SmallPrint(np.vstack(corners), size)


def _size_within(picture: Picture, box: Box) -> float:
    """That of the lines in a box, or 0 if it does not hold many separate letters."""
    grey = cv2.cvtColor(box.cut_from(picture, 0.5, 0.5), cv2.COLOR_RGB2GRAY)
    _, light = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)
    marks = 1 - light if light.mean() > 0.5 else light
    extents = cv2.connectedComponentsWithStats(marks)[2][1:, 2:4].max(1)
    letters = extents[(extents >= LEAST_LETTER) & (extents < len(grey) / 3)]
    return 1.7 * float(np.median(letters)) if len(letters) >= LETTERS_IN_A_BLOT else 0
