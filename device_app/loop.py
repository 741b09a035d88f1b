"""The one kind of background thread: it repeats a step, survives a fault, and shows if it hangs."""

import logging
import threading
import time
from typing import Self

POLL_S = 1.0  # how often an idle loop looks for hardware that came or went

log = logging.getLogger(__name__)


class Loop(threading.Thread):
    """Calls `step` from entering the `with` block until leaving it."""

    patience_s = 20.0  # a step that takes longer has hung

    def __init__(self) -> None:
        super().__init__(name=type(self).__name__, daemon=True)
        self.closing = threading.Event()
        self._step_began_s = time.monotonic()

    def step(self) -> None:
        raise NotImplementedError

    def wake(self) -> None:
        """Ends the wait inside `step`, for loops that wait on something other than `closing`."""

    def finish(self) -> None:
        """Frees what the loop holds, on its own thread."""

    def progressed(self) -> None:
        """A long step calls this to show that it has not hung."""
        self._step_began_s = time.monotonic()

    def run(self) -> None:
        while not self.closing.is_set():
            self.progressed()
            try:
                self.step()
            except Exception:
                log.exception("%s failed, and carries on", self.name)
                self.closing.wait(POLL_S)
        self.finish()

    @property
    def hung(self) -> bool:
        return time.monotonic() - self._step_began_s > self.patience_s

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.wake()
        self.join(timeout=3)


def hung_loops() -> list[str]:
    return [loop.name for loop in threading.enumerate() if isinstance(loop, Loop) and loop.hung]
