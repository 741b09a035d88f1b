"""Two searches of one picture find many of the same lines. Each must be read once, and whole."""

from collections.abc import Sequence
from dataclasses import replace

from captioner.reading.boxes import Box

COVERED = 0.5  # of a box's area or length
PARAGRAPH = 0.2  # of the area of a rough box around several lines, with the space between them
LEAST_GAIN, GUTTER = 0.7, 2  # in a line's sizes: about a letter, and a gap that must stay open
THICKEST = 3.5  # a rough box around a line, in that line's heights


def merged(boxes: Sequence[Box], rough: Sequence[Box]) -> list[Box]:
    """`boxes`, lengthened where a `rough` one shows that they go on, and the rough that are new.

    One with a neighbour on its row is left, since the gap may be that between columns.
    """
    kept, new = list(boxes), []
    for line in rough:
        pieces = _pieces(line, kept)
        if len(pieces) == 1 and _goes_on(piece := pieces[0], line) and _alone(piece, line, kept):
            kept[kept.index(piece)] = replace(line, height=piece.height, ink=piece.ink)
        elif not is_among(line, kept):
            new.append(line)
    return kept + new


def is_among(line: Box, boxes: Sequence[Box]) -> bool:
    along = sum(piece.length for piece in _pieces(line, boxes)) / line.length
    least = PARAGRAPH if len(_within(line, boxes)) > 1 else COVERED
    return along >= COVERED or sum(map(line.shared_area, boxes)) >= least


def _within(line: Box, boxes: Sequence[Box]) -> list[Box]:
    return [box for box in boxes if box.shared_area(line) > COVERED]


def _pieces(line: Box, boxes: Sequence[Box]) -> list[Box]:
    return [box for box in _within(line, boxes) if line.height < THICKEST * box.height]


def _goes_on(piece: Box, line: Box) -> bool:
    gain = (line.length - line.height) - (piece.length - piece.height)
    return _level(piece, line) and gain > LEAST_GAIN * piece.size and line.length >= 3 * line.height


def _alone(piece: Box, line: Box, boxes: Sequence[Box]) -> bool:
    row = replace(line, length=line.length + 2 * GUTTER * piece.size)
    return not any(box != piece and _level(box, line) and row.shared_area(box) for box in boxes)


def _level(box: Box, line: Box) -> bool:
    return abs(line.across(box)) < 0.75 * box.height
