"""A picture in; a sentence and how far to trust it out."""

import threading
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from captioner import appearance
from captioner.appearance import Appearance, appearance_of
from captioner.bundle import Bundle, graph_name
from captioner.confidence import evidence
from captioner.description import Description, LookName
from captioner.errors import BundleError
from captioner.graph import Stop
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
        self,
        picture: Picture,
        look: LookChoice = "auto",
        style: str | None = None,
        *,
        with_appearance: bool = False,
        stop: Stop | None = None,
    ) -> Description:
        """With `auto` the glance answers when it is sure, and the close look otherwise."""
        number = self._style_number(style)
        first: LookName = "close" if look == "close" else "glance"
        viewer, picture = self.look(first), shrunk(picture)
        if flaw := find_flaw(picture):
            return Description("unusable", flaw=flaw)
        regions = cache(lambda name: self.look(name).encode(picture, stop))
        sighting = viewer.decode(regions(first), number)
        answer = self._judged(first, sighting)
        if look == "auto" and answer.verdict != "sure" and "close" in self.bundle.manifest.looks:
            closer = self.look("close").decode(regions("close"), number)
            answer = self._judged("close", closer, sighting)
        if with_appearance:
            return replace(answer, appearance=appearance_of(picture, regions("close")))
        return answer

    def appearance(self, picture: Picture) -> Appearance:
        picture = shrunk(picture)
        return appearance_of(picture, self.look("close").encode(picture))

    @property
    def appearance_maker(self) -> str | None:
        """Appearances compare only if this is the same. None for a bundle with no close look.

        An encoder that is still as published goes by name, so a new decoder loses nothing.
        """
        manifest = self.bundle.manifest
        if not (close := manifest.looks.get("close")):
            return None
        own = manifest.checksums[graph_name("close", "encoder")]
        weights = own if close.provenance.encoder_changed else close.provenance.weights
        return f"{appearance.VERSION} {close.side} {weights}"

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
