"""A picture in; its lines and codes out, each as soon as it is known."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice

import numpy as np

from captioner.graph import Stop
from captioner.picture import Picture
from captioner.reading.boxes import Box, Edge
from captioner.reading.codes import Code, clear_codes, faint_codes
from captioner.reading.headline import Headline, headline_of
from captioner.reading.ocr import Ocr
from captioner.reading.order import reading_order
from captioner.reading.page import Page
from captioner.reading.search import Search
from captioner.reading.trust import GAP, NUMBER, Line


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
        clear, digits, edges = cache(lambda: clear_codes(picture)), "", set[Edge]()
        for page, box, line in _soonest(Search(self._ocr, picture, stop)):
            digits += (own := re.sub(r"\D", "", line.text))
            only_digits = len(own) >= 5 and not any(map(str.isalpha, line.text))
            if not (only_digits and any(own in f"0{code.text}" for code in clear())):
                edges |= page.edges(box) if len(line.text) > 2 else set()
                yield line
        yield from clear() or faint_codes(picture, digits)
        if edges:
            yield Overrun(frozenset(edges))

    def headline(self, picture: Picture, stop: Stop | None = None) -> Headline | None:
        return headline_of(Search(self._ocr, picture, stop).large_lines())


def _soonest(search: Search) -> Iterator[tuple[Page, Box, Line]]:
    """Every line. Where it can, it gives the first before it searches the whole picture."""
    said = list[Box]()
    if glimpse := search.glimpse():
        top = search.top(glimpse)
        for box, line in islice(_lines(top), 1):
            yield top, box, line
            said.append(box)
        page = search.completed(top, said)
    else:
        page = search.whole_page()
    yield from ((page, box, line) for box, line in _lines(page) if box not in said)


def _lines(page: Page) -> Iterator[tuple[Box, Line]]:
    """Where a line of a passage cannot be read, a gap stands for it."""

    def has_figures(box: Box) -> bool:
        return bool((line := page.line(box)) and NUMBER.search(line.text))

    said, lost = list[Box](), list[Box]()
    for box in chain(reading_order(page.boxes, page.angle, has_figures), [None]):
        line = box and page.line(box)
        if box and not line:
            lost.append(box)
            continue
        around = [*said[-1:], *filter(None, [box])]
        if gaps := [each for each in lost if any(map(each.adjoins, around))]:
            yield gaps[0], Line((GAP,))
        if box and line:
            yield box, line
            said, lost = [box], []
