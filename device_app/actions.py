"""What each action does, and the words that answer it."""

import threading
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from time import monotonic
from typing import Protocol

from captioner.description import Description
from captioner.picture import Picture
from device_app import phrases
from device_app.events import Action
from device_app.hardware.battery import find_battery
from device_app.hardware.voice import Voice
from device_app.player import Player
from device_app.settings import RATE_WPM, VOLUME_PERCENT
from device_app.turn import Turn

REPEATABLE: set[Action] = {"describe", "read", "status"}


class Camera(Protocol):
    def capture(self, pressed_s: float, cancelled: threading.Event | None = None) -> Picture:
        """A picture exposed after `pressed_s`. Raises an `EarsightError` rather than hang."""


class Actions:
    def __init__(
        self,
        camera: Camera,
        describe: Callable[[Picture], Description],
        voice: Voice,
        player: Player,
        sysfs: Path,
    ) -> None:
        self._camera = camera
        self._describe_picture = describe
        self._voice = voice
        self._player = player
        self._sysfs = sysfs

    def perform(self, action: Action, turn: Turn) -> str | None:
        """The words to speak, if any."""
        match action:
            case "describe":
                return self._describe(turn)
            case "read":
                return phrases.CANNOT_READ
            case "again":
                return turn.last_message or phrases.NOTHING_TO_REPEAT
            case "status":
                return self._status()
            case "faster" | "slower":
                step_wpm = 25 if action == "faster" else -25
                self._voice.rate_wpm = _within(RATE_WPM, self._voice.rate_wpm + step_wpm)
                return phrases.rate(self._voice.rate_wpm)
            case "louder" | "quieter":
                percent = self._player.volume_percent + (10 if action == "louder" else -10)
                self._player.volume_percent = _within(VOLUME_PERCENT, percent)
                return phrases.volume(self._player.volume_percent)
            case "silence":
                return None  # the daemon has already stopped the last turn

    def _describe(self, turn: Turn) -> str | None:
        row = turn.row
        try:
            picture = self._camera.capture(turn.pressed_s, turn.cancelled)
        finally:  # a stage that fails keeps its time, or the voice would be charged for it
            row.capture_ms = turn.lap_ms(monotonic())
        if turn.cancelled.is_set():
            return None
        try:
            seen = self._describe_picture(picture)
        finally:
            row.caption_ms = turn.lap_ms(monotonic())
        row.verdict, row.confidence, row.look = seen.verdict, round(seen.confidence, 3), seen.look
        return phrases.description(seen)

    def _status(self) -> str:
        battery = find_battery(self._sysfs)
        percent, charging = (battery.percent(), battery.charging()) if battery else (None, False)
        return phrases.status(percent, charging, datetime.now())


def _within(limits: tuple[int, int], value: int) -> int:
    return min(max(value, limits[0]), limits[1])
