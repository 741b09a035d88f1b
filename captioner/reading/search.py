"""Finds a picture's lines, at the scales and the turn that suit the finder."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import median

import cv2
import numpy as np

from captioner.graph import Stop
from captioner.picture import Picture
from captioner.reading.boxes import Box
from captioner.reading.ocr import Ocr
from captioner.reading.page import CLEAR_LEAD, Page

Finder = Callable[[Picture], list[Box]]

# How many pixels the finder is shown. Lines are always recognised from the picture's own.
HUGE_PIXELS, LARGE_PIXELS, USUAL_PIXELS, SMALL_PRINT_PIXELS = 60e3, 100e3, 360e3, 1.2e6
SMALL_PRINT, EASY_PRINT = 13, 20  # a line's size in those pixels
LARGE_SIZE = 0.025  # of the picture's shorter side
TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


@dataclass(frozen=True)
class Search:
    _ocr: Ocr
    _stop: Stop | None

    def whole_page(self, picture: Picture) -> Page:
        """Where it sees something but can read little, it peeks at the picture's other turns."""
        page = self._upright(picture, self._find_all)
        if page.lead >= CLEAR_LEAD or not page.boxes:
            return page
        others = {0, 1, 2, 3} - {page.turns}
        peek = max((self._page(picture, t, self._find_huge) for t in others), key=_lead)
        if peek.lead < page.lead + 1:
            return page
        again = self._upright(picture, self._find_all, peek.upright_turns)
        return max(page, again, key=_lead)

    def large_lines(self, picture: Picture) -> Page:
        """Costs little when there are none."""
        return self._upright(picture, self._find_large)

    def _upright(self, picture: Picture, find: Finder, turns: int = 0) -> Page:
        """The finder does badly on turned text, but well enough to tell how to turn it back."""
        pages = dict[int, Page]()
        while turns not in pages:
            page = pages[turns] = self._page(picture, turns, find)
            turns = page.upright_turns
        return page if page.lead >= CLEAR_LEAD else max(pages.values(), key=_lead)

    def _page(self, picture: Picture, turns: int, find: Finder) -> Page:
        turned = np.asarray(cv2.rotate(picture, TURNS[turns]), np.uint8) if turns else picture
        return Page(self._ocr, turned, find(turned), self._stop, turns)

    def _find(self, picture: Picture, pixels: float) -> list[Box]:
        return self._ocr.find(picture, pixels, self._stop)

    def _find_huge(self, picture: Picture) -> list[Box]:
        return self._find(picture, HUGE_PIXELS)

    def _find_large(self, picture: Picture) -> list[Box]:
        least = LARGE_SIZE * min(picture.shape[:2])
        found = self._find(picture, min(LARGE_PIXELS, _area(picture)))
        large = [box for box in found if box.size >= least]
        return large if any(box.prominent for box in large) else []

    def _find_all(self, picture: Picture) -> list[Box]:
        """The finder misses large letters when shown many pixels, and small print when few."""
        pixels = min(USUAL_PIXELS, 3 * _area(picture))
        boxes = self._find(picture, pixels)
        scale = (pixels / _area(picture)) ** 0.5
        small = [b for b in boxes if b.size * scale < SMALL_PRINT and b.length > 12 * b.height]
        if len(small) >= 4 and scale < 0.8:
            boxes = _merged(self._zoom(picture, small), boxes)
        return _merged(boxes, self._find_huge(picture))

    def _zoom(self, picture: Picture, small: list[Box]) -> list[Box]:
        """Whole lines in the part of the picture that holds the small print."""
        corners, size = np.vstack([b.corners(1, 1) for b in small]), median(b.size for b in small)
        left, top = (corners.min(0) - 8 * size).clip(0).astype(int).tolist()
        right, bottom = (corners.max(0) + 8 * size).astype(int).tolist()
        part = picture[top:bottom, left:right]
        pixels = min(SMALL_PRINT_PIXELS, _area(part) * min(1.2, EASY_PRINT / size) ** 2)
        moved = {b: replace(b, x=b.x + left, y=b.y + top) for b in self._find(part, pixels)}
        return [new for box, new in moved.items() if box.touches(part) == new.touches(picture)]


def _merged(boxes: list[Box], others: list[Box]) -> list[Box]:
    """`boxes`, and those of the `others` that lie where `boxes` found little."""
    return boxes + [box for box in others if sum(map(box.shared_area, boxes)) < 0.5]


def _lead(page: Page) -> float:
    return page.lead


def _area(picture: Picture) -> int:
    return picture.shape[0] * picture.shape[1]
