"""Which taught thing is in view, if there is little doubt."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from captioner.appearance import Appearance
from captioner.reading.codes import Code, identifying
from device_app.things import Thing, barcode_mark

ALIKE = 0.861  # the least cosine; benchmarks/things.py shows what it trades
CLEAR_LEAD = 0.01  # over the next thing


@dataclass(frozen=True)
class Match:
    name: str
    certain: bool  # by its barcode


class Recogniser:
    def __init__(self, things: Sequence[Thing]) -> None:
        self.outdated = [thing.name for thing in things if thing.outdated]
        self.owners = {mark: thing.name for thing in things for mark in thing.barcodes}
        self.seen = [thing for thing in things if thing.appearances]
        self._views = np.array([each for t in self.seen for each in t.appearances], np.float32)
        self._starts = np.cumsum([0, *(len(thing.appearances) for thing in self.seen)])[:-1]

    def owner(self, code: Code) -> str | None:
        return self.owners.get(barcode_mark(code))

    def match(self, appearance: Appearance | None, codes: Sequence[Code] = ()) -> Match | None:
        owners = set(map(self.owner, identifying(codes)))
        if any(owners):  # with another's in view too, which is in the hand cannot be told
            return Match(str(owners.pop()), certain=True) if len(owners) == 1 else None
        if appearance is None or not self.seen:
            return None
        likeness = np.maximum.reduceat(self._views @ appearance, self._starts)
        best = int(likeness.argmax())
        rival = np.delete(likeness, best).max(initial=-1)
        if not likeness[best] >= max(ALIKE, rival + CLEAR_LEAD):
            return None
        thing = self.seen[best]
        # It would have been its own barcode, so this is another product in the same bottle.
        return (
            None
            if codes and thing.barcodes and thing.name not in map(self.owner, codes)
            else Match(thing.name, certain=False)
        )
