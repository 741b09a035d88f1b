"""Captioned photo sets, read from the layouts that they are published in."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from captioner.errors import EarsightError
from captioner.words import tokenize

SPLITS = {
    "train": "train",
    "val": "val",
    "dev": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
}
DRAWN_SPLITS = ("train",) * 8 + ("val", "test")


class DataError(EarsightError):
    """A folder does not hold a usable photo set."""


@dataclass(frozen=True)
class Photo:
    path: Path
    captions: tuple[tuple[str, ...], ...]  # each as words
    style: str  # the set's name, which tells the decoder whose wording to use
    split: str
    nouns: tuple[str, ...] = ()  # any one of these names the main thing
    unusable: bool = False  # people could not tell what it shows


def read_set(folder: Path) -> list[Photo]:
    """Every labelled photo of a Flickr8k, COCO or `metadata.jsonl` folder."""
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder")
    for reader in (_flickr8k, _coco, _metadata):
        if photos := list(reader(folder)):
            if missing := [photo.path for photo in photos if not photo.path.is_file()]:
                raise DataError(f"{len(missing)} labelled photos are missing, such as {missing[0]}")
            return photos
    raise DataError(
        f"{folder} has no Flickr8k.token.txt, annotations/captions_*.json or metadata.jsonl"
    )


def _words(sentences: Iterable[str]) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(words) for words in map(tokenize, sentences) if words)


def _style(folder: Path) -> str:
    name = folder.resolve().name.lower()
    return folder.resolve().parent.name.lower() if name in SPLITS else name


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise DataError(f"cannot read {file} as UTF-8 text: {error}") from error


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    return ((n, line.strip()) for n, line in enumerate(_text(file).split("\n"), 1) if line.strip())


def _flickr8k(folder: Path) -> Iterator[Photo]:
    for tokens in folder.glob("Flickr8k.token.txt"):
        captions, style = defaultdict[object, list[str]](list), _style(folder)
        for number, line in _lines(tokens):
            key, *caption = line.split(maxsplit=1)
            if "#" not in key:
                raise DataError(
                    f"{tokens}, line {number}: expected name.jpg#0, a tab and a caption"
                )
            captions[key.rpartition("#")[0]] += caption
        for split in ("train", "dev", "test"):
            for _, name in _lines(folder / f"Flickr_8k.{split}Images.txt"):
                yield Photo(
                    folder / "Flicker8k_Dataset" / name,
                    _words(captions[name]),
                    style,
                    SPLITS[split],
                )


def _coco(folder: Path) -> Iterator[Photo]:
    for file in sorted(folder.glob("annotations/captions_*.json")):
        name, captions, style = (
            file.stem.removeprefix("captions_"),
            defaultdict[object, list[str]](list),
            _style(folder),
        )
        try:
            labels, split = json.loads(_text(file)), SPLITS[name.rstrip("0123456789")]
            for row in labels["annotations"]:
                captions[row["image_id"]].append(row["caption"])
            for image in labels["images"]:
                yield Photo(
                    folder / name / image["file_name"], _words(captions[image["id"]]), style, split
                )
        except (ValueError, KeyError, TypeError) as error:
            raise DataError(f"{file} is not a COCO captions file: {error!r}") from error


class _Row(BaseModel):
    file_name: str
    caption: str | None = None
    captions: list[str] = []
    nouns: list[str] = []
    unusable: bool = False


def _metadata(folder: Path) -> Iterator[Photo]:
    """A folder's name gives its split. Otherwise each file name draws one, 8 to 1 to 1."""
    for file in [*folder.glob("metadata.jsonl"), *sorted(folder.glob("*/metadata.jsonl"))]:
        style, split = _style(folder), SPLITS.get(file.parent.resolve().name.lower())
        for number, line in _lines(file):
            try:
                row = _Row.model_validate_json(line)
            except ValidationError as error:
                first = error.errors()[0]
                cause = " ".join([*map(str, first["loc"]), first["msg"].lower()])
                raise DataError(f"{file}, line {number}: {cause}") from None
            yield Photo(
                file.parent / row.file_name,
                _words([row.caption or "", *row.captions]),
                style,
                split or DRAWN_SPLITS[zlib.crc32(row.file_name.encode()) % len(DRAWN_SPLITS)],
                tuple(noun.strip().lower() for noun in row.nouns),
                row.unusable,
            )
