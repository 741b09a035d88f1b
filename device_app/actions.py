"""What each action does, and the words that answer it."""

import threading
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from time import monotonic
from typing import Protocol

from captioner.errors import StoppedError
from device_app import phrases
from device_app.events import Action
from device_app.eyes import Eyes
from device_app.hardware.battery import find_battery
from device_app.hardware.voice import Voice
from device_app.player import Player
from device_app.settings import RATE_WPM, VOLUME_PERCENT
from device_app.shot import Shot
from device_app.turn import Turn

REPEATABLE: set[Action] = {"describe", "read", "status"}


class Camera(Protocol):
    def capture(self, pressed_s: float, cancelled: threading.Event | None = None) -> Shot:
        """A picture exposed after `pressed_s`. Raises an `EarsightError` rather than hang."""


class Actions:
    def __init__(
        self,
        camera: Camera,
        eyes: Eyes,
        voice: Voice,
        player: Player,
        sysfs: Path,
    ) -> None:
        self._camera = camera
        self._eyes = eyes
        self._voice = voice
        self._player = player
        self._sysfs = sysfs

    def perform(self, action: Action, turn: Turn) -> Iterator[str]:
        """The words to speak. Each further part is worked out only when it is asked for."""
        match action:
            case "describe":
                yield from self._describe(turn)
            case "read":
                yield from self._read(turn)
            case "again":
                yield from turn.last_message or [phrases.NOTHING_TO_REPEAT]
            case "status":
                yield self._status()
            case "faster" | "slower":
                step_wpm = 25 if action == "faster" else -25
                self._voice.rate_wpm = _within(RATE_WPM, self._voice.rate_wpm + step_wpm)
                yield phrases.rate(self._voice.rate_wpm)
            case "louder" | "quieter":
                percent = self._player.volume_percent + (10 if action == "louder" else -10)
                self._player.volume_percent = _within(VOLUME_PERCENT, percent)
                yield phrases.volume(self._player.volume_percent)
            case "silence":
                return  # the daemon has already stopped the last turn

    def _describe(self, turn: Turn) -> Iterator[str]:
        row, shot = turn.row, self._capture(turn)
        try:
            answer = self._eyes.describe(shot, turn.cancelled)
        finally:
            row.caption_ms = turn.lap_ms(monotonic())
        seen = answer.seen
        row.verdict, row.confidence, row.look = seen.verdict, round(seen.confidence, 3), seen.look
        yield answer.words
        yield from self._eyes.go_on(answer, shot, turn.cancelled)

    def _read(self, turn: Turn) -> Iterator[str]:
        parts = (words for _, words in self._eyes.read(self._capture(turn), turn.cancelled))
        try:
            first = next(parts)
        finally:
            turn.row.caption_ms = turn.lap_ms(monotonic())
        yield first
        yield from parts

    def _capture(self, turn: Turn) -> Shot:
        try:
            shot = self._camera.capture(turn.pressed_s, turn.cancelled)
        finally:  # a stage that fails keeps its time, or the voice would be charged for it
            turn.row.capture_ms = turn.lap_ms(monotonic())
        if turn.cancelled.is_set():
            raise StoppedError("a later press took over")
        return shot

    def _status(self) -> str:
        battery = find_battery(self._sysfs)
        percent, charging = (battery.percent(), battery.charging()) if battery else (None, False)
        return phrases.status(percent, charging, datetime.now())


def _within(limits: tuple[int, int], value: int) -> int:
    return min(max(value, limits[0]), limits[1])
