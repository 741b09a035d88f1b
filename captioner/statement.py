"""The part of a caption that is worth saying: the main thing, and details that the model trusts."""

from captioner.claims import safe
from captioner.sighting import Sighting


def statement_of(sighting: Sighting) -> list[str]:
    return safe(sighting.words)
