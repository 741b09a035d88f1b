"""Where a line of text lies in a picture."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from captioner.picture import Picture

Edge = Literal["left", "right", "top", "bottom"]


@dataclass(frozen=True)
class Box:
    """The core of a line, in pixels. The finder leaves out a margin of its letters."""

    x: float
    y: float
    length: float
    height: float
    angle: float  # of the direction of reading: radians, clockwise from the right
    ink: float = 1.0  # the finder's mean chance that its pixels are text

    @property
    def margin(self) -> float:
        return 0.8 * self.length * self.height / (self.length + self.height)

    @property
    def size(self) -> float:
        """About the height of its letters."""
        return self.height + 2 * self.margin

    @property
    def prominent(self) -> bool:
        """Too long and clear to be a chance pattern."""
        return self.length >= 2 * self.height and self.ink > 0.6

    @property
    def squat(self) -> bool:
        """Its shape does not show which way it lies: one figure is taller than it is wide."""
        return self.length < 1.8 * self.height

    def flipped(self) -> "Box":
        return replace(self, angle=self.angle + math.pi)

    def crossed(self) -> "Box":
        """The same area, read at right angles."""
        return replace(self, length=self.height, height=self.length, angle=self.angle + math.pi / 2)

    def halved(self) -> "Box":
        x, y = (self.x - 0.5) / 2, (self.y - 0.5) / 2
        return replace(self, x=x, y=y, length=self.length / 2, height=self.height / 2)

    def lies_along(self, angle: float) -> bool:
        return abs(math.cos(self.angle - angle)) > 0.7

    def facing(self, angle: float) -> "Box":
        """Read as nearly along `angle` as it can be. A squat box may lie either way."""
        box = self.crossed() if self.squat and not self.lies_along(angle) else self
        return box if math.cos(box.angle - angle) >= 0 else box.flipped()

    def corners(self, ends: float, sides: float) -> NDArray[np.float32]:
        """Clockwise from the top of the first letter, with that many margins added."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        half = [self.length / 2 + ends * self.margin, self.height / 2 + sides * self.margin]
        own = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * half
        return (own @ [[cos, sin], [-sin, cos]] + [self.x, self.y]).astype(np.float32)

    def across(self, other: "Box") -> float:
        """How far its middle lies below this line."""
        return (other.y - self.y) * math.cos(self.angle) - (other.x - self.x) * math.sin(self.angle)

    def shared_area(self, other: "Box") -> float:
        """As a share of this one's."""
        (wide, high), (other_wide, other_high) = self._reach, other._reach
        if abs(self.y - other.y) > high + other_high or abs(self.x - other.x) > wide + other_wide:
            return 0
        shared = cv2.intersectConvexConvex(self._outline, other._outline)[0]
        return shared / cv2.contourArea(self._outline)

    def adjoins(self, other: "Box") -> bool:
        """As the lines or words of one sentence do."""
        alike = min(self.size, other.size) > 0.5 * max(self.size, other.size)
        return alike and cv2.intersectConvexConvex(self.corners(3, 3), other._outline)[0] > 0

    def cut_from(self, picture: Picture, ends: float, sides: float) -> Picture:
        """The line, upright, at the picture's own scale."""
        corners = self.corners(ends, sides)[:3]
        width, height = (round(math.dist(*pair)) + 1 for pair in pairwise(corners))
        upright = np.array([[0, 0], [width, 0], [width, height]], np.float32)
        warp = cv2.getAffineTransform(corners, upright)
        strip = cv2.warpAffine(
            picture, warp, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
        )
        return np.asarray(strip, np.uint8)

    def touches(self, picture: Picture) -> "Touches":
        corners = self.corners(1.25, 1.1) / picture.shape[1::-1]
        top, end, bottom, start = map(_edge, (corners + np.roll(corners, -1, 0)) / 2)
        return Touches(start, end, top or bottom)

    @cached_property
    def _outline(self) -> NDArray[np.float32]:
        return self.corners(1, 1)

    @cached_property
    def _reach(self) -> list[float]:
        """From its middle, sideways and downwards."""
        return (np.ptp(self._outline, axis=0) / 2).tolist()


def any_prominent(boxes: Iterable[Box]) -> bool:
    return any(box.prominent for box in boxes)


class Touches(NamedTuple):
    """The edges of the picture that a line runs into."""

    start: Edge | None = None
    end: Edge | None = None
    side: Edge | None = None


def _edge(point: NDArray[np.floating]) -> Edge | None:
    x, y = point
    gaps: dict[Edge, float] = {"left": x, "right": 1 - x, "top": y, "bottom": 1 - y}
    nearest = min(gaps, key=gaps.__getitem__)
    return nearest if gaps[nearest] <= 0 else None
