"""Which maps one round removes: a ranking, fed with real scores and kept within the limits."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from captioner.training import workers
from captioner.training.datasets import Photo
from captioner.training.features import squares
from captioner.training.hardware import DEVICE
from captioner.training.lessons import Lesson
from captioner.training.network import Network
from pruning import rankings
from pruning.cost import map_costs
from pruning.rankings import MOST_EVALUATIONS, Choice
from pruning.scores import Maps, Sample, Scores, oracle_scores, taylor_scores
from pruning.settings import Pruning

ORACLE_DRAW, REPAIR_DRAW = MOST_EVALUATIONS, MOST_EVALUATIONS + 1  # evaluations take those below


class Chooser:
    """Samples depend only on the seed and the round, so any number of workers cut the same maps."""

    def __init__(
        self,
        network: Network,
        photos: Sequence[Photo],
        lessons: dict[int, Lesson],
        settings: Pruning,
    ) -> None:
        self.network, self.photos, self.lessons, self.settings = network, photos, lessons, settings
        self.encoder, self.widths = network.encoder, np.array(network.encoder.widths)
        self.layers = np.repeat(np.arange(len(self.widths)), self.widths)  # of each map
        self.costs = np.ones(len(self.layers))
        if settings.cost:
            self.costs = map_costs(self.encoder, settings.cost)

    def choose(self) -> Choice:
        settings, widths = self.settings, self.widths.copy()
        least = np.ceil(settings.least_share * np.array(self.encoder.full_widths))
        spare = np.minimum(np.ceil(settings.layer_share * widths), widths - least)
        offered = (self._only_lowest(scores, spare) for scores in self._evaluations())
        choice, taken = self._rank(offered, settings.maps_a_round, settings.pool), []
        for one, layer in zip(choice.maps, self.layers[choice.maps], strict=True):
            # Evaluations that name different maps could, between them, empty a layer.
            if spare[layer] > 0 and not self.small_once_even(widths):
                taken.append(one)
                spare[layer] -= 1
                widths[layer] -= 1
        return replace(choice, maps=np.array(taken, np.intp))

    def even_out(self) -> Choice:
        """Ranks within each layer, on evaluations that the layers share."""
        counts = (self.widths % self.settings.width_multiple).tolist()
        copies = itertools.tee(self._evaluations(), len(counts))
        choices = [
            self._rank(
                (np.where(self.layers == layer, each, np.inf) for each in copy), count, count
            )
            for layer, (count, copy) in enumerate(zip(counts, copies, strict=True))
            if count
        ]
        return Choice(
            np.concatenate([choice.maps for choice in choices]),
            max(choice.evaluations for choice in choices),
            sum(choice.overlapping for choice in choices),
        )

    def small_once_even(self, widths: NDArray[np.intp]) -> bool:
        even = widths - widths % self.settings.width_multiple
        return self.encoder.multiply_adds(even.tolist()) <= (self.settings.multiply_adds or 0)

    def sample(self, draw: int, count: int) -> Sample:
        rows = self._rng(draw).permutation(list(self.lessons))[:count]
        pixels = squares([self.photos[row] for row in rows], self.encoder.side)
        return Sample(torch.from_numpy(pixels).to(DEVICE), [self.lessons[row] for row in rows])

    def _rng(self, draw: int) -> np.random.Generator:
        return np.random.default_rng(
            [self.settings.seed, len(self.network.provenance.rounds), draw]
        )

    def _rank(self, evaluations: Iterator[Scores], count: int, pool: int) -> Choice:
        voters = self.settings.evaluations
        match self.settings.ranking:
            case "single" | "random":
                return rankings.single(evaluations, count)
            case "overlap":
                return rankings.overlap(evaluations, count, voters, pool)
            case "overlap-oracle":
                return rankings.overlap_oracle(evaluations, count, voters, pool, self._oracle)

    def _evaluations(self) -> Iterator[Scores]:
        def evaluate(draw: int) -> Scores:
            if self.settings.ranking == "random":
                return self._rng(draw).random(len(self.layers))
            sample = self.sample(draw, self.settings.evaluation_photos)
            return taylor_scores(self.network, sample) / self.costs

        return workers.shared_out(evaluate, MOST_EVALUATIONS)

    def _oracle(self, maps: Maps) -> Scores:
        sample, scores = self.sample(ORACLE_DRAW, self.settings.oracle_photos), np.zeros(len(maps))
        own = oracle_scores(self.network, sample, maps[workers.rank() :: workers.count()])
        for rank, share in enumerate(workers.gathered(own)):
            scores[rank :: workers.count()] = share
        return scores / self.costs[maps]

    def _only_lowest(self, scores: Scores, counts: NDArray[np.float64]) -> Scores:
        layers = np.split(scores, np.cumsum(self.widths)[:-1])
        places = np.concatenate([own.argsort().argsort() for own in layers])
        return np.where(places < counts[self.layers], scores, np.inf)
