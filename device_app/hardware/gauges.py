"""The ways in which a machine can tell its draw, each as a current in mA."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from device_app.hardware.battery import Battery
from device_app.hardware.sysfs import read_number, read_text

NOMINAL_VOLTS = 3.7  # one lithium cell, for RAPL's joules on a machine with no battery
AXP288_CACHE_S = 60.0
ACPI_REFRESH_S = 5.0  # an assumption: the kernel caches for 1 s, and firmware adds its own lag
COUNTER_REFRESH_S = 60.0  # a counter moves in steps of about a mAh
COUNTER_LEAST_MOVES = 3  # one move holds charge from before the work, often far more than its own


@dataclass(frozen=True)
class Gauge:
    method: str
    refresh_s: float  # readings closer together than this repeat each other
    current_ma: Callable[[], float | None]  # None for a failed read
    least_readings: int = 1  # above zero, for their mean to be worth anything


def find_gauges(sysfs: Path, battery: Battery | None) -> list[Gauge]:
    """Those that work now, best first."""
    gauges = []
    if battery and not battery.on_external_power():
        gauges += [_axp288_adc(sysfs), _gauge_current(battery), _charge_counter(battery)]
    gauges.append(_rapl(sysfs, (battery.volts() if battery else None) or NOMINAL_VOLTS))
    return [gauge for gauge in gauges if gauge]


def _axp288_adc(sysfs: Path) -> Gauge | None:
    for device in sysfs.glob("bus/iio/devices/*"):
        discharge_ma = device / "in_current4_raw"  # channel 4 is BATT_DISCHRG_I in axp288_adc.c
        if read_text(device / "name") == "axp288_adc" and read_number(discharge_ma):
            break
    else:
        return None
    return Gauge("adc_current", 0.04, lambda: read_number(discharge_ma) or None)


def _gauge_current(battery: Battery) -> Gauge | None:
    if battery.current_ma() is None:
        return None
    refresh_s = AXP288_CACHE_S if "axp288" in battery.folder.name else ACPI_REFRESH_S
    return Gauge("gauge_current", refresh_s, battery.current_ma)


def _charge_counter(battery: Battery) -> Gauge | None:
    charge_uah, energy_uwh = battery.folder / "charge_now", battery.folder / "energy_now"
    if read_number(charge_uah) is not None:
        current_ma = _rate(charge_uah, lambda change: -change / 1e3)
    elif read_number(energy_uwh) is not None and (volts := battery.volts()):
        current_ma = _rate(energy_uwh, lambda change: -change / 1e3 / volts)
    else:
        return None
    return Gauge("charge_counter", COUNTER_REFRESH_S, current_ma, COUNTER_LEAST_MOVES)


def _rapl(sysfs: Path, volts: float) -> Gauge | None:
    package = sysfs / "class/powercap/intel-rapl:0"
    range_uj = read_number(package / "max_energy_range_uj")
    if not range_uj or read_number(package / "energy_uj") is None:
        return None
    current_ma = _rate(package / "energy_uj", lambda change: change % range_uj / 3.6e6 / volts)
    return Gauge("rapl_processor_only", 0.04, current_ma)


def _rate(counter: Path, as_mah: Callable[[int], float]) -> Callable[[], float | None]:
    """Turns a counter into the mean current since it was last read."""
    last, last_s = read_number(counter), time.monotonic()

    def current_ma() -> float | None:
        nonlocal last, last_s
        count, now_s = read_number(counter), time.monotonic()
        if count is None:
            return None
        mean_ma = None if last is None else as_mah(count - last) * 3600 / (now_s - last_s)
        last, last_s = count, now_s
        return mean_ma

    return current_ma
