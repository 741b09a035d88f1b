"""One thing to say, from the press or notice that asks for it to the end of its sound."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from captioner.graph import Stop
from device_app.events import Action, Notice
from device_app.journal import Row


@dataclass
class Turn:
    cause: Action | Notice
    pressed_s: float
    last_message: Sequence[str] = ()
    parts: list[str] = field(default_factory=list)  # those that have set out for the speaker
    started_s: float | None = None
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
        return self.started_s is not None and not self.over

    def cancel(self) -> None:
        self.cancelled.set()
        self.may_speak.set()

    def lap_ms(self, now_s: float) -> float:
        """The time since the last lap, or since the press."""
        began_s, self._lap_s = self._lap_s, now_s
        return round((now_s - began_s) * 1000, 2)
