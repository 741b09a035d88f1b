"""Photo file to words, as a multiple of the speed of the paper's unpruned system in the same run.

benchmarks/no-avx python benchmarks/speed.py [--model DIR] [--state DIR] PHOTO...
"""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click
from PIL import Image

YARDSTICK_PHOTOS = 15


def output(*arguments: str) -> str:
    return subprocess.check_output([sys.executable, *arguments], text=True)


def yardstick_ms(photos: Sequence[str]) -> float:
    median_ms = float(
        output(str(Path(__file__).with_name("yardstick.py")), *photos[:YARDSTICK_PHOTOS])
    )
    print(f"yardstick: median {median_ms:.1f} ms")
    return median_ms


def camera_sized(photos: tuple[str, ...], folder: str) -> list[str]:
    copies = [f"{folder}/{number}.jpg" for number in range(len(photos))]
    for photo, copy in zip(photos, copies, strict=True):
        Image.open(photo).resize((640, 480)).save(copy, quality=90)
    return copies


@click.command(help=__doc__)
@click.option("--model")
@click.option("--state", help="A folder with taught things. By default there are none.")
@click.argument("photos", nargs=-1, required=True)
def main(model: str | None, state: str | None, photos: tuple[str, ...]) -> None:
    unit_ms = yardstick_ms(photos)
    describe = ["-m", "device_app", "describe", "--json", "--quick"]
    describe += ["--model", model] if model else []
    with tempfile.TemporaryDirectory() as folder:
        for title, look, files in (
            ("glance", "glance", photos),
            ("glance at 640 x 480", "glance", camera_sized(photos, folder)),
            ("close", "close", photos),
            ("default", "auto", photos),
        ):
            lines = output(
                *describe, "--look", look, "--state", state or folder, *files
            ).splitlines()
            times_ms = [json.loads(line)["latency_ms"] for line in lines]
            mean_ms, median_ms = statistics.mean(times_ms), statistics.median(times_ms)
            ratio = unit_ms / mean_ms
            print(f"{title}: median {median_ms:.1f} ms, mean {mean_ms:.1f} ms, {ratio:.1f} times")


if __name__ == "__main__":
    main()
