"""A picture in; a sentence and how far to trust it out."""

import threading
from pathlib import Path
from typing import Literal

import numpy as np

from captioner.bundle import Bundle
from captioner.confidence import evidence
from captioner.description import Description, LookName
from captioner.errors import BundleError
from captioner.look import Look
from captioner.picture import WORKING_SIDE, Picture, shrunk
from captioner.quality import find_flaw
from captioner.sighting import Sighting
from captioner.statement import statement_of

LookChoice = Literal["auto", "glance", "close"]


class Describer:
    """Describes pictures with a bundle: the one in the package, unless a folder is given."""

    def __init__(self, bundle: Path | None = None) -> None:
        self.bundle = Bundle(bundle)
        self.styles = self.bundle.vocabulary.styles
        self._looks: dict[LookName, Look] = {}
        self._loading: dict[LookName, threading.Lock] = {
            "glance": threading.Lock(),
            "close": threading.Lock(),
        }

    def describe(
        self, picture: Picture, look: LookChoice = "auto", style: str | None = None
    ) -> Description:
        """With `auto` the glance answers when it is sure, and the close look otherwise."""
        number = self._style_number(style)
        first: LookName = "close" if look == "close" else "glance"
        viewer, picture = self.look(first), shrunk(picture)
        if flaw := find_flaw(picture):
            return Description("unusable", flaw=flaw)
        sighting = viewer.see(picture, number)
        answer = self._judged(first, sighting)
        if look != "auto" or answer.verdict == "sure" or "close" not in self.bundle.manifest.looks:
            return answer
        return self._judged("close", self.look("close").see(picture, number), sighting)

    def warm_up(self, look: LookChoice = "auto") -> None:
        """Loads and runs the looks now, so that the first picture does not wait for them."""
        blank = np.zeros((WORKING_SIDE, WORKING_SIDE, 3), np.uint8)
        for name in self.bundle.manifest.looks if look == "auto" else [look]:
            self._judged(name, self.look(name).see(blank))

    def look(self, name: LookName) -> Look:
        with self._loading[name]:
            if name not in self._looks:
                self._looks[name] = Look(self.bundle, name)
            return self._looks[name]

    def _style_number(self, style: str | None) -> int:
        if style is not None and style not in self.styles:
            raise BundleError(f"the model has no style {style!r}: it has {', '.join(self.styles)}")
        return self.styles.index(style) if style else 0

    def _judged(
        self, look: LookName, sighting: Sighting, witness: Sighting | None = None
    ) -> Description:
        """A model without calibration is never sure."""
        caption, statement = " ".join(sighting.words), statement_of(sighting)
        if not statement:
            return Description("unsure", 0.0, caption, look=look)
        calibration = self.bundle.manifest.calibration.get("both" if witness else look)
        if calibration is None:
            belief = min(1.0, sighting.nouns.behind(statement))
            return Description("maybe", belief, caption, " ".join(statement), look)
        confidence = calibration.confidence(evidence(statement, sighting, witness))
        verdict = calibration.verdict(confidence, sighting.familiarity)
        spoken = None if verdict == "unsure" else " ".join(statement)
        return Description(verdict, confidence, caption, spoken, look)
