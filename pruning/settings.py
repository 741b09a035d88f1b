"""How an encoder is pruned, and when to stop."""

from pydantic import BaseModel, Field, NonNegativeInt, PositiveFloat, PositiveInt

from pruning.cost import Prices
from pruning.rankings import Ranking


class Pruning(BaseModel, extra="forbid"):
    # Pruning stops at the first of these targets.
    multiply_adds: PositiveFloat | None = None
    latency_ms: PositiveFloat | None = None  # photo file to words, on the machine that prunes
    cider_lost: float | None = Field(default=None, ge=0, lt=1)  # as a share of the first score
    rounds: PositiveInt | None = None  # gives each ranking the same cuts and the same fine-tuning
    scored_photos: NonNegativeInt = 0  # validation photos that measure each round

    ranking: Ranking = "overlap-oracle"
    maps_a_round: PositiveInt = 50
    evaluations: int = Field(default=5, ge=2)
    pool: PositiveInt = 50  # how many maps each evaluation names; never fewer than a round removes
    evaluation_photos: PositiveInt = 64
    oracle_photos: PositiveInt = 64
    repair_photos: NonNegativeInt = 0
    layer_share: float = Field(default=1, gt=0, le=1)  # the most of a layer that one round takes
    least_share: float = Field(default=0.05, gt=0, le=1)  # of each layer's maps stay
    width_multiple: PositiveInt = 1
    cost: Prices | None = None  # when given, scores are divided by what each map costs
    seed: int = 0

    def model_post_init(self, _: object) -> None:
        measured = self.latency_ms is not None or self.cider_lost is not None
        if measured and not self.scored_photos:
            raise ValueError("a target of latency_ms or cider_lost needs scored_photos")
        if not (measured or self.multiply_adds or self.rounds):
            raise ValueError("give a target: multiply_adds, latency_ms, cider_lost or rounds")
