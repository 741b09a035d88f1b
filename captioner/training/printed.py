"""Draws pages, screens, labels and books: common for wearers, and rare in photo sets."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from captioner.picture import Picture, read_picture
from captioner.training.datasets import Photo

Box = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the face
Colour = tuple[int, ...]

FONTS = Path(matplotlib.get_data_path(), "fonts", "ttf")
SERIF = ("STIXGeneral", "DejaVuSerif", "cmr10")
PLAIN = ("DejaVuSans", "cmss10", "DejaVuSansMono")
BOLD = ("DejaVuSans-Bold", "DejaVuSerif-Bold", "STIXGeneralBol", "STIXGeneralBolIta")
BLACK, WHITE = (15, 15, 18), (245, 245, 245)


@cache
def _font(name: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONTS / f"{name}.ttf", size)


class Face:
    """A flat surface, filled with the words and pictures of training photos."""

    def __init__(self, photos: Sequence[Photo], rng: np.random.Generator, shape: float) -> None:
        self.photos, self.rng = photos, rng
        self.image = Image.new("RGB", (round(520 * shape**0.5), round(520 / shape**0.5)))
        self.pen = ImageDraw.Draw(self.image)

    def colour(self, low: int = 0, high: int = 255, tint: int = 255) -> Colour:
        channels = self.rng.uniform(low, high) + self.rng.uniform(-tint, tint, 3) / 2
        return tuple(channels.clip(0, 255).astype(int).tolist())

    def within(self, box: Box, least: float, most: float) -> Box:
        size = self.rng.uniform(least, most, 2) * np.subtract(box[2:], box[:2])
        left, top = self.rng.uniform(box[:2], box[2:] - size)
        return left, top, left + size[0], top + size[1]

    def fill(self, box: Box, colour: Colour, outline: Colour | None = None) -> None:
        self.pen.rectangle(self._pixels(box), colour, outline)

    def picture(self, box: Box) -> None:
        left, top, right, bottom = self._pixels(box)
        photo = Image.fromarray(read_picture(self._photo().path))
        self.image.paste(photo.resize((right - left, bottom - top)), (left, top))

    def text(
        self, box: Box, size: float, ink: Colour, fonts: Sequence[str], gaps: float = 0
    ) -> None:
        """Fills a box with lines. `gaps` is the share of them that are short or left out."""
        left, top, right, bottom = self._pixels(box)
        font = _font(self.rng.choice(fonts), round(size))
        capitals = self.rng.random() < (0.6 if fonts is BOLD else 0.1)
        for y in np.arange(top, max(bottom - size, top + 1), size * self.rng.uniform(1.1, 1.5)):
            line = " ".join(word for _ in range(3) for word in self._photo().captions[0][1:])
            line = line.upper() if capitals else line.capitalize()
            share = self.rng.uniform(-0.6, 1) if self.rng.random() < gaps else 1
            letters = max(0, int(share * len(line) * (right - left) / (font.getlength(line) + 1)))
            self.pen.text((left, y), line[:letters], ink, font)

    def bars(self, box: Box) -> None:
        edges = np.cumsum(self.rng.integers(1, 4, 60))
        for start, end in (box[0] + (box[2] - box[0]) * edges / edges[-1]).reshape(-1, 2):
            self.fill((start, box[1], end, box[3]), BLACK)

    def _photo(self) -> Photo:
        return self.photos[int(self.rng.integers(len(self.photos)))]

    def _pixels(self, box: Box) -> list[int]:
        return (np.array(box) * (self.image.size * 2)).astype(int).tolist()


WHOLE: Box = (0, 0, 1, 1)


def _ink_on(ground: Colour) -> Colour:
    return BLACK if np.dot(ground, [0.3, 0.6, 0.1]) > 130 else WHITE


def _page(face: Face) -> None:
    rng = face.rng
    face.fill(WHOLE, face.colour(215, 255, 25))
    if rng.random() < 0.7:
        heading = face.within((0.1, 0.03, 0.9, 0.14), 0.5, 1)
        face.text(heading, rng.uniform(16, 34), face.colour(0, 80, 120), BOLD)
    columns, size, gaps = rng.choice([1, 1, 2]), rng.uniform(9, 18), rng.uniform(0.1, 0.8)
    for left in 0.09 + 0.84 / columns * np.arange(columns):
        box = (left, 0.17, left + 0.84 / columns - 0.04, rng.uniform(0.6, 0.95))
        face.text(box, size, face.colour(10, 70, 10), SERIF + PLAIN, gaps)
    if rng.random() < 0.25:
        face.picture(face.within((0.1, 0.15, 0.9, 0.9), 0.2, 0.55))


def _screen(face: Face) -> None:
    rng = face.rng
    blue: Colour = (int(rng.integers(50)), int(rng.integers(30, 140)), int(rng.integers(130, 240)))
    ground = (blue, blue, face.colour(0, 40, 30), face.colour(200, 250, 20))[rng.integers(4)]
    inner = (0.04, 0.05, 0.96, 0.93)
    face.fill(WHOLE, face.colour(5, 50, 8))
    face.fill(inner, ground)
    if rng.random() < 0.2:
        face.text(face.within(inner, 0.6, 0.95), rng.uniform(11, 20), _ink_on(ground), PLAIN, 0.7)
        return
    if rng.random() < 0.25:
        face.picture(inner)
    face.fill((0.04, 0.89, 0.96, 0.93), face.colour(30, 200, 80))
    for top in np.arange(0.08, rng.uniform(0, 0.85), 0.1):
        face.picture((0.06, top, 0.1, top + 0.055))
    for _ in range(rng.integers(1, 3)):
        left, top, right, bottom = window = face.within(inner, 0.4, 1)
        bar = face.colour(120, 230, 30) if rng.random() < 0.5 else (40, 90, 200)
        face.fill(window, face.colour(225, 255, 12), (90, 90, 110))
        face.fill((left, top, right, top + 0.05), bar)
        face.text((left + 0.01, top + 0.01, left + 0.2, top), 12, _ink_on(bar), PLAIN)
        face.fill((right - 0.05, top + 0.01, right - 0.01, top + 0.04), (200, 60, 50))
        body = (left + rng.uniform(0.02, 0.12), top + 0.08, right - 0.03, bottom - 0.1)
        face.text(body, rng.uniform(9, 16), face.colour(0, 60, 100), PLAIN[:2], 0.7)
        for end in right - 0.02 - 0.13 * np.arange(rng.integers(3)):
            face.fill((end - 0.11, bottom - 0.08, end, bottom - 0.03), (215,) * 3, (90,) * 3)
            face.text((end - 0.09, bottom - 0.07, end - 0.02, 0), 11, BLACK, PLAIN)


def _label(face: Face) -> None:
    rng = face.rng
    ground = face.colour(210, 255, 25) if rng.random() < 0.75 else face.colour(10, 230, 130)
    band = ground if rng.random() < 0.5 else face.colour(0, 150)
    face.fill(WHOLE, ground)
    face.fill((0.03, 0.03, 0.97, 0.22), band)
    face.text((0.07, 0.06, rng.uniform(0.6, 0.95), 0), rng.uniform(32, 58), _ink_on(band), BOLD)
    top = 0.25
    while top < 0.85:
        bottom = min(0.97, top + rng.uniform(0.1, 0.3))
        fonts = BOLD[:1] if rng.random() < 0.4 else PLAIN
        face.text((0.05, top, 0.95, bottom), rng.uniform(13, 30), _ink_on(ground), fonts, 0.4)
        if rng.random() < 0.5:
            face.fill((0.04, bottom, 0.96, bottom + 0.006), _ink_on(ground))
        top = bottom + 0.02
    if rng.random() < 0.7:
        left, top, right, bottom = code = face.within((0.03, 0.45, 0.97, 0.97), 0.35, 0.55)
        face.fill(code, WHITE)
        face.bars((left + 0.02, top + 0.02, right - 0.02, bottom - 0.03))


def _cover(face: Face) -> None:
    rng = face.rng
    face.fill(WHOLE, ground := face.colour(20, 235, 170))
    face.picture(WHOLE if rng.random() < 0.5 else face.within((0, 0.3, 1, 1), 0.7, 1))
    ink = _ink_on(ground) if rng.random() < 0.5 else face.colour()
    title = face.within((0.05, 0.03, 0.95, 0.42), 0.65, 1)
    face.text(title, rng.uniform(48, 100), ink, BOLD + SERIF if rng.random() < 0.3 else BOLD)
    for _ in range(rng.integers(1, 4)):
        line = face.within((0.05, 0.4, 0.95, 0.97), 0.4, 0.9)
        face.text((*line[:3], 0), rng.uniform(14, 32), ink, BOLD + SERIF)


class Kind(NamedTuple):
    caption: str
    nouns: tuple[str, ...]
    shape: float  # width over height
    nearest: float  # its size in the view, at most; from nearer, a cover is just its picture
    draw: Callable[[Face], None]

    def drawn(self, photos: Sequence[Photo], rng: np.random.Generator) -> Picture:
        self.draw(face := Face(photos, rng, self.shape * rng.uniform(0.8, 1.25)))
        return np.asarray(face.image)


KINDS = (
    Kind("a sheet of paper with text", ("paper",), 0.75, 1.8, _page),
    Kind("a screen with text", ("screen",), 1.45, 1.8, _screen),
    Kind("a printed label with text", ("label",), 1.2, 1.6, _label),
    Kind("a book cover", ("book", "cover"), 0.7, 1.0, _cover),
)
