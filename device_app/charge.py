"""How much charge and processor time a stretch of work took."""

import statistics
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from device_app.calibration import Calibration
from device_app.hardware.battery import find_battery
from device_app.hardware.gauges import Gauge, find_gauges

UNKNOWN, NOT_ON_BATTERY, ESTIMATE = "unknown", "not_on_battery", "cpu_time_estimate"
LAGGING = "lagging_gauge_current"  # the work was over before the gauge could show it


def memory_mb() -> float:
    return psutil.Process().memory_info().rss / 1e6


def _cpu_s() -> float:
    times = psutil.Process().cpu_times()
    return times.user + times.system


@dataclass(frozen=True)
class Sample:
    """The current over the `span_s` that ended `at_s` after the start."""

    at_s: float
    span_s: float
    current_ma: float


def mean_ma(samples: list[Sample]) -> float:
    currents_ma = [sample.current_ma for sample in samples]
    return statistics.fmean(currents_ma, [sample.span_s for sample in samples])


class Meter(threading.Thread):
    """Samples the best gauge during a `with` block. Slow sysfs reads never hold that block up."""

    def __init__(self, sysfs: Path) -> None:
        super().__init__(name="Meter", daemon=True)
        self.gauge: Gauge | None = None
        self.samples: list[Sample] = []
        self.on_external_power = False
        self._sysfs = sysfs
        self._ended = threading.Event()

    def __enter__(self) -> Self:
        self._began_s, self._began_cpu_s = time.monotonic(), _cpu_s()
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self.elapsed_s = time.monotonic() - self._began_s
        self.cpu_s = _cpu_s() - self._began_cpu_s

    def run(self) -> None:
        battery = find_battery(self._sysfs)
        self.on_external_power = bool(battery and battery.on_external_power())
        gauge = next(iter(find_gauges(self._sysfs, battery)), None)
        last_s, ended = 0.0, False
        while gauge and not ended:
            ended = self._ended.wait(min(gauge.refresh_s / 2, 1))
            current_ma, now_s = gauge.current_ma(), time.monotonic() - self._began_s
            if current_ma is not None:
                self.samples.append(Sample(now_s, now_s - last_s, current_ma))
                last_s = now_s
        if battery and battery.on_external_power() and not self.on_external_power:
            self.on_external_power = True  # plugged in meanwhile, so the samples mean nothing
        elif gauge and self.samples and mean_ma(self.samples) > 0:
            readings = sum(sample.current_ma > 0 for sample in self.samples)
            self.gauge = gauge if readings >= gauge.least_readings else None

    def method(self) -> str:
        """Waits for the last sample. Until then `gauge` is None, as it stays if none worked."""
        self.join(timeout=2)
        if not self.gauge:
            return NOT_ON_BATTERY if self.on_external_power else UNKNOWN
        lags = self.gauge.method == "gauge_current" and self.elapsed_s < self.gauge.refresh_s
        return LAGGING if lags else self.gauge.method

    def press_charge(
        self, latency_s: float, calibration: Calibration | None
    ) -> tuple[float | None, str]:
        """The mAh of one press, and the method."""
        method = self.method()
        if calibration and method != "adc_current" and not self.on_external_power:
            return calibration.charge_mah(latency_s, self.cpu_s), ESTIMATE
        return mean_ma(self.samples) * latency_s / 3600 if self.gauge else None, method
