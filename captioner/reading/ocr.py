"""RapidOCR's PP-OCR models: where lines are, and what they say.

Its own runner is not used. That reads every line before it gives the first, pads short lines,
cannot be stopped, and imports an HTTP client, which opens a socket.
"""

import math
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import groupby, pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from captioner.errors import ReaderError
from captioner.graph import Feed, Stop, open_graph, run
from captioner.picture import Picture, resized
from captioner.reading.boxes import Box

FINDER = Path(__file__).with_name("finder.onnx")  # in int8: see captioner/training/finder.py
STRIDE = 32  # the finder's sides are multiples of this
INKED, LINE = 0.2, 0.4  # the finder's least chance: for a pixel, and over a line
FAINT, FAINT_LENGTH = 0.015, 5  # a far lower chance will do along a streak that many heights long
MOST_LINES = 400
STRIP_HEIGHT, WIDEST_STRIP = 48, 2400
# The mean and spread of blue, green and red that each model was trained with.
FINDER_LEVELS = (123.7, 116.3, 103.5), (58.4, 57.1, 57.4)
RECOGNISER_LEVELS = (127.5,) * 3, (127.5,) * 3


class Word(NamedTuple):
    text: str
    chance: float  # the mean over its letters
    weakest: float  # of its letters, and of there being no other letter between them


class Ocr:
    def __init__(self) -> None:
        try:
            self._finder, self._recogniser = (
                open_graph(model, for_text=True) for model in (FINDER, rapidocr_model("rec"))
            )
        except Exception as error:  # onnxruntime's errors share no base class
            raise ReaderError("the text models will not load: reinstall Earsight") from error
        letters = self._recogniser.get_modelmeta().custom_metadata_map["character"]
        self._letters = ["", *letters.splitlines(), " "]

    def find(self, picture: Picture, pixels: float, stop: Stop | None = None) -> list[Box]:
        """The largest lines first, as seen in a copy of the picture with about that many pixels."""
        size = np.array(picture.shape[1::-1])
        seen = np.round(size * math.sqrt(pixels / size.prod()) / STRIDE).clip(1, 80) * STRIDE
        feed = finder_feed(resized(picture, *seen.astype(int)))
        ink = run(self._finder, feed, stop)[0][0, 0]
        boxes = [box for box, _ in _patches(ink, INKED, size / seen) if box.ink >= LINE]
        boxes += [
            box
            for box, thickness in _patches(ink, FAINT, size / seen)
            if thickness >= 4
            and box.length >= FAINT_LENGTH * box.height
            and sum(map(box.shared_area, boxes)) < 0.3
        ]
        return sorted(boxes, key=lambda box: -box.size)[:MOST_LINES]

    def recognise(self, strip: Picture, stretch: float, stop: Stop | None = None) -> list[Word]:
        width = stretch * STRIP_HEIGHT * strip.shape[1] / len(strip)
        width = 8 * round(min(max(width, STRIP_HEIGHT), WIDEST_STRIP) / 8)
        feed = {"x": _as_input(resized(strip, width, STRIP_HEIGHT), *RECOGNISER_LEVELS)}
        return decode(run(self._recogniser, feed, stop)[0][0], self._letters)


def rapidocr_model(kind: Literal["det", "rec"]) -> Path:
    return Path(str(files("rapidocr")), "models", f"PP-OCRv6_{kind}_small.onnx")


def finder_feed(picture: Picture) -> Feed:
    return {"x": _as_input(picture, *FINDER_LEVELS)}


def decode(chances: NDArray[np.float32], letters: Sequence[str]) -> list[Word]:
    """Greedy CTC, from (places, letters). Letter 0 is the blank."""
    best, words = chances.argmax(1).tolist(), []
    runs = [(letter, list(own)) for letter, own in groupby(range(len(best)), best.__getitem__)]
    for is_space, group in groupby(runs, lambda each: letters[each[0]].isspace()):
        inked = [(letter, places) for letter, places in group if letter]
        if is_space or not inked:
            continue
        peaks = [float(chances[places, letter].max()) for letter, places in inked]
        weakest, last = min(peaks), len(letters) - 1
        for (before, ended), (after, begun) in pairwise(inked):
            between = chances[ended[-1] + 1 : begun[0], list({0, before, after, last})]
            weakest = min(weakest, float(between.sum(1).min(initial=1)))  # a faint decimal point
        text = "".join(letters[letter] for letter, _ in inked)
        words.append(Word(text, sum(peaks) / len(peaks), weakest))
    return words


def _as_input(
    picture: Picture, mean: Sequence[float], spread: Sequence[float]
) -> NDArray[np.float32]:
    planes = picture.transpose(2, 0, 1)[::-1].astype(np.float32, order="C")
    planes -= np.array(mean, np.float32)[:, None, None]
    planes /= np.array(spread, np.float32)[:, None, None]
    return planes[None]


def _patches(
    ink: NDArray[np.float32], least: float, scale: NDArray[np.float64]
) -> Iterator[tuple[Box, float]]:
    """Each as a box in the picture, and its thickness as the finder saw it."""
    mask = cv2.dilate((ink > least).view(np.uint8), np.ones((2, 2), np.uint8))
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if (thickness := min(cv2.minAreaRect(outline)[1])) >= 2:
            (x, y), (a, b), degrees = cv2.minAreaRect((outline * scale).astype("f"))
            angle = math.radians(degrees + 90 * (b > a))
            yield Box(x, y, max(a, b), min(a, b), angle, _mean_within(ink, outline)), thickness


def _mean_within(ink: NDArray[np.float32], outline: cv2.typing.MatLike) -> float:
    x, y, width, height = cv2.boundingRect(outline)
    inside = cv2.fillPoly(np.zeros((height, width), np.uint8), [outline], (1,), offset=(-x, -y))
    return cv2.mean(ink[y : y + height, x : x + width], inside)[0]
