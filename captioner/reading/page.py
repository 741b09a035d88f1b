"""The lines of one picture: turned the right way up, and each recognised only when asked for."""

import cmath
import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from captioner.graph import Stop
from captioner.picture import Picture, halved
from captioner.reading.boxes import Box, Edge, any_prominent
from captioner.reading.ocr import STRIP_HEIGHT, Ocr
from captioner.reading.transcript import Word
from captioner.reading.trust import LEAST_LINE, Line, mean_chance, numbers_in, trusted

CLOCKWISE: tuple[Edge, ...] = ("top", "right", "bottom", "left")
WITNESSES = 4  # lines that may be asked which way is up
WITNESS_LENGTH = 4  # in its own sizes: the middle of a long line tells enough
LEAST_LEAD, CLEAR_LEAD, AMPLE_LEAD = 0.5, 3.5, 4.5  # in letters that are read with certainty
HOPELESS, LEGIBLE, CERTAIN = 0.5, 0.92, 0.97  # mean chances of a line


class Cut(NamedTuple):
    """One way to show the recogniser a line."""

    ends: float  # margins
    sides: float
    stretch: float


FIRST_CUT, SECOND_CUT = Cut(1.2, 1, 1.05), Cut(2.4, 0.7, 1.15)


class Page:
    def __init__(
        self, ocr: Ocr, picture: Picture, found: Sequence[Box], stop: Stop | None, turns: int
    ) -> None:
        """`picture` has been given that many quarter turns anticlockwise."""
        self.turns = turns
        self._ocr, self._picture, self._stop = ocr, picture, stop
        self._halvings = [picture]
        self._read: dict[tuple[Box, Cut], list[Word]] = {}
        long = [box for box in found if not box.squat] or [box.facing(0) for box in found]
        axis = _axis(long)
        lead = self._lead(axis, [box.facing(axis) for box in long if box.lies_along(axis)])
        self._settled, self.lead = abs(lead) >= CLEAR_LEAD, abs(lead)
        over = lead <= -LEAST_LEAD  # "NO" or "18" alone is taken to be upright
        self.angle = axis + math.pi * over  # the direction in which most of the text reads
        boxes = [box.facing(axis) for box in found]
        self.boxes = [box.flipped() for box in boxes] if over else boxes

    def holding(self, found: Sequence[Box]) -> "Page":
        """Other lines of the same picture, which is known to be this way up."""
        page = copy(self)
        if along := [box for box in found if box.lies_along(self.angle)]:
            axis = _axis([box for box in along if not box.squat] or along)
            page.angle = axis + math.pi * (math.cos(axis - self.angle) < 0)
        page.boxes = [box if box in self.boxes else box.facing(page.angle) for box in found]
        return page

    @property
    def upright_turns(self) -> int:
        more = round(self.angle / (math.pi / 2)) if self.lead >= LEAST_LEAD else 0
        return (self.turns + more) % 4

    def edges(self, box: Box) -> set[Edge]:
        """Those that a line runs into, of the picture as it was taken."""
        touched = filter(None, box.touches(self._picture))
        return {CLOCKWISE[(CLOCKWISE.index(edge) + self.turns) % 4] for edge in touched}

    def line(self, box: Box) -> Line | None:
        if not (self._settled or box.lies_along(0)) and _one_letter(self._words(box)):
            box = box.crossed().facing(0)  # a tall "1" is not an "L" on its side
        elif not (self._settled and box.lies_along(self.angle)) and not self._legible(box):
            box = max(box, box.flipped(), key=lambda way: _evidence(self._words(way)))
        words = again = self._words(box)
        has_numbers = bool(numbers_in(words))
        if mean_chance(words) > HOPELESS and (has_numbers or mean_chance(words) < CERTAIN):
            words, again = sorted(
                [words, self._words(box, SECOND_CUT)], key=_evidence, reverse=True
            )
        line = trusted(words, again, cut := box.touches(self._picture))
        speck = line and line.doubtful and len(line.text) == 1  # such as a cup's handle
        if not line or (speck and not any_prominent(self.boxes)):
            return None
        if has_numbers and not (self._settled or line.doubtful):
            other = self._words(box.flipped())  # "90" may be "06" upside down
            if numbers_in(other) and mean_chance(other) >= LEAST_LINE:
                return trusted(words, other, cut)
        return line

    def _lead(self, axis: float, boxes: list[Box]) -> float:
        """How much better the large lines read along `axis` than against it."""
        large = sorted(boxes, key=lambda box: -box.length * box.height)[:WITNESSES]
        lead = 0.0
        for whole in sorted(large, key=lambda box: box.length / box.size):  # the quickest first
            box = replace(whole, length=min(whole.length, WITNESS_LENGTH * whole.size))
            lead += self._own_lead(box)
            if abs(lead) >= AMPLE_LEAD:
                break
        return lead

    def _own_lead(self, box: Box) -> float:
        words = self._words(box)
        if self._legible(box) and any(word.common and len(word.text) > 3 for word in words):
            return _evidence(words)
        other = self._words(box.flipped())
        if _one_letter(words) and _one_letter(other):
            return 0
        lead = _evidence(words) - _evidence(other)
        stands = self._legible(box) and not any(word.common for word in other)
        return max(lead, 0) if stands else lead  # a clear "17" is not "LI" upside down

    def _legible(self, box: Box) -> bool:
        words = self._words(box)
        return mean_chance(words) >= LEGIBLE and any(word.text.isascii() for word in words)

    def _words(self, box: Box, cut: Cut = FIRST_CUT) -> list[Word]:
        box = replace(box, angle=round(box.angle % math.tau, 9))  # two flips are none
        if (box, cut) not in self._read:
            self._read[box, cut] = self._ocr.recognise(
                self._strip(box, cut), cut.stretch, self._stop
            )
        return self._read[box, cut]

    def _strip(self, box: Box, cut: Cut) -> Picture:
        """Large letters are cut from a smaller copy, which is as good and much faster."""
        level = 0
        while box.size >= 2 * STRIP_HEIGHT and min(self._halvings[level].shape[:2]) > 1:
            box, level = box.halved(), level + 1
            if level == len(self._halvings):
                self._halvings.append(halved(self._halvings[-1]))
        return box.cut_from(self._halvings[level], cut.ends, cut.sides)


def _axis(boxes: Sequence[Box]) -> float:
    return cmath.phase(sum(box.length**2 * cmath.exp(2j * box.angle) for box in boxes)) / 2


def _one_letter(words: Sequence[Word]) -> bool:
    return sum(len(word.text) for word in words) == 1


def _evidence(words: Sequence[Word]) -> float:
    """About how many letters were read with certainty.

    Figures read much the same upside down, and so do some capitals: "ONION" gives "NOINO".
    """
    return sum(
        word.chance**6 * (1.5 if word.common else 1) * (1 if letter.isalpha() else 0.4)
        for word in words
        for letter in word.text
        if letter.isascii() and letter.isalnum()
    )
