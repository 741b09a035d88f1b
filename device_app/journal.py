"""A row for each press, in SQLite. It is bounded, and a committed row survives a power cut."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from device_app.errors import StateError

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


class DamagedJournalError(StateError):
    """The file is not a sound SQLite database."""


class Journal:
    """Each call opens the file anew, so it recovers as soon as the disk does."""

    def __init__(self, state: Path, most_rows: int = MOST_ROWS) -> None:
        self.file = state / FILE_NAME
        self._most_rows = most_rows

    def add(self, row: Row) -> None:
        try:
            self._insert(row)
        except DamagedJournalError as error:
            log.error("%s; it is set aside, and a new one begun", error)
            with self._explained():
                self.file.replace(self.file.with_suffix(".damaged"))
            self._insert(row)

    def rows(self) -> list[Row]:
        with self._explained():
            if not self.file.exists():
                return []
            with closing(sqlite3.connect(self.file)) as database:
                if not self._version(database):
                    return []
                found = database.execute(f"SELECT {', '.join(COLUMNS)} FROM presses ORDER BY id")
                return [Row(*values) for values in found.fetchall()]

    def _insert(self, row: Row) -> None:
        names, blanks = ", ".join(COLUMNS), ", ".join("?" * len(COLUMNS))
        with self._explained():
            self.file.parent.mkdir(mode=0o750, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.file)) as database, database:
                database.execute("PRAGMA synchronous = EXTRA")
                database.execute("BEGIN IMMEDIATE")
                if not self._version(database):
                    database.execute(f"CREATE TABLE presses (id INTEGER PRIMARY KEY, {names})")
                    database.execute(f"PRAGMA user_version = {VERSION}")
                database.execute(f"INSERT INTO presses ({names}) VALUES ({blanks})", astuple(row))
                database.execute(
                    "DELETE FROM presses WHERE id <= last_insert_rowid() - ?", [self._most_rows]
                )

    def _version(self, database: sqlite3.Connection) -> int:
        version: int = database.execute("PRAGMA user_version").fetchone()[0]
        if version > VERSION:
            raise StateError(f"{self.file} is from a newer Earsight; upgrade to use it")
        return version

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StateError(f"cannot use {self.file}: {error.strerror}") from None
        except sqlite3.Error as error:
            if type(error) is sqlite3.DatabaseError:  # SQLITE_CORRUPT and SQLITE_NOTADB
                raise DamagedJournalError(f"{self.file} is damaged: {error}") from None
            raise StateError(f"cannot use {self.file}: {error}") from None
