"""`earsight things add`: from photos, or from the camera with spoken guidance."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from captioner.appearance import Appearance
from captioner.describer import Describer
from captioner.quality import find_flaw
from captioner.reading.codes import Code, clear_codes, identifying
from device_app import phrases
from device_app.actions import Camera
from device_app.errors import ThingError
from device_app.shot import READING_SIDE, Shot
from device_app.things import Things

TRIES = 3  # for each pose


@dataclass
class Lesson:
    """What has been seen of one thing so far."""

    name: str
    describer: Describer
    views: int = 0
    appearances: list[Appearance] = field(default_factory=list)
    codes: list[Code] = field(default_factory=list)

    def add(self, shot: Shot) -> None:
        """Raises a `ThingError` whose message can be spoken."""
        codes, picture = clear_codes(shot.at(READING_SIDE)), shot.picture
        if len(identifying([*self.codes, *codes])) > 1:
            raise ThingError(phrases.SEVERAL_BARCODES)
        flaw, has_close_look = find_flaw(picture), self.describer.appearance_maker
        if has_close_look and not flaw:
            mirrored = np.ascontiguousarray(picture[:, ::-1])  # much like its other side
            self.appearances += map(self.describer.appearance, (picture, mirrored))
        elif not codes:
            raise ThingError(phrases.FLAWS[flaw] if flaw else phrases.BARCODES_ONLY)
        self.codes += codes
        self.views += 1

    def keep(self, things: Things) -> str:
        """Gives the words that tell of it."""
        if not self.views:
            raise ThingError(phrases.NOT_TAUGHT)
        things.add(
            self.name, self.describer.appearance_maker, self.appearances, [*identifying(self.codes)]
        )
        return phrases.taught(self.name, bool(self.codes))


def guide(
    lesson: Lesson, camera: Camera, say: Callable[[str], None], click: Callable[[], None]
) -> None:
    """Takes a view in each pose, and asks again when one is no use."""
    for words in (phrases.hold_up(lesson.name), *phrases.POSES):
        for _ in range(TRIES):
            say(words)
            shot = camera.capture(time.monotonic())
            click()
            try:
                lesson.add(shot)
                break
            except ThingError as error:
                words = str(error)
        else:
            raise ThingError(f"{words} {phrases.NOT_TAUGHT}")
