"""Where a look's weights came from. Checkpoints and bundles both record it."""

from pydantic import BaseModel


class Round(BaseModel):
    """One round of pruning."""

    ranking: str
    removed: list[list[int]]  # for each layer, by the maps' numbers in the unpruned encoder
    evaluations: int
    overlapping: int  # maps that at least two evaluations named
    multiply_adds: int  # after the cut
    scores: dict[str, float] = {}  # after fine-tuning, if the recipe measures each round


class Provenance(BaseModel):
    weights: str  # the pretrained weights that it descends from
    encoder_changed: bool = False
    first_scores: dict[str, float] = {}  # before the first round
    rounds: list[Round] = []
