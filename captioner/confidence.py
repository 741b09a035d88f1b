"""How likely a statement is to name the main thing, and the verdict that follows."""

import math
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from captioner.description import Verdict
from captioner.sighting import Sighting

Judge = Literal["glance", "close", "both"]  # "both": the close look, with the glance as a witness


def evidence(
    statement: Sequence[str], sighting: Sighting, witness: Sighting | None
) -> dict[str, float]:
    """A sentence's own probability says little, so most of this comes from elsewhere."""
    found = {
        "noun_belief": _log_odds(sighting.nouns.behind(statement)),
        "noun_entropy": sighting.nouns.entropy,
        "familiarity": sighting.familiarity,
        "least_word": math.log(min(sighting.word_chances, default=0) + 1e-3),
    }
    if witness:
        found["witness_belief"] = _log_odds(witness.nouns.behind(statement))
    return found


def _log_odds(chance: float) -> float:
    return math.log((chance + 0.005) / (1.005 - min(chance, 1)))


class Calibration(BaseModel):
    """A logistic regression over the evidence, fitted on photos that were not trained on."""

    weights: dict[str, float]
    bias: float
    sure_from: float
    maybe_from: float
    strange_below: float  # a picture less familiar than this is never sure

    def confidence(self, found: dict[str, float]) -> float:
        log_odds = self.bias + sum(weight * found[name] for name, weight in self.weights.items())
        return (1 + math.tanh(log_odds / 2)) / 2

    def verdict(self, confidence: float, familiarity: float) -> Verdict:
        if confidence >= self.sure_from and familiarity >= self.strange_below:
            return "sure"
        return "maybe" if confidence >= self.maybe_from else "unsure"
