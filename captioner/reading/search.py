"""Finds a picture's lines, at the scales and the turn that suit the finder."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache

import cv2
import numpy as np

from captioner.graph import Stop
from captioner.picture import Picture
from captioner.reading.boxes import Box, any_prominent
from captioner.reading.merging import goes_on, is_among, merged
from captioner.reading.ocr import Ocr
from captioner.reading.page import CLEAR_LEAD, Page
from captioner.reading.small_print import SmallPrint, small_print

Finder = Callable[[int], list[Box]]  # given quarter turns of the picture

# How many pixels the finder is shown. Lines are always recognised from the picture's own.
HUGE_PIXELS, LARGE_PIXELS, USUAL_PIXELS, SMALL_PRINT_PIXELS = 60e3, 100e3, 360e3, 1.2e6
EASY_PRINT = 20  # a line's size in those pixels
THICKEST = 120  # of a line, in the usual pixels: the finder can ink most of a blurred picture
LARGE_SIZE = 0.025  # of the picture's shorter side
LOST_WORD = 1.5  # a length, in a line's sizes
DEEPEST_TOP = 0.7  # of the picture; searching more than that first would save little
TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class Search:
    def __init__(self, ocr: Ocr, picture: Picture, stop: Stop | None) -> None:
        self._ocr, self._stop = ocr, stop
        self._pixels = min(USUAL_PIXELS, 3 * _area(picture))
        self._scale = (self._pixels / _area(picture)) ** 0.5
        # These do not refer to `self`, or a cycle would hold the picture until it was collected.
        self._turned = turned = lru_cache(1)(lambda turns: _turned(picture, turns))
        self._find_huge = cache(lambda turns: ocr.find(turned(turns), HUGE_PIXELS, stop))

    def large_lines(self) -> Page:
        """Costs little when there are none."""
        return self._upright(self._find_large)

    def glimpse(self) -> Page | None:
        """The largest lines, if they show which way is up."""
        page = self._upright(lambda turns: _if_prominent(self._find_huge(turns)))
        return page if page.lead >= CLEAR_LEAD and page.upright_turns == page.turns else None

    def top(self, glimpse: Page) -> Page:
        """All the lines down to the highest large one, or none if that would save no time."""
        picture = self._turned(glimpse.turns)
        depth = round(min(_bottom(box, 3) for box in glimpse.boxes if box.prominent))
        if not 0 < depth <= DEEPEST_TOP * len(picture):
            return glimpse.holding([])
        part = picture[:depth]
        boxes = merged(self._find(part, _area(part) * self._scale**2), glimpse.boxes)
        whole = [box for box in boxes if _bottom(box, 1.5) < depth]
        return glimpse.holding([] if small_print(picture, boxes, self._scale) else whole)

    def completed(self, top: Page, said: list[Box]) -> Page:
        """All the lines. One that was `said` comes again only if it turns out to be longer."""
        others = [
            box
            for box in self._find_all(top.turns)
            if not is_among(box, said) or any(goes_on(each, box, LOST_WORD) for each in said)
        ]
        return top.holding(said + others)

    def whole_page(self) -> Page:
        """Where it sees lines but can read little, it peeks at the picture's other turns."""
        page = self._upright(self._find_all)
        if page.lead >= CLEAR_LEAD or not any_prominent(page.boxes):
            return page
        others = {0, 1, 2, 3} - {page.turns}
        peek = max((self._page(turns, self._find_huge) for turns in others), key=_lead)
        if peek.lead < page.lead + 1:
            return page
        return max(page, self._upright(self._find_all, peek.upright_turns), key=_lead)

    def _upright(self, find: Finder, turns: int = 0) -> Page:
        """The finder does badly on turned text, but well enough to tell how to turn it back."""
        pages = dict[int, Page]()
        while turns not in pages:
            page = pages[turns] = self._page(turns, find)
            turns = page.upright_turns
        return page if page.lead >= CLEAR_LEAD else max(pages.values(), key=_lead)

    def _page(self, turns: int, find: Finder) -> Page:
        return Page(self._ocr, self._turned(turns), find(turns), self._stop, turns)

    def _find(self, picture: Picture, pixels: float) -> list[Box]:
        return self._ocr.find(picture, pixels, self._stop)

    def _find_large(self, turns: int) -> list[Box]:
        picture = self._turned(turns)
        least = LARGE_SIZE * min(picture.shape[:2])
        found = self._find(picture, min(LARGE_PIXELS, _area(picture)))
        return _if_prominent([box for box in found if box.size >= least])

    def _find_all(self, turns: int) -> list[Box]:
        """The finder misses large letters when shown many pixels, and small print when few."""
        picture = self._turned(turns)
        found = self._find(picture, self._pixels)
        thin = [box for box in found if box.height * self._scale <= THICKEST]
        boxes = merged(thin, self._find_huge(turns))
        if small := small_print(picture, boxes, self._scale):
            boxes = merged(self._zoom(picture, small), boxes)
        return boxes or found  # a thick one may be a single figure, held close

    def _zoom(self, picture: Picture, small: SmallPrint) -> list[Box]:
        """Whole lines in the part of the picture that holds the small print."""
        corners, size = small
        left, top = (corners.min(0) - 8 * size).clip(0).astype(int).tolist()
        right, bottom = (corners.max(0) + 8 * size).astype(int).tolist()
        part = picture[top:bottom, left:right]
        pixels = min(SMALL_PRINT_PIXELS, _area(part) * min(1.2, EASY_PRINT / size) ** 2)
        moved = {b: replace(b, x=b.x + left, y=b.y + top) for b in self._find(part, pixels)}
        return [new for box, new in moved.items() if box.touches(part) == new.touches(picture)]


def _turned(picture: Picture, turns: int) -> Picture:
    return np.asarray(cv2.rotate(picture, TURNS[turns]), np.uint8) if turns else picture


def _if_prominent(boxes: list[Box]) -> list[Box]:
    return boxes if any_prominent(boxes) else []


def _bottom(box: Box, margins: float) -> float:
    return float(box.corners(1, margins)[:, 1].max())


def _lead(page: Page) -> float:
    return page.lead


def _area(picture: Picture) -> int:
    return picture.shape[0] * picture.shape[1]
