"""The photos of one run, in a fixed order that cached features share."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import reduce
from pathlib import Path

from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from captioner.training.datasets import Photo, read_set
from captioner.training.layouts import DataError
from captioner.training.staging import staged_photos


class CorpusSettings(BaseModel, extra="forbid"):
    least_word_count: PositiveInt = 5
    calibration_share: float = Field(default=0, ge=0, lt=1)  # of training photos with nouns
    calibration_names: list[str] = []  # file name patterns: whole sources to keep out of training
    drawn_photos: NonNegativeInt = 0  # of pages, screens, labels and covers, to add to the training


@dataclass(frozen=True)
class Corpus:
    photos: list[Photo]  # never a test photo
    styles: list[str]

    @property
    def fingerprint(self) -> int:
        facts = ((p.style, p.path.name, p.captions, p.nouns, p.split) for p in self.photos)
        return reduce(lambda so_far, fact: zlib.crc32(ascii(fact).encode(), so_far), facts, 0)

    def rows(self, split: str) -> list[int]:
        return [row for row, photo in enumerate(self.photos) if photo.split == split]

    def with_drawn(self, count: int, folder: Path) -> "Corpus":
        if not count:
            return self
        training = [self.photos[row] for row in self.rows("train")]
        drawn = staged_photos(training, count, self.styles[0], folder)
        return Corpus([*self.photos, *drawn], self.styles)


def read_corpus(folders: Sequence[Path], settings: CorpusSettings) -> Corpus:
    """The first folder's wording becomes the default style."""
    photos = [photo for folder in folders for photo in read_set(folder).photos]
    photos = [photo for photo in photos if photo.captions and photo.split != "test"]
    styles = list(dict.fromkeys(photo.style for photo in photos))
    photos.sort(key=lambda photo: (photo.style, photo.path))
    corpus = Corpus([_held_out(photo, settings) for photo in photos], styles)
    if not corpus.rows("train"):
        raise DataError("the data holds no training photos")
    return corpus


def _held_out(photo: Photo, settings: CorpusSettings) -> Photo:
    name = photo.path.name
    drawn = zlib.crc32(name.encode()) / 2**32 < settings.calibration_share
    chosen = drawn or any(fnmatch(name, pattern) for pattern in settings.calibration_names)
    return (
        replace(photo, split="calibration")
        if chosen and photo.nouns and photo.split == "train"
        else photo
    )
