"""Warns once at each level as the battery runs down."""

from collections.abc import Sequence
from pathlib import Path

from device_app import phrases
from device_app.events import Notice, Post
from device_app.hardware.battery import find_battery
from device_app.loop import Loop

EVERY_S = 60.0


class BatteryWatch(Loop):
    patience_s = EVERY_S + Loop.patience_s

    def __init__(self, sysfs: Path, warn_at_percent: Sequence[int], post: Post) -> None:
        super().__init__()
        self._sysfs = sysfs
        self._levels = set(warn_at_percent)
        self._warned: set[int] = set()
        self._post = post

    def step(self) -> None:
        self.check()
        self.closing.wait(EVERY_S)

    def check(self) -> None:
        battery = find_battery(self._sysfs)
        if battery is None or (percent := battery.percent()) is None:
            return
        if battery.on_external_power():
            self._warned.clear()
        elif reached := {level for level in self._levels - self._warned if percent <= level}:
            self._warned |= reached
            self._post(Notice("battery", phrases.battery_low(percent)))
