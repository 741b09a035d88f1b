"""Completes each press's row and writes it, on a thread that speech never waits for."""

import logging
import queue
from pathlib import Path

from device_app import phrases
from device_app.calibration import load_calibration
from device_app.charge import Meter, memory_mb
from device_app.errors import StateError
from device_app.events import Notice, Post
from device_app.journal import Journal, Row
from device_app.loop import Loop
from device_app.settings import JournalSettings

log = logging.getLogger(__name__)


class Recorder(Loop):
    patience_s = float("inf")  # a disk that hangs is no reason to restart a device that speaks

    def __init__(self, state: Path, settings: JournalSettings, post: Post) -> None:
        super().__init__()
        self._journal = Journal(state, settings.most_rows)
        self._keep_words = settings.keep_words
        self._post = post
        self._waiting: queue.SimpleQueue[tuple[Row, Meter] | None] = queue.SimpleQueue()
        self._has_complained = False
        try:
            self._calibration = load_calibration(state)
        except StateError as error:
            log.error("%s", error)
            self._calibration = None

    def record(self, row: Row, meter: Meter) -> None:
        self._waiting.put((row, meter))

    def wake(self) -> None:
        self._waiting.put(None)

    def step(self) -> None:
        if waiting := self._waiting.get():
            self._write(*waiting)

    def finish(self) -> None:
        while not self._waiting.empty():
            self.step()

    def _write(self, row: Row, meter: Meter) -> None:
        row.cpu_s, row.memory_mb = round(meter.cpu_s, 3), round(memory_mb(), 1)
        if not self._keep_words:
            row.spoken = None
        if row.latency_ms is not None:
            charge = meter.press_charge(row.latency_ms / 1000, self._calibration)
            row.charge_mah, row.charge_method = charge
        try:
            self._journal.add(row)
        except StateError as error:
            if not self._has_complained:
                log.error("%s", error)
                self._post(Notice("journal", phrases.JOURNAL_BROKEN))
            self._has_complained = True

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self.join(timeout=30)  # rows that are still waiting for a slow disk
