"""Captioned photo sets, read from the layouts that they are published in."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from captioner.errors import EarsightError
from captioner.words import tokenize

SPLIT_NAMES = {"train": "train", "val": "val", "dev": "val", "validation": "val", "test": "test"}


class DataError(EarsightError):
    """A folder does not hold a usable photo set."""


@dataclass(frozen=True)
class Photo:
    path: Path
    captions: tuple[tuple[str, ...], ...]  # each as words
    style: str  # the set's name, which tells the decoder whose wording to use
    split: str
    nouns: tuple[str, ...] = ()  # any one of these names the main thing


def read_set(folder: Path) -> list[Photo]:
    """Every labelled photo of a Flickr8k, COCO or `metadata.jsonl` folder."""
    for reader in (_flickr8k, _coco, _metadata):
        if photos := list(reader(folder)):
            return photos
    raise DataError(f"{folder} has no labels")


def _words(sentences: list[str]) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(words) for words in map(tokenize, sentences) if words)


def _flickr8k(folder: Path) -> Iterator[Photo]:
    for tokens in folder.glob("Flickr8k.token.txt"):
        captions = defaultdict(list)
        for line in tokens.read_text().splitlines():
            name, caption = line.split("\t")
            captions[name.split("#")[0]].append(caption)
        for split in ("train", "dev", "test"):
            for name in (folder / f"Flickr_8k.{split}Images.txt").read_text().split():
                path = folder / "Flicker8k_Dataset" / name
                yield Photo(path, _words(captions[name]), folder.name, SPLIT_NAMES[split])


def _coco(folder: Path) -> Iterator[Photo]:
    for file in sorted(folder.glob("annotations/captions_*.json")):
        split = file.stem.removeprefix("captions_")
        labels = json.loads(file.read_text())
        captions = defaultdict(list)
        for row in labels["annotations"]:
            captions[row["image_id"]].append(row["caption"])
        for image in labels["images"]:
            path = folder / split / image["file_name"]
            yield Photo(path, _words(captions[image["id"]]), folder.name, split)


def _metadata(folder: Path) -> Iterator[Photo]:
    for file in sorted(folder.glob("*/metadata.jsonl")):
        for row in map(json.loads, file.read_text().splitlines()):
            path = file.parent / row["file_name"]
            yield Photo(
                path, _words([row["caption"]]), folder.name, file.parent.name, tuple(row["nouns"])
            )
