"""One exposure. Describing needs few of its pixels, so a JPEG is decoded only as far as asked."""

from io import BytesIO
from pathlib import Path

import numpy as np

from captioner.picture import WORKING_SIDE, Picture, read_picture, shrunk

HEADLINE_SIDE, READING_SIDE = 720, 1944  # shorter sides; the second is a 5-megapixel camera's


class Shot:
    def __init__(self, source: Path | bytes | Picture) -> None:
        self._source = source
        self.picture = self.at(WORKING_SIDE)

    def at(self, least_side: int) -> Picture:
        """With both sides at least that long, or as large as it is."""
        source = self._source
        if not isinstance(source, np.ndarray):
            source = read_picture(
                BytesIO(source) if isinstance(source, bytes) else source, least_side
            )
        return shrunk(source, least_side, least_side)
