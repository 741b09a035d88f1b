"""The wearer's taught things on disk: names, codes of appearance, and hashes of barcodes."""

import hashlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from captioner.appearance import Appearance
from captioner.reading.codes import Code
from device_app.database import Database
from device_app.errors import DamagedStateError, ThingError
from device_app.hardware.voice import printable

VERSION = 1
FILE_NAME = "things.sqlite"
# A row is a barcode, or one view: `maker` names the model whose little-endian float16s those are.
SCHEMA = (
    "CREATE TABLE marks (key TEXT, name TEXT, maker TEXT, mark BLOB, UNIQUE (key, maker, mark))"
)
BARCODE = "barcode"
LONGEST_NAME, MOST_MARKS = 60, 40_000


@dataclass
class Thing:
    name: str
    appearances: list[Appearance] = field(default_factory=list)  # by the present model
    barcodes: list[bytes] = field(default_factory=list)
    has_others: bool = False  # appearances by another model, which are kept but cannot be used

    @property
    def outdated(self) -> bool:
        return self.has_others and not self.appearances


def barcode_mark(code: Code) -> bytes:
    """A QR code may hold a password, so only its hash is kept."""
    return hashlib.sha256(code.text.encode(errors="replace")).digest()


def checked_name(name: str) -> str:
    name = " ".join(printable(unicodedata.normalize("NFC", name)).split())
    if not any(map(str.isalnum, name)) or len(name) > LONGEST_NAME:
        raise ThingError(f"a name needs a letter or digit, and at most {LONGEST_NAME} characters")
    return name


class Things:
    def __init__(self, state: Path) -> None:
        self._database = Database(state / FILE_NAME, VERSION, SCHEMA)

    def stamp(self) -> object:
        """Changes whenever the things do."""
        with self._database.explained():
            file = self._database.file
            return file.exists() and (file.stat().st_mtime_ns, file.stat().st_size)

    def load(self, maker: str | None) -> list[Thing]:
        things: dict[str, Thing] = {}
        for key, name, own, mark in self._database.select("SELECT * FROM marks ORDER BY key"):
            thing = things.setdefault(key, Thing(name))
            if own == BARCODE:
                thing.barcodes.append(mark)
            elif own == maker:
                thing.appearances.append(np.frombuffer(mark, "<f2", len(mark) // 2))
            else:
                thing.has_others = True
        if len({len(each) for thing in things.values() for each in thing.appearances}) > 1:
            raise DamagedStateError(f"{self._database.file} is damaged: its codes differ in length")
        return list(things.values())

    def add(
        self, name: str, maker: str | None, appearances: Sequence[Appearance], codes: Sequence[Code]
    ) -> None:
        """Adds to what that name already has, whatever its letter case."""
        name = checked_name(name)
        key, barcodes = name.casefold(), list(map(barcode_mark, codes))
        marks = [(maker, each.astype("<f2").tobytes()) for each in appearances]
        marks += [(BARCODE, each) for each in barcodes]
        with self._database.changing() as database:
            owners = "SELECT name FROM marks WHERE maker = ? AND mark = ? AND key != ?"
            for barcode in barcodes:
                for (owner,) in database.execute(owners, (BARCODE, barcode, key)):
                    raise ThingError(f"that barcode is already taught as {owner}")
            rows = [(key, name, *mark) for mark in marks]
            database.executemany("INSERT OR IGNORE INTO marks VALUES (?, ?, ?, ?)", rows)
            database.execute("UPDATE marks SET name = ? WHERE key = ?", (name, key))
            if database.execute("SELECT count(*) FROM marks").fetchone()[0] > MOST_MARKS:
                raise ThingError(f"no more than {MOST_MARKS // 2} views fit: remove some things")

    def remove(self, name: str) -> None:
        key = (name := checked_name(name)).casefold()
        if not self._database.select("SELECT 1 FROM marks WHERE key = ?", key):
            raise ThingError(f"nothing is taught as {name}: `earsight things list` has the names")
        with self._database.changing() as database:
            database.execute("DELETE FROM marks WHERE key = ?", [key])
