"""The order in which a person would read lines: down each column, and along each row of a table."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from captioner.reading.boxes import Box

CELLS_ASKED = 5


class _Place(NamedTuple):
    """A box on the upright page."""

    left: float
    right: float
    top: float
    bottom: float
    box: Box


def reading_order(
    boxes: Sequence[Box], angle: float, has_figures: Callable[[Box], bool]
) -> Iterator[Box]:
    """`angle` is the page's. `has_figures` tells a table from a second column of prose."""
    cos, sin, places = math.cos(angle), math.sin(angle), []
    for box in boxes:
        x, y = box.x * cos + box.y * sin, box.y * cos - box.x * sin
        across = box.lies_along(angle)
        width, height = (box.length, box.height) if across else (box.height, box.length)
        places.append(_Place(x - width / 2, x + width / 2, y - height / 2, y + height / 2, box))
    return (place.box for place in _page(places, has_figures))


def _page(places: list[_Place], has_figures: Callable[[Box], bool]) -> Iterator[_Place]:
    for block in _blocks(places):
        (first, *others), rows = _columns(block), _by_rows(block)
        if early := [place for place in rows[:1] if place in first]:
            yield from early  # it comes first either way, so speech need not wait for the test
        if others and not _is_table(first, others[0], has_figures):
            rest = [place for column in others for place in column]
            order = chain(_page(first, has_figures), _page(rest, has_figures))
        else:
            order = chain(rows)
        yield from (place for place in order if place not in early)


def _is_table(left: list[_Place], right: list[_Place], has_figures: Callable[[Box], bool]) -> bool:
    cells = [p for p in _by_rows(right) if any(_level(p, label) for label in left)][:CELLS_ASKED]
    return len(right) < 2 or 2 * sum(has_figures(cell.box) for cell in cells) > len(cells)


def _blocks(places: list[_Place]) -> list[list[_Place]]:
    """Bands across the page. Neighbours that a gutter runs through are one block."""
    blocks: list[list[_Place]] = []
    for band in _apart(places, lambda place: (place.top, place.bottom)):
        if blocks and _share_a_gutter(blocks[-1], band):
            blocks[-1] += band
        else:
            blocks.append(band)
    return blocks


def _share_a_gutter(block: list[_Place], band: list[_Place]) -> bool:
    near = band[0].top - max(place.bottom for place in block) < 2 * band[0].box.size
    both = len(_columns(block)) > 1 and len(_columns(band)) > 1
    return (near or both) and len(_columns(block + band)) > 1


def _columns(places: list[_Place]) -> list[list[_Place]]:
    return _apart(places, lambda p: (p.left - p.box.size / 2, p.right + p.box.size / 2))


def _apart(
    places: list[_Place], span: Callable[[_Place], tuple[float, float]]
) -> list[list[_Place]]:
    """Groups with clear space between them along one axis."""
    groups, reach = list[list[_Place]](), -math.inf
    for place in sorted(places, key=span):
        start, end = span(place)
        if start > reach:
            groups.append([])
        groups[-1].append(place)
        reach = max(reach, end)
    return groups


def _by_rows(places: list[_Place]) -> list[_Place]:
    rows: list[list[_Place]] = []
    for place in sorted(places, key=lambda place: place.top + place.bottom):
        if rows and _level(rows[-1][0], place):
            rows[-1].append(place)
        else:
            rows.append([place])
    return [place for row in rows for place in sorted(row, key=lambda place: place.left)]


def _level(a: _Place, b: _Place) -> bool:
    return abs(a.top + a.bottom - b.top - b.bottom) < min(a.box.size, b.box.size)
