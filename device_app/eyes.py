"""All that is made of a shot: its description, a taught name, and its text. Each is loaded once."""

import logging
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from captioner.claims import quotable
from captioner.describer import Describer, LookChoice
from captioner.description import Description
from captioner.graph import Stop
from captioner.quality import find_flaw
from captioner.reading.codes import Code, clear_codes
from captioner.reading.reader import Finding, Reader
from device_app import phrases
from device_app.errors import StateError
from device_app.recognition import Match, Recogniser
from device_app.shot import HEADLINE_SIDE, READING_SIDE, Shot
from device_app.things import Things

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Answer:
    seen: Description
    thing: Match | None = None

    @property
    def words(self) -> str:
        return phrases.description(self.seen, self.thing)


class Eyes:
    def __init__(
        self, bundle: Path | None, state: Path, tell: Callable[[str], None] = log.warning
    ) -> None:
        """`tell` is given news about the taught things, for the wearer."""
        self._tell = tell
        self._bundle, self._things = bundle, Things(state)
        self._describer: Describer | None = None
        self._reader: Reader | None = None
        self._loading_describer, self._loading_reader = threading.Lock(), threading.Lock()
        self._recogniser, self._known = Recogniser([]), object()
        self._loading_things = threading.Lock()

    @property
    def describer(self) -> Describer:
        with self._loading_describer:
            self._describer = self._describer or Describer(self._bundle)
            return self._describer

    @property
    def reader(self) -> Reader:
        with self._loading_reader:
            self._reader = self._reader or Reader()
            return self._reader

    def warm_up(self, look: LookChoice = "auto") -> None:
        """Readies all that a description's first sentence needs."""
        taught = self._recognising(self.describer.appearance_maker).seen
        self.describer.warm_up("auto" if taught else look)

    def describe(
        self, shot: Shot, stop: Stop | None, look: LookChoice = "auto", style: str | None = None
    ) -> Answer:
        """What is said first."""
        known = self._recognising(self.describer.appearance_maker)
        seen = self.describer.describe(
            shot.picture, look, style, with_appearance=bool(known.seen), stop=stop
        )
        codes = clear_codes(shot.at(HEADLINE_SIDE)) if known.owners else []
        thing = known.match(seen.appearance, codes)
        if thing and not codes and thing.name in known.owners.values():  # a small one may settle it
            thing = known.match(seen.appearance, clear_codes(shot.at(READING_SIDE)))
        return Answer(seen, thing)

    def go_on(self, answer: Answer, shot: Shot, stop: Stop | None) -> Iterator[str]:
        """What is worked out while that is being said."""
        seen = None if answer.seen.flaw else self.reader.headline(shot.at(HEADLINE_SIDE), stop)
        if seen and quotable([line.text for line in seen.lines], answer.seen.caption or ""):
            yield phrases.headline(seen)

    def read(self, shot: Shot, stop: Stop | None) -> Iterator[tuple[Finding | None, str]]:
        """Each finding with its words. There are words even when nothing is found."""
        finding = None
        for finding in self.reader.read(shot.at(READING_SIDE), stop):
            owner = self._owner(finding) if isinstance(finding, Code) else None
            yield finding, phrases.finding(finding, owner)
        if finding is None:
            yield None, phrases.no_text(find_flaw(shot.picture))

    def _recognising(self, maker: str | None) -> Recogniser:
        """Things taught while it runs are known at the next press."""
        with self._loading_things:
            try:
                if (known := (self._things.stamp(), maker)) != self._known:
                    self._recogniser, self._known = Recogniser(self._things.load(maker)), known
                    if self._describer and self._recogniser.outdated:
                        self._tell(phrases.teach_again(self._recogniser.outdated))
            except StateError as error:  # no reason to withhold a description
                if self._known != str(error):
                    log.error("%s", error)
                    self._tell(phrases.THINGS_BROKEN)
                self._recogniser, self._known = Recogniser([]), str(error)
            return self._recogniser

    def _owner(self, code: Code) -> str | None:
        """Reading needs no captioner, and so works even when that will not load."""
        maker = self._describer.appearance_maker if self._describer else None
        return self._recognising(maker).owner(code)
