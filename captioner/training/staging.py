"""Turns drawn pages, screens, labels and covers into training photos."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from captioner.picture import WORKING_SIDE, Picture, read_picture, to_square
from captioner.training import workers
from captioner.training.augment import head_worn
from captioner.training.datasets import Photo
from captioner.training.printed import KINDS, Kind

SIDE = 2 * WORKING_SIDE
CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2


def staged_photos(photos: Sequence[Photo], count: int, style: str, folder: Path) -> list[Photo]:
    """Seeded, and kept in `folder`. `photos` lend their pictures and words.

    Every second one is a real photo in the same poor light, or the light would give the answer.
    """
    own = [photo for photo in photos if photo.style == style] or photos

    def plan(number: int) -> tuple[Photo, Kind | Photo]:
        file = folder / f"{number}.jpg"
        if number % 2:
            real = own[zlib.crc32(file.name.encode()) % len(own)]
            return replace(real, path=file), real
        kind = KINDS[number // 2 % len(KINDS)]
        return Photo(file, (tuple(kind.caption.split()),), style, "train", kind.nouns), kind

    def scene(source: Kind | Photo, rng: np.random.Generator) -> Picture:
        if isinstance(source, Photo):
            return head_worn(read_picture(source.path), WORKING_SIDE, rng)[0]
        face, nearness = source.drawn(photos, rng), 0.6 * (source.nearest / 0.6) ** rng.random()
        backdrop = read_picture(photos[int(rng.integers(len(photos)))].path)
        return _placed(face, nearness, backdrop, rng)

    def write_missing() -> None:
        folder.mkdir(exist_ok=True)
        missing = [number for number, (photo, _) in enumerate(plans) if not photo.path.exists()]
        for number in workers.progress(missing, "drawing", len(missing)) if missing else ():
            rng, (photo, source) = np.random.default_rng(number), plans[number]
            view = Image.fromarray(_poorly_lit(scene(source, rng), rng))
            view.save(partial := folder / "partial", "JPEG", quality=int(rng.integers(35, 80)))
            partial.replace(photo.path)

    plans = list(map(plan, range(count)))
    workers.by_lead(write_missing)
    return [photo for photo, _ in plans]


def _placed(face: Picture, nearness: float, backdrop: Picture, rng: np.random.Generator) -> Picture:
    """At a slant, on a patch of another photo."""
    patch = int(min(backdrop.shape[:2]) * rng.uniform(0.1, 0.5))
    x, y = rng.integers(min(backdrop.shape[:2]) - patch, size=2)
    scene = cv2.resize(backdrop[y : y + patch + 1, x : x + patch + 1], (SIDE, SIDE))
    scene = (scene * rng.uniform(0.3, 1)).astype(np.uint8)

    size = np.array(face.shape[1::-1])
    angle = rng.normal(0, 0.18) + (rng.random() < 0.25) * rng.integers(4) * np.pi / 2
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    placed = (CORNERS + rng.normal(0, 0.035, (4, 2))) * size / size.max() * nearness @ turn
    placed = (placed * [rng.uniform(0.9, 1.35), 1] + rng.normal(0.5, 0.13 * nearness, 2)) * SIDE
    warp = cv2.getPerspectiveTransform(((CORNERS + 0.5) * size).astype("f"), placed.astype("f"))
    cv2.warpPerspective(face, warp, (SIDE, SIDE), scene, borderMode=cv2.BORDER_TRANSPARENT)
    return to_square(scene, WORKING_SIDE)


def _poorly_lit(scene: Picture, rng: np.random.Generator) -> Picture:
    def field(cells: int, low: float, high: float) -> np.typing.NDArray[np.float64]:
        coarse = rng.uniform(low, high, (cells, cells))
        return np.asarray(cv2.resize(coarse, lit.shape[:2], interpolation=cv2.INTER_CUBIC), float)

    lit = cv2.GaussianBlur(scene, (0, 0), rng.uniform(0.3, 1.1))
    light = field(3, 0.55, 1.1)[..., None] * rng.uniform(0.88, 1.06, 3)
    glare = field(5, -250, rng.uniform(0, 110)).clip(0)[..., None]
    return (lit * light + glare + rng.normal(6, 3, lit.shape)).clip(0, 255).astype(np.uint8)
