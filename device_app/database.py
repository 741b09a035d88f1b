"""A versioned SQLite file of one table. A committed change survives a power cut."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from device_app.errors import DamagedStateError, StateError


class Database:
    """Each call opens the file anew, so it recovers as soon as the disk does."""

    def __init__(self, file: Path, version: int, schema: str) -> None:
        self.file, self._version, self._schema = file, version, schema

    def select(self, query: str, *values: object) -> list[Any]:
        """Nothing, if nothing was ever written."""
        with self.explained():
            if not self.file.exists():
                return []
            with closing(sqlite3.connect(self.file)) as database:
                return database.execute(query, values).fetchall() if self._begun(database) else []

    @contextmanager
    def changing(self) -> Iterator[sqlite3.Connection]:
        """All of the changes are made, or none."""
        with self.explained():
            self.file.parent.mkdir(mode=0o750, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.file)) as database, database:
                database.execute("PRAGMA synchronous = EXTRA")
                database.execute("PRAGMA secure_delete = ON")
                database.execute("BEGIN IMMEDIATE")
                if not self._begun(database):
                    database.execute(self._schema)
                    database.execute(f"PRAGMA user_version = {self._version}")
                yield database

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StateError(f"cannot use {self.file}: {error.strerror}") from None
        except sqlite3.Error as error:
            if type(error) is sqlite3.DatabaseError:  # SQLITE_CORRUPT and SQLITE_NOTADB
                raise DamagedStateError(f"{self.file} is damaged: {error}") from None
            raise StateError(f"cannot use {self.file}: {error}") from None

    def _begun(self, database: sqlite3.Connection) -> bool:
        version = database.execute("PRAGMA user_version").fetchone()[0]
        if version > self._version:
            raise StateError(f"{self.file} is from a newer Earsight; upgrade to use it")
        return bool(version)
