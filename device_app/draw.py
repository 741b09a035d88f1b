"""From a benchmark's current samples to mAh an image, with its uncertainty."""

import math
import statistics
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from device_app.charge import Meter, Sample, mean_ma

LEAST_REFRESHES = 10  # of the gauge, for a run to be long enough
BLOCKS = 10


@dataclass(frozen=True)
class Draw:
    mean_ma: float
    error_ma: float | None  # the standard error; None when the run is too short to tell


def steady_draw(samples: list[Sample], refresh_s: float) -> Draw:
    """Leaves out the first refresh, when a caching gauge still shows what went before.

    Neighbouring samples repeat each other, so the error comes from the means of longer blocks.
    """
    settled = [sample for sample in samples if sample.at_s > refresh_s]
    if not settled or mean_ma(settled) <= 0:
        return Draw(mean_ma(samples), None)
    block_s = max(refresh_s, settled[-1].at_s / BLOCKS)
    last_block = int(settled[-1].at_s / block_s) - 1  # takes in the part block after it
    blocks = groupby(settled, lambda sample: min(int(sample.at_s / block_s), last_block))
    means_ma = [mean_ma(list(block)) for _, block in blocks]
    if len(means_ma) < 3:
        return Draw(mean_ma(settled), None)
    return Draw(mean_ma(settled), statistics.stdev(means_ma) / math.sqrt(len(means_ma)))


def charge_figures(idle: Meter, busy: Meter, images: int, full_mah: float | None) -> dict[str, Any]:
    """The charge fields of `bench --json`. What cannot be known is None."""
    method = busy.method()
    work = rest = None
    long_enough = False
    if gauge := busy.gauge:
        work = steady_draw(busy.samples, gauge.refresh_s)
        if idle.method() == method:
            rest = steady_draw(idle.samples, gauge.refresh_s)
            long_enough = idle.elapsed_s >= LEAST_REFRESHES * gauge.refresh_s
    if method == "rapl_processor_only":  # the rest of the machine drains the battery too
        full_mah = None
    image_h = busy.elapsed_s / 3600 / images
    net_mah = net_error_mah = None  # in too short a run, both phases can be one cached reading
    if work and rest and work.error_ma is not None and rest.error_ma is not None:
        net_mah = (work.mean_ma - rest.mean_ma) * image_h
        net_error_mah = math.hypot(work.error_ma, rest.error_ma) * image_h
    return {
        "charge_mah": work and work.mean_ma * image_h,
        "charge_method": method,
        "net_charge_mah": net_mah,
        "net_charge_error_mah": net_error_mah,
        "long_enough": long_enough,
        "idle_ma": rest and rest.mean_ma,
        "busy_ma": work and work.mean_ma,
        "images_a_charge": int(full_mah / work.mean_ma / image_h) if work and full_mah else None,
        "busy_hours_a_charge": full_mah / work.mean_ma if work and full_mah else None,
        "idle_hours_a_charge": full_mah / rest.mean_ma if rest and full_mah else None,
    }


def cumulative_mah(meter: Meter, times_s: list[float]) -> list[float] | None:
    """The charge drawn by each of `times_s`, as the gauge showed it."""
    if meter.gauge is None:
        return None
    ends_s = [0, *(sample.at_s for sample in meter.samples)]
    drawn = np.cumsum([0, *(sample.current_ma * sample.span_s for sample in meter.samples)])
    return [round(float(mah), 6) for mah in np.interp(times_s, ends_s, drawn / 3600)]
