"""A row for each press, in SQLite. It is bounded, and a committed row survives a power cut."""

import logging
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from device_app.database import Database
from device_app.errors import DamagedStateError

VERSION = 1
FILE_NAME = "journal.sqlite"
MOST_ROWS = 50_000

log = logging.getLogger(__name__)


@dataclass
class Row:
    time: str
    action: str
    outcome: str = "cancelled"  # or "spoken", "unheard", "silenced"
    verdict: str | None = None
    confidence: float | None = None
    look: str | None = None
    fault: str | None = None
    latency_ms: float | None = None  # key-down to the first sample of speech: the stages' sum
    queue_ms: float | None = None
    capture_ms: float | None = None
    caption_ms: float | None = None
    voice_ms: float | None = None
    release_ms: float | None = None
    output_ms: float | None = None
    cpu_s: float | None = None
    memory_mb: float | None = None
    charge_mah: float | None = None
    charge_method: str = "unknown"
    spoken: str | None = None  # only when the settings ask for it


COLUMNS = [column.name for column in fields(Row)]
NAMES = ", ".join(COLUMNS)


class Journal:
    def __init__(self, state: Path, most_rows: int = MOST_ROWS) -> None:
        self.file = state / FILE_NAME
        schema = f"CREATE TABLE presses (id INTEGER PRIMARY KEY, {NAMES})"
        self._database = Database(self.file, VERSION, schema)
        self._most_rows = most_rows

    def add(self, row: Row) -> None:
        try:
            self._insert(row)
        except DamagedStateError as error:
            log.error("%s; it is set aside, and a new one begun", error)
            with self._database.explained():
                self.file.replace(self.file.with_suffix(".damaged"))
            self._insert(row)

    def rows(self) -> list[Row]:
        found = self._database.select(f"SELECT {NAMES} FROM presses ORDER BY id")
        return [Row(*values) for values in found]

    def _insert(self, row: Row) -> None:
        blanks = ", ".join("?" * len(COLUMNS))
        with self._database.changing() as database:
            database.execute(f"INSERT INTO presses ({NAMES}) VALUES ({blanks})", astuple(row))
            database.execute(
                "DELETE FROM presses WHERE id <= last_insert_rowid() - ?", [self._most_rows]
            )
