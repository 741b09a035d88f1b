"""Benchmark results as a table, and as a calibration."""

from collections.abc import Iterator
from typing import Any

from device_app.calibration import Calibration
from device_app.errors import StateError

Result = dict[str, Any]

FIGURES = {
    "Memory, MB": "memory_mb",
    "Charge method": "charge_method",
    "Long enough for the gauge": "long_enough",
    "Whole draw, mAh an image": "charge_mah",
    "Above idle, mAh an image": "net_charge_mah",
    "Its standard error, mAh": "net_charge_error_mah",
    "Images a charge": "images_a_charge",
    "Hours a charge, describing": "busy_hours_a_charge",
    "Hours a charge, idle": "idle_hours_a_charge",
}
RANKS = {"p50": "median", "p90": "90th percentile", "p99": "99th percentile"}


def table(results: list[Result]) -> Iterator[str]:
    """A line a measure, a column a model, and no rules for a screen reader to spell out."""
    rows = {"Model": [result["model"] for result in results]}
    rows["Images"] = [result["images"] for result in results]
    rows["Unusable, so no model ran"] = [result["looks"].get("unusable", 0) for result in results]
    for stage in results[0]["stages_ms"]:
        for rank, name in RANKS.items():
            label = f"{stage.capitalize()} ms, {name}"
            rows[label] = [result["stages_ms"][stage][rank] for result in results]
    rows |= {label: [result[key] for result in results] for label, key in FIGURES.items()}
    width = max(len(_cell(value)) for values in rows.values() for value in values)
    for label, values in rows.items():
        cells = (_cell(value).ljust(width) for value in values)
        yield f"{label + ':':29} {'  '.join(cells)}".rstrip()


def _cell(value: object) -> str:
    match value:
        case None:
            return "unknown"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"
    return str(value)


def calibration_from(result: Result) -> Calibration:
    if result["busy_ma"] is None or result["charge_method"] == "rapl_processor_only":
        raise StateError("cannot calibrate without a battery that reports its draw; unplug it")
    if not result["long_enough"]:
        raise StateError("cannot calibrate from so short a run; leave out --seconds")
    extra_ma = result["busy_ma"] - result["idle_ma"]
    if extra_ma <= 0:
        raise StateError("cannot calibrate: the gauge showed no more draw at work than at rest")
    return Calibration(idle_ma=result["idle_ma"], busy_core_ma=extra_ma / result["busy_cores"])
