"""Two searches of one picture find many of the same lines. Each must be read once, and whole."""

from collections.abc import Sequence
from dataclasses import replace

from captioner.reading.boxes import Box

MOST = 0.5  # of a box's area, or of its length
PARAGRAPH = 0.2  # of the area of a rough box around several rows, with the space between them
LETTER, GUTTER = 0.7, 2  # lengths, in a line's sizes
ROUGHEST = 3.5  # how many times as high as a line its rough box can be
ELONGATED = 3  # heights: a shorter box does not show where its line goes
OFF_ROW = 0.75  # heights


def merged(boxes: Sequence[Box], rough: Sequence[Box]) -> list[Box]:
    """`boxes`, lengthened where a `rough` one shows that they go on, and the rough that are new.

    One with a neighbour on its row is not lengthened, since the gap may be that between columns.
    """
    kept, new = list(boxes), []
    for line in rough:
        pieces = _pieces(line, kept)
        if len(pieces) == 1 and goes_on(piece := pieces[0], line) and _alone(piece, line, kept):
            kept[kept.index(piece)] = replace(line, height=piece.height, ink=piece.ink)
        elif not is_among(line, kept):
            new.append(line)
    return kept + new


def is_among(line: Box, boxes: Sequence[Box]) -> bool:
    within = _within(line, boxes)
    rows = len(within) > 1 and not all(_level(box, line) for box in within)
    along = sum(piece.length for piece in _pieces(line, within)) / line.length
    return along >= MOST or sum(map(line.shared_area, boxes)) >= (PARAGRAPH if rows else MOST)


def goes_on(piece: Box, line: Box, least: float = LETTER) -> bool:
    """Whether `line` is the same one, and longer by that many of its sizes."""
    gain = (line.length - line.height) - (piece.length - piece.height)
    longer = gain > least * piece.size and line.length >= ELONGATED * line.height
    return longer and _level(piece, line)


def _within(line: Box, boxes: Sequence[Box]) -> list[Box]:
    return [box for box in boxes if box.shared_area(line) > MOST]


def _pieces(line: Box, boxes: Sequence[Box]) -> list[Box]:
    return [box for box in _within(line, boxes) if line.height < ROUGHEST * box.height]


def _alone(piece: Box, line: Box, boxes: Sequence[Box]) -> bool:
    row = replace(line, length=line.length + 2 * GUTTER * piece.size)
    return not any(box != piece and _level(box, line) and row.shared_area(box) for box in boxes)


def _level(box: Box, line: Box) -> bool:
    return abs(line.across(box)) < OFF_ROW * box.height
