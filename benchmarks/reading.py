"""How well and how fast Earsight reads, with times as shares of the yardstick in the same run.

    benchmarks/no-avx python benchmarks/reading.py [--turns 0 --turns 1] FOLDER...

Each folder's metadata.jsonl gives a photo's `file_name`, and its `words` or its `code`.
"""

import json
import tempfile
from pathlib import Path
from statistics import fmean, median
from typing import Any

import click
from PIL import Image, ImageOps
from speed import output, yardstick_ms

Row = dict[str, Any]


def answers(command: str, photos: list[str]) -> list[Row]:
    with tempfile.TemporaryDirectory() as state:
        lines = output("-m", "device_app", command, "--json", "--state", state, *photos)
    return list(map(json.loads, lines.splitlines()))


def turned(photos: list[str], turns: int, folder: str) -> list[str]:
    copies = [f"{folder}/{number}.jpg" for number in range(len(photos))]
    for photo, copy in zip(photos, copies, strict=True):
        ImageOps.exif_transpose(Image.open(photo)).rotate(90 * turns, expand=True).save(
            copy, quality=95
        )
    return copies


def shares(labels: list[Row], results: list[Row], field: str) -> dict[str, float]:
    pairs, found = list(zip(labels, results, strict=True)), {}
    if words := [w in own[field].lower() for label, own in pairs for w in label.get("words", [])]:
        found[f"words in {field}"] = fmean(words)
    coded = [(label["code"], own.get("codes")) for label, own in pairs if "code" in label]
    if coded := [
        [c.lstrip("0") == code.lstrip("0") for c in own] for code, own in coded if own is not None
    ]:
        found |= {"codes read": fmean(map(any, coded)), "codes wrong": 1 - fmean(map(all, coded))}
    return found


@click.command(help=__doc__)
@click.option("--turns", multiple=True, type=int, default=[0], help="Quarter turns of each photo.")
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(turns: tuple[int, ...], folders: tuple[Path, ...]) -> None:
    unit_ms = yardstick_ms(sorted(map(str, folders[0].glob("*.jpg"))))
    for folder in folders:
        labels = list(map(json.loads, (folder / "metadata.jsonl").read_text().splitlines()))
        photos = [str(folder / label["file_name"]) for label in labels]
        for count in turns:
            with tempfile.TemporaryDirectory() as scratch:
                read = answers("read", turned(photos, count, scratch) if count else photos)
            found = shares(labels, read, "text")
            for some, own in (("all", read), ("with text", [r for r in read if r["text"]] or read)):
                for name in ("latency_ms", "first_words_ms"):
                    found[f"{name[:-3]}, {some}"] = median(r[name] for r in own) / unit_ms
            if not count:
                described = answers("describe", photos)
                found |= shares(labels, described, "spoken")
                plain = [
                    d for d, r in zip(described, read, strict=True) if d["look"] and not r["text"]
                ]
                if plain:
                    found["text check"] = (
                        median(d["whole_ms"] - d["latency_ms"] for d in plain) / unit_ms
                    )
            print(
                f"{folder.name}, {90 * count} degrees:",
                *(f"{k} {v:.3f};" for k, v in found.items()),
            )


if __name__ == "__main__":
    main()
