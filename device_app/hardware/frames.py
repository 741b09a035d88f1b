"""Which frame of a stream to describe."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from captioner.quality import sharpness
from device_app.shot import Shot

SETTLED_AFTER_S = 1.5  # exposure gets this long from the start of the stream
SETTLED_FRAMES = 5
SETTLED_LEVELS = 4.0  # of 255: how far brightness may drift over those frames
STEADY_LEVELS = 3.0  # of 255: the mean change between the thumbnails of a steady view
MOST_CANDIDATES = 5
MOST_WAIT_S = 0.25  # for a steady view, on a camera that is too slow for that many candidates


@dataclass(frozen=True)
class Frame:
    shot: Shot
    taken_s: float
    stream_age_s: float

    @cached_property
    def thumbnail(self) -> NDArray[np.float32]:
        grey = cv2.cvtColor(self.shot.picture, cv2.COLOR_RGB2GRAY)
        return cv2.resize(grey, (40, 30), interpolation=cv2.INTER_AREA).astype(np.float32)


def choose(frames: Iterable[Frame], pressed_s: float) -> Shot:
    """The first steady frame exposed after the press, or else the sharpest of the first few."""
    candidates: list[Frame] = []
    for before, frame in pairwise(_once_settled(frames)):
        if before.taken_s < pressed_s:  # a frame's exposure can begin when the last one's ends
            continue
        if np.abs(frame.thumbnail - before.thumbnail).mean() < STEADY_LEVELS:
            return frame.shot
        candidates.append(frame)
        waited_s = frame.taken_s - candidates[0].taken_s
        if len(candidates) == MOST_CANDIDATES or waited_s > MOST_WAIT_S:
            break
    return max((frame.shot for frame in candidates), key=lambda shot: sharpness(shot.picture))


def _once_settled(frames: Iterable[Frame]) -> Iterator[Frame]:
    stream = iter(frames)
    levels: deque[float] = deque(maxlen=SETTLED_FRAMES)
    for frame in stream:
        levels.append(float(frame.thumbnail.mean()))
        level = len(levels) == SETTLED_FRAMES and max(levels) - min(levels) < SETTLED_LEVELS
        clipped = not 15 < levels[-1] < 240  # stays level while the exposure is still moving
        if frame.stream_age_s > SETTLED_AFTER_S or (level and not clipped):
            yield frame
            yield from stream
