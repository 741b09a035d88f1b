"""The largest few words in view, which are said unasked after a description."""

from dataclasses import dataclass

from captioner.reading.boxes import Box
from captioner.reading.order import reading_order
from captioner.reading.page import Page
from captioner.reading.trust import GAP, Line

MOST_TRIED, MOST_LINES, MOST_WORDS = 6, 4, 10
LEAST_SIZE = 0.3  # of a line, as a share of the largest's
SHORT = 2.5  # a line's length, in sizes: about one small word


@dataclass(frozen=True)
class Headline:
    lines: list[Line]
    whole: bool  # else it is cut off, or part of a longer passage


def headline_of(page: Page) -> Headline | None:
    lines, room = dict[Box, Line](), MOST_WORDS
    for box in [box for box in page.boxes if box.prominent][:MOST_TRIED]:
        small = any(box.size < LEAST_SIZE * other.size for other in lines)
        if small or room <= 0 or len(lines) == MOST_LINES:
            continue
        if (line := page.line(box)) and line.plain:
            if len(line.words) <= room or not lines:
                lines[box] = line
            room -= len(line.words)
    if not lines:
        return None
    beside = [box for box in page.boxes if box not in lines and any(map(box.adjoins, lines))]
    for box in beside[:MOST_LINES]:  # one may be the "no" of "no peanuts"
        if box.length < SHORT * box.size and (line := page.line(box)) and not line.doubtful:
            lines[box] = line
    cut_off = any(map(page.edges, lines)) or any(GAP in line.words for line in lines.values())
    order = reading_order(list(lines), page.angle, lambda _: True)
    return Headline([lines[box] for box in order], not cut_off and set(beside) <= set(lines))
