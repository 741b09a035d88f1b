"""One thing to say, from the press or notice that asks for it to the end of its sound."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from time import monotonic

from captioner.graph import Stop
from device_app.events import Action, Notice
from device_app.journal import Row

PAUSE_S = 0.7


@dataclass
class Turn:
    cause: Action | Notice
    pressed_s: float
    last_message: Sequence[str] = ()
    parts: list[str] = field(default_factory=list)  # those that have set out for the speaker
    started_s: float | None = None
    quiet_from_s: float = math.inf  # while the next part is still being worked out
    complete: bool = False  # every part has set out
    over: bool = False
    cancelled: Stop = field(default_factory=Stop)
    may_speak: threading.Event = field(default_factory=threading.Event)  # the key is up

    def __post_init__(self) -> None:
        action = "notice" if isinstance(self.cause, Notice) else self.cause
        self.row = Row(datetime.now().astimezone().isoformat(timespec="milliseconds"), action)
        if action == "silence":
            self.row.outcome = "silenced"
        self._lap_s = self.pressed_s

    @property
    def speaking(self) -> bool:
        """A press in a longer pause asks for something new: there is nothing to silence."""
        sounding = monotonic() < self.quiet_from_s + PAUSE_S
        return self.started_s is not None and sounding and not self.over

    def add(self, words: str) -> Callable[[], None]:
        """Gives what to call when that part has ended."""
        self.parts.append(words)
        count, self.quiet_from_s = len(self.parts), math.inf

        def ended() -> None:
            if count == len(self.parts):
                self.quiet_from_s = monotonic()

        return ended

    def cancel(self) -> None:
        self.cancelled.set()
        self.may_speak.set()

    def lap_ms(self, now_s: float) -> float:
        """The time since the last lap, or since the press."""
        began_s, self._lap_s = self._lap_s, now_s
        return round((now_s - began_s) * 1000, 2)
