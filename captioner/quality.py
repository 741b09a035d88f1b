"""The picture check: is there anything here that a model could see?"""

import cv2
import numpy as np
from numpy.typing import NDArray

from captioner.description import Flaw
from captioner.picture import Picture, shrunk, to_square

Grey = NDArray[np.float32]

FINE_SIDE, COARSE_SIDE = 128, 32
DARKEST_HIGHLIGHT = 20  # of 255; a dim room or a dark screen with text has something brighter
PLAIN = 8  # detail below this, in grey levels, is an even surface and sensor noise
SOFTEST = 0.16  # fine detail over coarse; about what a blur of 1.3% of the width leaves
SOFTEST_CLIPPED = 0.35  # where most is clipped to black or white, which steepens blurred edges
SMEARED = 0.28  # along one direction, while the other stays much sharper


def find_flaw(picture: Picture) -> Flaw | None:
    """Crisp detail makes a picture usable. Without it, light and colour name the cause."""
    square = to_square(shrunk(picture), FINE_SIDE)
    grey = _grey(square)
    if _peak(square) < DARKEST_HIGHLIGHT:
        return "dark"
    bright, dark = np.mean(grey > 240) > 0.5, np.mean(grey < 25) > 0.5
    (weak, weak_coarse), (strong, strong_coarse) = sorted(_details(grey))
    if strong < PLAIN:
        soft = max(weak_coarse, strong_coarse) >= PLAIN
    else:
        softest = SOFTEST_CLIPPED if bright or dark else SOFTEST
        smeared = weak < SMEARED * min(weak_coarse, 0.8 * strong) and weak_coarse >= PLAIN
        soft = smeared or weak + strong < softest * (weak_coarse + strong_coarse)
        if not soft:
            return None
    red, green, blue, _ = cv2.mean(square)
    if red > 3 * max(green, blue):  # light through a finger
        return "covered"
    if bright or dark:
        return "bright" if bright else "dark"
    return "blurred" if soft else None


def sharpness(picture: Picture) -> float:
    """For comparing frames of one scene: higher is sharper."""
    grey = _grey(to_square(shrunk(picture), FINE_SIDE))
    return float(np.abs(cv2.Laplacian(grey, cv2.CV_32F)).mean())


def _grey(square: Picture) -> Grey:
    return cv2.cvtColor(square, cv2.COLOR_RGB2GRAY).astype(np.float32)


def _details(grey: Grey) -> list[tuple[float, float]]:
    """The strongest edges seen closely and from afar. Blur weakens only the first.

    Across and down are measured apart, because a turn of the head smears only one of them.
    """
    coarse = cv2.resize(grey, (COARSE_SIDE, COARSE_SIDE), interpolation=cv2.INTER_AREA)
    return [
        (_peak(np.abs(np.diff(grey, 2, axis))), _peak(np.abs(np.diff(coarse, 2, axis))))
        for axis in (0, 1)
    ]


def _peak(values: NDArray[np.generic]) -> float:
    """The 99.5th percentile: unlike the maximum, a glint or a hot pixel does not move it."""
    rank = values.size - 1 - values.size // 200
    return float(np.partition(values, rank, axis=None)[rank])
