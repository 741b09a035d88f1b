"""A captioned photo set: its labels, matched to photos that can be read, in splits."""

import logging
import os
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from captioner.errors import PictureError
from captioner.picture import read_picture
from captioner.training.layouts import DataError, Label, read_labels, split_in
from captioner.words import tokenize

log = logging.getLogger(__name__)

DRAWN_SPLITS = ("train",) * 8 + ("val", "test")
NAMED_FAULTS = 20  # in the log; `PhotoSet.faults` has them all


@dataclass(frozen=True, slots=True)
class Photo:
    path: Path
    captions: tuple[tuple[str, ...], ...]  # each as words
    style: str  # the set's name, which tells the decoder whose wording to use
    split: str
    nouns: tuple[str, ...] = ()  # any one of these names the main thing
    unusable: bool = False  # people could not tell what it shows


@dataclass(frozen=True)
class PhotoSet:
    photos: list[Photo]
    faults: dict[str, str]  # why each other labelled photo is left out
    has_splits: bool  # else they were drawn

    def unseen_split(self, trained_on: bool) -> str:
        """What to score a model on. `trained_on` tells whether it has met a set of this name."""
        splits = {photo.split for photo in self.photos}
        if not trained_on and not (self.has_splits and "val" in splits):
            return "all"
        return "test" if self.has_splits and splits == {"test"} else "val"


def read_set(folder: Path) -> PhotoSet:
    """Reads every photo once, so that a broken one is named now and not hours into a run."""
    if not folder.is_dir():
        raise DataError(f"{folder} is not a folder")
    finder, labels = _Finder(folder), defaultdict[Path, list[Label]](list)
    for file, label in read_labels(folder):
        split = _given_split(file, label)
        labels[finder.find(file, label.file_name)].append(label.model_copy(update={"split": split}))
    has_splits = any(label.split for own in labels.values() for label in own)
    photos, faults, style = [], {}, _style(folder)
    for path, own in labels.items():
        try:
            read_picture(path, least_side=1)
        except PictureError as error:
            faults[str(path)] = str(error)
        else:
            photos.append(_photo(path, own, style, has_splits))
    if not photos:
        raise DataError("no labelled photo can be read: {}: {}".format(*next(iter(faults.items()))))
    if faults:
        named = (f"{path}: {cause}" for path, cause in list(faults.items())[:NAMED_FAULTS])
        log.warning("%d photos of %s are left out.\n%s", len(faults), folder, "\n".join(named))
    return PhotoSet(photos, faults, has_splits)


def _given_split(file: Path, label: Label) -> str | None:
    if label.split and not split_in(label.split):
        raise DataError(f"{file}: the split {label.split!r} is not train, val or test")
    names = (label.split or "", file.stem, file.resolve().parent.name)
    return next(filter(None, map(split_in, names)), None)


def _photo(path: Path, labels: Sequence[Label], style: str, has_splits: bool) -> Photo:
    given = {label.split for label in labels if label.split}
    if len(given) > 1:
        raise DataError(f"{path} is in more than one split: {' and '.join(sorted(given))}")
    drawn = DRAWN_SPLITS[zlib.crc32(path.name.encode(errors="replace")) % len(DRAWN_SPLITS)]
    return Photo(
        path,
        _words(each for label in labels for each in (label.caption or "", *label.captions)),
        style,
        given.pop() if given else "train" if has_splits else drawn,
        tuple(dict.fromkeys(" ".join(tokenize(noun)) for label in labels for noun in label.nouns)),
        any(label.unusable for label in labels),
    )


def _words(sentences: Iterable[str]) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(map(sys.intern, words)) for words in map(tokenize, sentences) if words)


def _style(folder: Path) -> str:
    folder = folder.resolve()
    return (folder.parent if split_in(folder.name) else folder).name.lower()


class _Finder:
    """Finds a photo beside its label file, or else anywhere in the set by its name."""

    def __init__(self, folder: Path) -> None:
        self._by_name = defaultdict[str, list[Path]](list)
        for parent, _, names in os.walk(folder, followlinks=True):
            for name in names if "__MACOSX" not in parent else ():
                self._by_name[name.lower()].append(Path(parent, name))

    def find(self, labels: Path, name: str) -> Path:
        beside = labels.parent / name.replace("\\", "/")
        found = self._by_name.get(beside.name.lower(), [])
        if beside in found:
            return beside
        # Splits may number their photos alike, so never take one from another split's folder.
        if own := split_in(labels.stem) or split_in(labels.parent.name):
            found = [path for path in found if split_in(path.parent.name) in (own, None)]
        if len(found) > 1:
            raise DataError(f"{labels}: several photos are called {name}: give its folder too")
        return found[0] if found else beside
