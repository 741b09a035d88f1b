"""A picture in; its lines and codes out, each as soon as it is known."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from captioner.graph import Stop
from captioner.picture import Picture
from captioner.reading.boxes import Box, Edge
from captioner.reading.codes import Code, clear_codes, faint_codes
from captioner.reading.ocr import Ocr
from captioner.reading.order import reading_order
from captioner.reading.search import Search
from captioner.reading.trust import Line

HEADLINE_LINES, HEADLINE_WORDS = 4, 10
HEADLINE_SPREAD = 0.3  # its smallest line's size, over its largest's
VALUE = re.compile(r"\W*\d")


@dataclass(frozen=True)
class Overrun:
    edges: frozenset[Edge]  # that text runs off


Finding = Line | Code | Overrun


class Reader:
    def __init__(self) -> None:
        self._ocr = Ocr()

    def warm_up(self) -> None:
        blank = np.zeros((64, 64, 3), np.uint8)
        self._ocr.find(blank, 64 * 64)
        self._ocr.recognise(blank, 1)

    def read(self, picture: Picture, stop: Stop | None = None) -> Iterator[Finding]:
        """Lines in reading order, then codes, and last where the text is cut off."""
        page = Search(self._ocr, stop).whole_page(picture)
        clear, digits, edges = cache(lambda: clear_codes(picture)), "", set[Edge]()

        def is_value(box: Box) -> bool:
            return bool((line := page.line(box)) and VALUE.match(line.text))

        for box in reading_order(page.boxes, page.angle, is_value):
            if line := page.line(box):
                digits += (own := re.sub(r"\D", "", line.text))
                only_digits = len(own) >= 5 and not any(map(str.isalpha, line.text))
                if not (only_digits and any(own in f"0{code.text}" for code in clear())):
                    edges |= page.edges(box) if len(line.text) > 2 else set()
                    yield line
        yield from clear() or faint_codes(picture, digits)
        if edges:
            yield Overrun(frozenset(edges))

    def headline(self, picture: Picture, stop: Stop | None = None) -> list[Line]:
        """The largest few words that are plain to see, in reading order."""
        page = Search(self._ocr, stop).large_lines(picture)
        lines, room = dict[Box, Line](), HEADLINE_WORDS
        for box in page.boxes:
            small = any(box.size < HEADLINE_SPREAD * other.size for other in lines)
            if small or room <= 0 or len(lines) == HEADLINE_LINES:
                continue
            if (line := page.line(box)) and line.plain:
                if len(line.words) <= room or not lines:
                    lines[box] = line
                room -= len(line.words)
        return [lines[box] for box in reading_order(list(lines), page.angle, lambda _: True)]
