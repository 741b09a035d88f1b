"""Timed key events to actions. No clock and no thread: the caller brings the time."""

import math
from dataclasses import dataclass

from device_app.events import Action, KeyEvent

BY_PRESS_COUNT: tuple[Action, ...] = ("describe", "read", "again", "status")
ECHO_S = 0.15  # some remotes send a second key for the same press
STUCK_S = 5.0  # a key that is down for longer must not keep the device silent


@dataclass(frozen=True)
class Request:
    action: Action
    pressed_s: float
    replaces: bool = False  # the gesture went on, so its earlier request was never meant
    by_hold: bool = False


class Gestures:
    def __init__(self, gap_s: float, hold_s: float) -> None:
        self._gap_s = gap_s
        self._hold_s = hold_s
        self._key = ""
        self._count = 0  # presses so far in a gesture that may go on
        self._down_s: float | None = None
        self._up_s = -math.inf

    @property
    def key_is_down(self) -> bool:
        return self._down_s is not None

    @property
    def due_s(self) -> float:
        """When `on_time` next has something to decide. Infinite once the gesture is over."""
        if self._down_s is not None:
            return self._down_s + (self._hold_s if self._count else STUCK_S)
        return self._up_s + self._gap_s if self._count else math.inf

    def on_time(self, now_s: float) -> Request | None:
        """Call this when time has passed, and before `on_key` with that event's time."""
        if now_s < self.due_s:
            return None
        counting, self._count = self._count, 0
        if counting and self._down_s is not None:
            return Request("status", self._down_s, replaces=True, by_hold=True)
        self._down_s = None
        return None

    def on_key(self, event: KeyEvent, speaking: bool) -> Request | None:
        if event.key != self._key and (self.key_is_down or event.at_s - self._up_s < ECHO_S):
            return None
        if not event.down:
            if self.key_is_down:
                self._down_s, self._up_s = None, event.at_s
            return None
        self._key, self._down_s = event.key, event.at_s
        if event.role != "button":
            self._count = 0
            return Request(event.role, event.at_s)
        self._count = min(self._count + 1, len(BY_PRESS_COUNT))
        if self._count == 1 and speaking:
            return Request("silence", event.at_s)
        return Request(BY_PRESS_COUNT[self._count - 1], event.at_s, replaces=self._count > 1)
