"""`earsight bench`: idles, then describes photos over and over, with a meter on both."""

import itertools
import logging
import multiprocessing
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import click
import numpy as np

from captioner.describer import Describer
from captioner.errors import PictureError
from captioner.picture import read_picture
from device_app.charge import Meter, memory_mb
from device_app.draw import LEAST_REFRESHES, charge_figures, cumulative_mah
from device_app.hardware.battery import find_battery
from device_app.hardware.gauges import find_gauges
from device_app.hardware.voice import printable

LEAST_S = 10.0

log = logging.getLogger(__name__)


def readable(photos: Sequence[Path]) -> list[Path]:
    usable = []
    for photo in photos:
        try:
            read_picture(photo)
            usable.append(photo)
        except PictureError as error:
            log.error("%s: %s", printable(click.format_filename(photo)), error)
    if not usable:
        raise PictureError("none of the photos can be read")
    return usable


def measure_apart(
    bundle: Path | None, photos: Sequence[Path], sysfs: Path, seconds: float | None
) -> dict[str, Any]:
    """In a fresh process, so that one model's memory is not counted against the next."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, bundle, photos, sysfs, seconds).result()


def measure(
    bundle: Path | None, photos: Sequence[Path], sysfs: Path, seconds: float | None
) -> dict[str, Any]:
    """Describes every photo at least once, however short `seconds` is."""
    name = "default" if bundle is None else str(bundle)
    describer = Describer(bundle)
    describer.warm_up()
    battery = find_battery(sysfs)
    gauges = find_gauges(sysfs, battery)
    if seconds is None:
        seconds = max(LEAST_S, LEAST_REFRESHES * gauges[0].refresh_s if gauges else 0)

    with Meter(sysfs) as idle:
        progress = Progress(f"{name}, idling", seconds if gauges else 0)
        while (left_s := progress.left_s()) > 0:
            time.sleep(min(left_s, 1))

    elapsed_s: list[float] = []
    read_ms, caption_ms, looks = [], [], Counter[str]()
    with Meter(sysfs) as busy:
        progress = Progress(f"{name}, describing", seconds)
        for photo in itertools.cycle(photos):
            if progress.left_s() <= 0 and len(elapsed_s) >= len(photos):
                break
            began_s = time.monotonic()
            picture = read_picture(photo)
            read_s = time.monotonic()
            looks[describer.describe(picture).look or "unusable"] += 1
            ended_s = time.monotonic()
            read_ms.append((read_s - began_s) * 1000)
            caption_ms.append((ended_s - read_s) * 1000)
            elapsed_s.append(ended_s - progress.began_s)

    latency_ms = np.add(read_ms, caption_ms)
    stages_ms = {"read": read_ms, "caption": caption_ms, "total": latency_ms}
    return {
        "model": name,
        "images": len(elapsed_s),
        "seconds": round(busy.elapsed_s, 2),
        "latency_ms": round(float(np.median(latency_ms)), 2),
        "stages_ms": {
            stage: {f"p{rank}": round(float(np.percentile(ms, rank)), 2) for rank in (50, 90, 99)}
            for stage, ms in stages_ms.items()
        },
        "looks": dict(looks),
        "memory_mb": round(memory_mb(), 1),
        "busy_cores": round(busy.cpu_s / busy.elapsed_s, 3),
        **charge_figures(idle, busy, len(elapsed_s), battery.full_mah() if battery else None),
        "series": {
            "latency_ms": latency_ms.round(2).tolist(),
            "elapsed_s": np.round(elapsed_s, 4).tolist(),
            "cumulative_mah": cumulative_mah(busy, elapsed_s),
        },
    }


class Progress:
    """Whole lines, and few: a screen reader reads a redrawn bar over and over."""

    def __init__(self, activity: str, seconds: float) -> None:
        self.began_s = self._due_s = time.monotonic()
        self._activity = activity
        self._seconds = seconds

    def left_s(self) -> float:
        now_s = time.monotonic()
        left_s = self.began_s + self._seconds - now_s
        if now_s >= self._due_s and left_s > 0:
            click.echo(f"Model {self._activity}. Seconds left: {left_s:.0f}.", err=True)
            self._due_s = now_s + max(self._seconds / 10, 5)
        return left_s
