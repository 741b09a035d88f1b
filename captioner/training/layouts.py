"""Label files, in the layouts that photo sets are published or typed in."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from captioner.errors import EarsightError

SPLITS = {"train": "train", "restval": "train", "test": "test"} | dict.fromkeys(
    ("val", "dev", "valid", "validation"), "val"
)
COLUMNS = {
    "file_name": {"file_name", "filename", "file", "image", "image_name", "photo", "path"},
    "caption": {"caption", "comment", "text", "description", "sentence"},
    "split": {"split"},
    "nouns": {"nouns"},
}
TITLE_LINES = 10  # a table's header may be this far down


class DataError(EarsightError):
    """A folder does not hold a usable photo set."""


class Label(BaseModel):
    """What one line or record says about one photo."""

    file_name: str
    caption: str | None = None
    captions: list[str] = []
    nouns: list[str] = []
    unusable: bool = False
    split: str | None = None


def read_labels(folder: Path) -> list[tuple[Path, Label]]:
    """The labels of the first layout that the folder has, each with the file that it is from."""
    files = [
        file
        for file in (*sorted(folder.glob("*.*")), *sorted(folder.glob("*/*.*")))
        if not file.name.startswith(".") and file.suffix.lower() in LABEL_SUFFIXES
    ]
    for patterns, reader in READERS.items():
        own = [file for file in files if any(map(Path(file.name.lower()).match, patterns))]
        if labels := [(file, label) for file in own for label in reader(file)]:
            return labels
    raise DataError(
        f"{folder} has no labels: expected Flickr8k.token.txt, caption JSON, metadata.jsonl, "
        "or a CSV file with the columns image and caption"
    )


def split_in(name: str) -> str | None:
    """The split that a name such as captions_val2017 or Train stands for."""
    return SPLITS.get(name.strip().lower().rstrip("0123456789").rpartition("_")[2])


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise DataError(f"{file} is not UTF-8 text: save it again as UTF-8") from None


def _lines(file: Path) -> Iterator[tuple[int, str]]:
    return ((n, line.strip()) for n, line in enumerate(_text(file).split("\n"), 1) if line.strip())


def _flickr8k(file: Path) -> Iterator[Label]:
    splits = {
        name: split_in(listing.stem.lower().removesuffix("images").rpartition(".")[2])
        for listing in file.parent.glob("[Ff]lickr_8k.*[Ii]mages.txt")
        for _, name in _lines(listing)
    }
    for number, line in _lines(file):
        key, *caption = line.split(maxsplit=1)
        if "#" not in key:
            raise DataError(f"{file}, line {number}: expected name.jpg#0, a tab and a caption")
        name = key.rpartition("#")[0]
        if name in splits or not splits:  # the published splits leave 92 names out
            yield Label(file_name=name, captions=caption, split=splits.get(name))


def _json_lines(file: Path) -> Iterator[Label]:
    for number, line in _lines(file):
        try:
            yield Label.model_validate_json(line)
        except ValidationError as error:
            first = error.errors()[0]
            cause = " ".join([*map(str, first["loc"]), first["msg"].lower()])
            raise DataError(f"{file}, line {number}: {cause}") from None


def _json(file: Path) -> Iterator[Label]:
    try:
        whole = json.loads(_text(file))
        if isinstance(whole, dict) and "images" in whole:
            yield from _coco(whole) if "annotations" in whole else _karpathy(whole)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).splitlines()[0]
        raise DataError(f"{file} is not caption JSON: {cause}") from None


def _coco(whole: dict[str, Any]) -> Iterator[Label]:
    """VizWiz's form is the same, and flags spam and the stock sentence for a hopeless photo."""
    names = {image["id"]: image["file_name"] for image in whole["images"]}
    for row in whole["annotations"]:
        if "caption" in row and not (row.get("is_rejected") or row.get("is_precanned")):
            yield Label(file_name=names[row["image_id"]], caption=row["caption"])


def _karpathy(whole: dict[str, Any]) -> Iterator[Label]:
    for image in whole["images"]:
        if captions := [sentence["raw"] for sentence in image.get("sentences", [])]:
            yield Label(file_name=image["filename"], captions=captions, split=image.get("split"))


def _table(file: Path) -> Iterator[Label]:
    """The header decides the separator: it is the one that gives both needed columns."""
    text = _text(file)
    for start, line in enumerate(text.split("\n", TITLE_LINES)[:TITLE_LINES]):
        for separator in ",;\t|":
            header = [_column(cell) for cell in line.split(separator)]
            if {"file_name", "caption"} <= set(header):
                yield from _rows(file, text, start + 1, separator, header)
                return


def _column(cell: str) -> str | None:
    name = cell.strip().strip('"').lower().replace(" ", "_")
    return next((column for column, names in COLUMNS.items() if name in names), None)


def _rows(
    file: Path, text: str, skip: int, separator: str, header: list[str | None]
) -> Iterator[Label]:
    if twice := [column for column in COLUMNS if header.count(column) > 1]:
        raise DataError(f"{file}, line {skip}: two columns could be the {twice[0]}: rename one")
    body = io.StringIO("".join(text.split("\n", skip)[skip:]))
    rows = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            cells = dict(zip(header, map(str.strip, row), strict=False))
            if any(map(str.strip, row[len(header) :])):
                if header[-1] != "caption":
                    raise csv.Error("more cells than the header has: put the caption in quotes")
                cells["caption"] = " ".join(row[len(header) - 1 :])
            if any(map(str.isalnum, name := cells.get("file_name", ""))):  # not a rule or a fence
                nouns = cells.get("nouns", "").replace(",", " ").split()
                yield Label(
                    file_name=name,
                    caption=cells.get("caption"),
                    nouns=nouns,
                    split=cells.get("split"),
                )
            elif cells.get("caption"):
                raise csv.Error("a caption has no image")
    except csv.Error as error:
        raise DataError(f"{file}, line {skip + rows.line_num}: {error}") from None


READERS = {
    ("flickr8k.token.txt",): _flickr8k,
    ("metadata.jsonl",): _json_lines,
    ("*.json",): _json,
    ("*.csv", "*.tsv", "captions.txt"): _table,
}
LABEL_SUFFIXES = {".txt", ".jsonl", ".json", ".csv", ".tsv"}
