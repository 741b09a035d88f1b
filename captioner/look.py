"""One encoder and its decoder, on onnxruntime."""

import math

import numpy as np
from numpy.typing import NDArray

from captioner.beam import State, beam_search
from captioner.bundle import GRAPHS, Bundle
from captioner.description import LookName
from captioner.errors import BundleError
from captioner.graph import Stop, run
from captioner.picture import Picture, to_square
from captioner.sighting import NounBelief, Sighting
from captioner.words import SMALL_WORDS, UNKNOWN

Regions = NDArray[np.float32]  # (regions, channels)


class Look:
    def __init__(self, bundle: Bundle, name: LookName) -> None:
        if name not in bundle.manifest.looks:
            raise BundleError(f"the model in {bundle.folder} has no {name} look")
        self.record, self.vocabulary = bundle.manifest.looks[name], bundle.vocabulary
        self._small = set(self.vocabulary.encode(SMALL_WORDS)) - {UNKNOWN}
        self._encoder, self._start, self._step = (bundle.open(name, graph) for graph in GRAPHS)

    def see(self, picture: Picture, style: int = 0) -> Sighting:
        return self.decode(self.encode(picture), style)

    def encode(self, picture: Picture, stop: Stop | None = None) -> Regions:
        feed = {"pixels": to_square(picture, self.record.side)[None]}
        return run(self._encoder, feed, stop)[0][0]

    def decode(self, regions: Regions, style: int = 0) -> Sighting:
        start = {"regions": regions[None], "style": np.array([style])}
        keys, values, steering, state, chances, familiarity = self._start.run(None, start)
        photo = {"keys": keys, "values": values, "steering": steering}
        nouns = NounBelief(chances[0], self.vocabulary)

        def step(words: NDArray[np.int64], state: State) -> tuple[NDArray[np.int64], State, State]:
            return tuple(self._step.run(None, photo | {"words": words, "state": state}))

        weight = self.record.noun_weight if style == 0 else 0  # nouns were labelled in that style
        best = beam_search(step, state, self.record.beam, self._small, nouns.bonuses(weight))
        word_chances = [math.exp(value) for value in best.log_probabilities]
        return Sighting(self.vocabulary.decode(best.words), word_chances, nouns, familiarity.item())
