"""Rounds of rank, cut, repair and fine-tune, until a target is reached."""

import logging
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy

import torch

from captioner.errors import EarsightError
from captioner.provenance import Round
from captioner.training import workers
from captioner.training.datasets import Photo
from captioner.training.encoders import Vgg
from captioner.training.lessons import Lesson
from captioner.training.network import Network
from pruning.chooser import REPAIR_DRAW, Chooser
from pruning.cut import cut, surviving
from pruning.rankings import Choice
from pruning.repair import repair
from pruning.scores import by_layer
from pruning.settings import Pruning
from pruning.trial import trial, validation_sample

log = logging.getLogger(__name__)


def rounds(
    network: Network,
    photos: Sequence[Photo],
    lessons: dict[int, Lesson],
    settings: Pruning,
    fine_tune: Callable[[Network], None],
) -> Iterator[Network]:
    """The network after each round, going on from whatever rounds it has had."""

    def measured(network: Network) -> dict[str, float]:
        if not settings.scored_photos:
            return {}
        chosen = validation_sample(photos, settings.scored_photos)
        return workers.by_lead(lambda: trial(network, photos, chosen).scores)

    first = network.provenance.first_scores = network.provenance.first_scores or measured(network)
    while (
        choice := _next_choice(chooser := Chooser(network, photos, lessons, settings))
    ) is not None:
        network = _after_cut(chooser, choice)
        fine_tune(network)
        latest = network.provenance.rounds[-1]
        latest.scores = measured(network)
        number, billions = len(network.provenance.rounds), latest.multiply_adds / 1e9
        log.info(
            "Round %d: %.2f billion multiply-adds, widths %s",
            number,
            billions,
            network.encoder.widths,
        )
        if (
            settings.cider_lost is not None
            and latest.scores["cider"] < (1 - settings.cider_lost) * first["cider"]
        ):
            log.info("That round lost too much CIDEr, so it is undone.")
            return
        yield network


def _next_choice(chooser: Chooser) -> Choice | None:
    settings, provenance = chooser.settings, chooser.network.provenance
    scores = provenance.rounds[-1].scores if provenance.rounds else provenance.first_scores
    fast = scores.get("latency_ms", float("inf")) <= (settings.latency_ms or 0)
    done = settings.rounds is not None and len(provenance.rounds) >= settings.rounds
    if fast or done or chooser.small_once_even(chooser.widths):
        return chooser.even_out() if any(chooser.widths % settings.width_multiple) else None
    choice = chooser.choose()
    if len(choice.maps):
        return choice
    if settings.multiply_adds or settings.latency_ms:
        raise EarsightError("the pruning target is out of reach: every layer is at least_share")
    return None


def _after_cut(chooser: Chooser, choice: Choice) -> Network:
    network, before, settings = deepcopy(chooser.network), chooser.encoder, chooser.settings
    encoder, provenance = network.encoder, network.provenance
    removed, numbers = by_layer(choice.maps, before.widths), surviving(before, provenance)
    cut(network, removed)
    if settings.repair_photos and isinstance(encoder, Vgg) and isinstance(before, Vgg):
        torch.manual_seed(settings.seed)
        repair(encoder, before, removed, chooser.sample(REPAIR_DRAW, settings.repair_photos).pixels)
    provenance.encoder_changed = True
    provenance.rounds.append(
        Round(
            ranking=settings.ranking,
            removed=[[layer[i] for i in own] for layer, own in zip(numbers, removed, strict=True)],
            evaluations=choice.evaluations,
            overlapping=choice.overlapping,
            multiply_adds=encoder.multiply_adds(encoder.widths),
        )
    )
    return network
