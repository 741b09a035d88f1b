"""Networks to a bundle that the device runs without torch."""

import math
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import torch
from pydantic import BaseModel, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from captioner.bundle import VOCABULARY, LookRecord, Manifest, checksum, graph_name
from captioner.description import LookName
from captioner.picture import Picture
from captioner.training.decoder import Decoder
from captioner.training.network import Network
from captioner.training.quantise import encoder_graph, int8_products, trace

CANDIDATES = 8  # next words that a step offers each beam
PROTOTYPES = 384


class Export(BaseModel, extra="forbid"):
    int8: bool = True
    beam: PositiveInt = 3
    noun_weight: float = 0


@dataclass(frozen=True)
class Experience:
    """What a look's graphs need to know of the photos that it was trained on."""

    samples: Sequence[Picture]  # at the encoder's size, to set its int8 ranges
    wholes: Tensor  # (photos, channels): each one's first region


def prototypes(directions: Tensor) -> Tensor:
    """Spherical k-means: the kinds of photo among unit vectors."""
    centres = directions[:: math.ceil(len(directions) / PROTOTYPES)]
    for _ in range(8):
        nearest = (directions @ centres.T).argmax(1)
        centres = functional.normalize(centres.index_add(0, nearest, directions))
    return centres


class Start(nn.Module):
    """All that is computed once a picture."""

    def __init__(self, decoder: Decoder, wholes: Tensor) -> None:
        super().__init__()
        self.decoder, self.average = decoder, wholes.mean(0)
        self.prototypes = prototypes(functional.normalize(wholes - self.average)).T.contiguous()

    def forward(self, regions: Tensor, style: Tensor) -> tuple[Tensor, ...]:
        sight = self.decoder.see(regions)
        steering = self.decoder.steering(sight.gist, style)
        familiarity = (functional.normalize(regions[:, 0] - self.average) @ self.prototypes).amax(1)
        state, nouns = self.decoder.first_state(steering), sight.noun_logits.softmax(1)
        return sight.keys, sight.values, steering, state, nouns, familiarity


class Step(nn.Module):
    """One word for every beam."""

    def __init__(self, decoder: Decoder) -> None:
        super().__init__()
        self.decoder = decoder
        # The softmax ignores this shift. It unties the embedding, so that both are quantised.
        decoder.out.weight = nn.Parameter(decoder.out.weight - decoder.out.weight.mean(0))

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        thought, state = self.decoder.step(*inputs)  # type: ignore[arg-type]
        logits = self.decoder.logits(thought)
        best = logits.log_softmax(1).topk(min(CANDIDATES, self.decoder.out.out_features))
        return best.indices, best.values, state


def export(
    networks: Mapping[LookName, Network],
    experience: Mapping[LookName, Experience],
    settings: Export,
    folder: Path,
) -> Manifest:
    """The networks share one vocabulary. The bundle is not yet calibrated."""
    vocabulary = networks["glance"].vocabulary
    folder.mkdir(parents=True)
    (folder / VOCABULARY).write_text(vocabulary.model_dump_json() + "\n", encoding="utf-8")
    for look, network in networks.items():
        for name, graph in _graphs(
            deepcopy(network).cpu(), experience[look], settings.int8
        ).items():
            (folder / graph_name(look, name)).write_bytes(graph)
    manifest = Manifest(
        looks={look: _record(network, settings) for look, network in networks.items()},
        checksums={file.name: checksum(file) for file in sorted(folder.iterdir())},
    )
    manifest.write(folder)
    return manifest


@torch.no_grad()
def _graphs(network: Network, experience: Experience, int8: bool) -> dict[str, bytes]:
    samples, start = experience.samples, Start(network.decoder, experience.wholes).eval()
    first = {"regions": network.encoder(torch.tensor(samples[0][None])), "style": torch.tensor([0])}
    keys, values, steering, state, _, _ = start(*first.values())
    photo = {"keys": keys, "values": values, "steering": steering}
    beams = {"words": torch.tensor([0, 0]), "state": state.repeat(2, 1)}
    results = ["next_words", "log_probabilities", "next_state"]
    graphs = {
        "start": trace(start, first, [*photo, "state", "nouns", "familiarity"]),
        "step": trace(Step(network.decoder), photo | beams, results, [*beams, *results]),
    }
    if int8:
        graphs = {name: int8_products(graph) for name, graph in graphs.items()}
    return graphs | {"encoder": encoder_graph(network.encoder, samples, int8)}


def _record(network: Network, settings: Export) -> LookRecord:
    encoder = network.encoder
    return LookRecord(
        encoder=encoder.kind,
        side=encoder.side,
        widths=encoder.widths,
        multiply_adds=encoder.multiply_adds(encoder.widths),
        beam=settings.beam,
        noun_weight=settings.noun_weight,
        provenance=network.provenance,
    )
