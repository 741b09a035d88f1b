"""RapidOCR's PP-OCR models: where lines are, and what they say.

Its own runner is not used. That reads every line before it gives the first, pads short lines,
cannot be stopped, and imports an HTTP client, which opens a socket.
"""

import math
from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from captioner.errors import ReaderError
from captioner.graph import Feed, Stop, open_graph, run
from captioner.picture import Picture, resized
from captioner.reading.boxes import Box
from captioner.reading.ink import Ink, lines_in
from captioner.reading.spelling import Speller
from captioner.reading.transcript import Transcriber, Word

FINDER = Path(__file__).with_name("finder.onnx")  # in int8: see captioner/training/finder.py
STRIDE = 32  # the finder's sides are multiples of this
STRIP_HEIGHT, PLACE = 48, 8  # the recogniser gives a letter or none for each place along a strip
# More than this is done in parts, which bounds the memory.
BAND_PIXELS, WINDOW_PLACES = 420e3, 160
MOST_PLACES = 400  # of a window that finds no space: about 200 letters
CONTEXT = 8  # places at a window's cut end, which are not trusted
DRIFT = 2  # places by which two windows may differ on where a space is
# The mean and spread of blue, green and red that each model was trained with.
FINDER_LEVELS = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
RECOGNISER_LEVELS = (127.5,) * 3, (127.5,) * 3


class Ocr:
    def __init__(self) -> None:
        try:
            self._finder, self._recogniser = (
                open_graph(model, for_text=True) for model in (FINDER, rapidocr_model("rec"))
            )
            speller = Speller()
        except Exception as error:  # onnxruntime's errors share no base class
            raise ReaderError("the text models will not load: reinstall Earsight") from error
        letters = self._recogniser.get_modelmeta().custom_metadata_map["character"]
        self._transcriber = Transcriber(["", *letters.splitlines(), " "], speller)

    def find(self, picture: Picture, pixels: float, stop: Stop | None = None) -> list[Box]:
        """The largest lines first, as seen in a copy of the picture with about that many pixels."""
        size = np.array(picture.shape[1::-1])
        seen = np.round(size * math.sqrt(pixels / size.prod()) / STRIDE).clip(1, 80) * STRIDE
        return lines_in(self._ink(resized(picture, *seen.astype(int)), stop), size / seen)

    def recognise(self, strip: Picture, stretch: float, stop: Stop | None = None) -> list[Word]:
        """A long line is read in windows, which meet at a space."""
        width = max(stretch * strip.shape[1] / len(strip), 1) * STRIP_HEIGHT
        strip = resized(strip, PLACE * round(width / PLACE), STRIP_HEIGHT)
        words, start, places = list[Word](), 0, WINDOW_PLACES
        while True:
            window = strip[:, : places * PLACE]
            feed = {"x": _as_input(window, *RECOGNISER_LEVELS)}
            chances = run(self._recogniser, feed, stop)[0][0]
            spaces = np.flatnonzero(chances.argmax(1) == chances.shape[1] - 1).tolist()
            if start:
                start = next((space for space in spaces if abs(space - start) <= DRIFT), start)
            if window.shape == strip.shape:
                return words + self._transcriber.words(chances[start:])
            if (end := _seam(spaces, places)) or places == MOST_PLACES:
                end = end or places - CONTEXT
                words += self._transcriber.words(chances[start:end])
                strip, start, places = strip[:, (end - CONTEXT) * PLACE :], CONTEXT, WINDOW_PLACES
            else:
                places = MOST_PLACES

    def _ink(self, picture: Picture, stop: Stop | None) -> Ink:
        """In bands, each of which is shown a margin of its neighbours."""
        count = math.ceil(picture[..., 0].size / BAND_PIXELS)
        cuts = np.linspace(0, len(picture) // STRIDE, count + 1).round().astype(int) * STRIDE
        bands = []
        for top, bottom in pairwise(cuts):
            margin = min(top, STRIDE)
            feed = finder_feed(picture[top - margin : bottom + STRIDE])
            bands.append(run(self._finder, feed, stop)[0][0, 0, margin:][: bottom - top])
        return np.vstack(bands)


def _seam(spaces: list[int], places: int) -> int | None:
    """The last space that the next window cannot take for another."""
    gaps = [space for space in spaces if space - 1 not in spaces]
    late = [gap for gap in gaps if places / 3 < gap < places - CONTEXT]
    lone = [gap for gap in late if sum(abs(gap - other) <= 2 * DRIFT for other in gaps) == 1]
    return max(lone, default=None)


def rapidocr_model(kind: Literal["det", "rec"]) -> Path:
    return Path(str(files("rapidocr")), "models", f"PP-OCRv6_{kind}_small.onnx")


def finder_feed(picture: Picture) -> Feed:
    return {"x": _as_input(picture, *FINDER_LEVELS)}


def _as_input(
    picture: Picture, mean: Sequence[float], spread: Sequence[float]
) -> NDArray[np.float32]:
    planes = picture.transpose(2, 0, 1)[::-1].astype(np.float32, order="C")
    planes -= np.array(mean, np.float32)[:, None, None]
    planes /= np.array(spread, np.float32)[:, None, None]
    return planes[None]
