"""Reads drawn medicine labels, and counts the numbers that are said wrongly without a doubt.

    python benchmarks/labels.py [--count 200] [--seed 0]

Each label is tilted, seen at a slant, blurred and noisy, and some run off the picture.
"""

import re
from collections import Counter
from pathlib import Path

import click
import cv2
import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from captioner.picture import Picture
from captioner.reading.reader import Reader
from captioner.reading.trust import NUMBER, Line

FONTS = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSerif", "DejaVuSansMono", "STIXGeneral")
DOSES = "0.5 1 1.25 2 2.5 3 4 5 6 7.5 8 10 11 12.5 15 20 25 50 75 100 125 250 500 1000".split()
LINES = (
    "Take # tablets with water",
    "Metformin # mg",
    "Do not exceed # doses a day",
    "Shake well before use",
    "Give # ml every # hours",
    "Keep away from children",
    "Store below # degrees",
    "Levothyroxine # mcg",
    "Not for use in pregnancy",
    "Quantity: #",
    "# capsules at night",
    "Contains no peanuts",
)
SIZE = np.array([1600, 1200])


def photographed(texts: list[str], rng: np.random.Generator) -> Picture:
    size, spacing = round(np.exp(rng.uniform(np.log(20), np.log(85)))), rng.uniform(1.1, 1.8)
    font = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{rng.choice(FONTS)}.ttf")
    paper = Image.new("RGB", tuple(SIZE), tuple(rng.integers(150, 250, 3)))
    left, top = SIZE / 2 - [7 * size, size * spacing * len(texts) / 2]
    for row, text in enumerate(texts):
        place = left, top + row * size * spacing
        ImageDraw.Draw(paper).text(place, text, (30, 30, 40), ImageFont.truetype(font, size))
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * SIZE / 2
    turn = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 7), 1)[:, :2]
    moved = corners @ turn + rng.normal(0, 60, (4, 2)) + rng.normal(0, 170, 2)
    warp = cv2.getPerspectiveTransform(*np.float32([corners, moved] + SIZE / 2))
    seen = cv2.warpPerspective(np.array(paper), warp, SIZE, borderMode=cv2.BORDER_REPLICATE)
    seen = cv2.GaussianBlur(seen, (0, 0), 0.6 + size * rng.uniform(0, 0.09))
    return (seen * rng.uniform(0.4, 1) + rng.normal(0, 4, seen.shape)).clip(0, 255).astype(np.uint8)


@click.command(help=__doc__)
@click.option("--count", default=200)
@click.option("--seed", default=0)
def main(count: int, seed: int) -> None:
    reader, tally = Reader(), Counter[str]()
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        forms = rng.choice(LINES, rng.integers(2, 8), replace=False)
        texts = [re.sub("#", lambda _, rng=rng: rng.choice(DOSES), form) for form in forms]
        lines = [each for each in reader.read(photographed(texts, rng)) if isinstance(each, Line)]
        words = [
            (w, place in line.doubtful) for line in lines for place, w in enumerate(line.words)
        ]
        printed = Counter(NUMBER.findall(" ".join(texts)))
        sure = Counter(NUMBER.findall(" ".join(word for word, doubt in words if not doubt)))
        tally["numbers printed"] += printed.total()
        tally["said rightly"] += (sure & printed).total()
        tally["called doubtful"] += sum(doubt for _, doubt in words)
        tally["said wrongly"] += (sure - printed).total()
        tally["labels"] += 1
        tally["read word for word"] += (said := [word for word, _ in words]) == " ".join(
            texts
        ).split()
        if sure - printed:
            print(f"label {number}: {' / '.join(texts)}\n  said: {' '.join(said)}")
    print(*(f"{name} {total};" for name, total in tally.items()))


if __name__ == "__main__":
    main()
