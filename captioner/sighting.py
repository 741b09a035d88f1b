"""What one look made of one picture."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from captioner.words import Vocabulary, noun_forms


@dataclass(frozen=True)
class NounBelief:
    """How likely each noun is to be the picture's main thing."""

    chances: NDArray[np.float32]
    vocabulary: Vocabulary

    def behind(self, words: Iterable[str]) -> float:
        """The share of belief in nouns that these words name."""
        return float(self.chances[self.vocabulary.encode_nouns(noun_forms(words))].sum())

    def bonuses(self, weight: float) -> dict[int, float]:
        """By word number: a reward in the beam search for naming a likely main thing."""
        found = defaultdict[int, float](float)
        for noun in np.flatnonzero(self.chances > 0.02).tolist():
            for word in self.vocabulary.words_naming.get(noun, ()):
                found[word] += weight * float(self.chances[noun])
        return found

    @property
    def entropy(self) -> float:
        return float(-self.chances @ np.log(self.chances + 1e-12))


@dataclass(frozen=True)
class Sighting:
    words: list[str]
    word_chances: list[float]  # the decoder's probability for each
    nouns: NounBelief
    familiarity: float  # cosine between the picture and the nearest kind of training photo
