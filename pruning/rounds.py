"""Rounds of rank, cut, repair and fine-tune, until the encoder is small enough."""

import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from captioner.errors import EarsightError
from captioner.provenance import Round
from captioner.training.datasets import Photo
from captioner.training.encoders import Vgg
from captioner.training.features import squares
from captioner.training.hardware import DEVICE
from captioner.training.lessons import Lesson
from captioner.training.network import Network
from pruning import rankings
from pruning.cost import Prices, map_costs
from pruning.cut import cut, surviving
from pruning.rankings import Choice, Ranking
from pruning.repair import repair
from pruning.scores import Maps, Sample, Scores, by_layer, oracle_scores, taylor_scores

log = logging.getLogger(__name__)


class Pruning(BaseModel, extra="forbid"):
    multiply_adds: float = Field(gt=0)  # the target
    ranking: Ranking = "overlap-oracle"
    maps_a_round: PositiveInt = 50
    evaluations: int = Field(5, ge=2)
    pool: PositiveInt = 50  # how many maps each evaluation names; never fewer than a round removes
    evaluation_photos: PositiveInt = 64
    oracle_photos: PositiveInt = 64
    repair_photos: NonNegativeInt = 0
    layer_share: float = Field(1, gt=0, le=1)  # the most of one layer that an evaluation may name
    least_share: float = Field(0.05, gt=0, le=1)  # of each layer's maps stay: no bottlenecks
    width_multiple: PositiveInt = 1
    cost: Prices | None = None  # when given, scores are divided by what each map costs
    seed: int = 0


def prune(
    network: Network,
    photos: Sequence[Photo],
    lessons: dict[int, Lesson],
    settings: Pruning,
    after_round: Callable[[Network], None],
) -> None:
    """Goes on from whatever rounds `network` has had. `after_round` fine-tunes and saves it."""
    encoder = network.encoder
    while encoder.multiply_adds(encoder.widths) > settings.multiply_adds or any(
        width % settings.width_multiple for width in encoder.widths
    ):
        _Round(network, photos, lessons, settings).play()
        after_round(network)


class _Round:
    def __init__(
        self,
        network: Network,
        photos: Sequence[Photo],
        lessons: dict[int, Lesson],
        settings: Pruning,
    ) -> None:
        self.network, self.photos, self.lessons, self.settings = network, photos, lessons, settings
        self.encoder, self.widths = network.encoder, network.encoder.widths
        self.rng = np.random.default_rng([settings.seed, len(network.provenance.rounds)])
        torch.manual_seed(int(self.rng.integers(2**62)))
        self.costs = (
            map_costs(self.encoder, settings.cost) if settings.cost else np.ones(sum(self.widths))
        )
        self.oracle_sample = self.sample(settings.oracle_photos)

    def play(self) -> None:
        choice = self.choose()
        if not len(choice.maps):
            raise EarsightError(
                "the pruning target is out of reach: every layer is at its least width"
            )
        removed, provenance = by_layer(choice.maps, self.widths), self.network.provenance
        numbers, before = surviving(self.encoder, provenance), deepcopy(self.encoder)
        cut(self.network, removed)
        if (
            self.settings.repair_photos
            and isinstance(self.encoder, Vgg)
            and isinstance(before, Vgg)
        ):
            repair(self.encoder, before, removed, self.sample(self.settings.repair_photos).pixels)
        record = Round(
            ranking=self.settings.ranking,
            removed=[[layer[i] for i in own] for layer, own in zip(numbers, removed, strict=True)],
            evaluations=choice.evaluations,
            overlapping=choice.overlapping,
            multiply_adds=self.encoder.multiply_adds(self.encoder.widths),
        )
        provenance.rounds.append(record)
        provenance.encoder_changed = True
        billions = record.multiply_adds / 1e9
        log.info(
            "Round %d: %.2f billion multiply-adds, widths %s",
            len(provenance.rounds),
            billions,
            self.encoder.widths,
        )

    def choose(self) -> Choice:
        """An ordinary round; or the last one, once evening out the widths reaches the target."""
        settings, widths = self.settings, np.array(self.widths)
        if self.small_once_even(widths):
            return self.even_out((widths % settings.width_multiple).tolist())
        least = np.ceil(settings.least_share * np.array(self.encoder.full_widths))
        spare = np.minimum(np.ceil(settings.layer_share * widths), widths - least)
        offered = (
            self.only_lowest(scores, spare.astype(int).tolist()) for scores in self.evaluations()
        )
        choice = self.rank(offered, settings.maps_a_round, settings.pool)
        taken, layers = [], np.repeat(np.arange(len(widths)), widths)
        for one, layer in zip(choice.maps, layers[choice.maps], strict=True):
            # Evaluations that name different maps could, between them, empty a layer.
            if spare[layer] > 0 and not self.small_once_even(widths):
                taken.append(one)
                spare[layer] -= 1
                widths[layer] -= 1
        return replace(choice, maps=np.array(taken, np.intp))

    def small_once_even(self, widths: NDArray[np.intp]) -> bool:
        even = widths - widths % self.settings.width_multiple
        return self.encoder.multiply_adds(even.tolist()) <= self.settings.multiply_adds

    def even_out(self, counts: list[int]) -> Choice:
        """Ranks within each layer, on evaluations that the layers share."""
        layers = np.repeat(np.arange(len(counts)), self.widths)
        choices = [
            self.rank(
                (np.where(layers == layer, scores, np.inf) for scores in shared), count, count
            )
            for layer, (count, shared) in enumerate(
                zip(counts, itertools.tee(self.evaluations(), len(counts)), strict=True)
            )
            if count
        ]
        return Choice(
            np.concatenate([choice.maps for choice in choices]),
            max(choice.evaluations for choice in choices),
            sum(choice.overlapping for choice in choices),
        )

    def rank(self, evaluations: Iterator[Scores], count: int, pool: int) -> Choice:
        voters = self.settings.evaluations
        match self.settings.ranking:
            case "single":
                return rankings.single(evaluations, count)
            case "overlap":
                return rankings.overlap(evaluations, count, voters, pool)
            case "overlap-oracle":
                return rankings.overlap_oracle(evaluations, count, voters, pool, self.oracle)

    def evaluations(self) -> Iterator[Scores]:
        while True:
            yield (
                taylor_scores(self.network, self.sample(self.settings.evaluation_photos))
                / self.costs
            )

    def oracle(self, maps: Maps) -> Scores:
        return oracle_scores(self.network, self.oracle_sample, maps) / self.costs[maps]

    def only_lowest(self, scores: Scores, counts: list[int]) -> Scores:
        layers = zip(np.split(scores, np.cumsum(self.widths)[:-1]), counts, strict=True)
        return np.concatenate(
            [np.where(own.argsort().argsort() < count, own, np.inf) for own, count in layers]
        )

    def sample(self, count: int) -> Sample:
        rows = self.rng.permutation(list(self.lessons))[:count]
        pixels = squares([self.photos[row] for row in rows], self.encoder.side)
        return Sample(torch.from_numpy(pixels).to(DEVICE), [self.lessons[row] for row in rows])
