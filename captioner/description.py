"""What the captioner says about one picture."""

from dataclasses import dataclass, field
from typing import Literal

from captioner.appearance import Appearance

Verdict = Literal["sure", "maybe", "unsure", "unusable"]
Flaw = Literal["dark", "bright", "blurred", "covered"]
LookName = Literal["glance", "close"]


@dataclass(frozen=True)
class Description:
    verdict: Verdict
    confidence: float = 0.0  # the chance that `statement` names the main thing
    caption: str | None = None  # the model's best sentence; None only when unusable
    statement: str | None = None  # the part that may be spoken; only when sure or maybe
    look: LookName | None = None  # the look that answered; None when unusable
    flaw: Flaw | None = None  # only when unusable
    appearance: Appearance | None = field(default=None, compare=False, repr=False)  # if asked for
