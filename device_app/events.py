"""What the hardware's threads tell the daemon. Times are on the monotonic clock."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

Action = Literal[
    "describe", "read", "again", "status", "silence", "faster", "slower", "louder", "quieter"
]
Role = Literal["button"] | Action  # a "button" makes gestures; any other key has one action


@dataclass(frozen=True)
class KeyEvent:
    key: str  # the same for a key's down and up, and different for every other key
    role: Role
    down: bool
    at_s: float


@dataclass(frozen=True)
class TypedLine:
    action: Action
    waits_its_turn: bool
    taken: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Notice:
    """News to speak when nothing else is going on. It replaces unspoken news on its topic."""

    topic: str
    words: str


Event = KeyEvent | TypedLine | Notice | Literal["progress", "end of input", "quit"]
Post = Callable[[Event], None]
