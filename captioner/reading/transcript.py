"""From the recogniser's chances to words, by greedy CTC."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from string import ascii_letters, punctuation
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from captioner.reading.spelling import SHORTEST, Place, Speller

Chances = NDArray[np.float32]  # by place, and then by letter
Run = tuple[int, list[int]]  # a letter, and the neighbouring places at which it is the likeliest

LEAST_CHANCE = 0.002  # of a letter that is worth trying


class Word(NamedTuple):
    text: str
    chance: float  # the mean over its letters
    weakest: float  # of its letters, and of there being no other letter between them
    common: bool = False  # an everyday English word


class Transcriber:
    def __init__(self, letters: Sequence[str], speller: Speller) -> None:
        """The first of the `letters` is the blank, and the last is the space."""
        self._letters, self._speller = letters, speller
        plain = {"", *ascii_letters}
        self._plain = [i for i, letter in enumerate(letters) if letter in plain]

    def words(self, chances: Chances) -> list[Word]:
        best = chances.argmax(1).tolist()
        runs = [(letter, list(own)) for letter, own in groupby(range(len(best)), best.__getitem__)]
        groups = groupby(runs, lambda run: self._letters[run[0]].isspace())
        parts = [list(group) for is_space, group in groups if not is_space]
        return [self._word(chances, part) for part in parts if self._text(part)]

    def _word(self, chances: Chances, runs: list[Run]) -> Word:
        inked = [(letter, places) for letter, places in runs if letter]
        peaks = [float(chances[places, letter].max()) for letter, places in inked]
        weakest, space = min(peaks), len(self._letters) - 1
        for (before, ended), (after, begun) in pairwise(inked):
            between = chances[ended[-1] + 1 : begun[0], list({0, before, after, space})]
            weakest = min(weakest, float(between.sum(1).min(initial=1)))  # a faint decimal point
        text = self._text(runs)
        if not any(map(str.isnumeric, text)):
            text = "".join(self._respelt(chances, runs))
        common = self._speller.is_common(text.strip(punctuation))
        return Word(text, sum(peaks) / len(peaks), weakest, common)

    def _respelt(self, chances: Chances, runs: list[Run]) -> Iterator[str]:
        """Each stretch of English letters, and the marks between them as they are."""
        for plain, group in groupby(runs, lambda run: run[0] in self._plain):
            text = self._text(stretch := list(group))
            if plain and len(text) >= SHORTEST:
                places = [self._place(chances[place]) for _, own in stretch for place in own]
                text = self._speller.best(text, places)
            yield text

    def _place(self, chances: Chances) -> Place:
        place = defaultdict[str, float](float)
        for letter, chance in zip(self._plain, chances[self._plain].tolist(), strict=True):
            if chance >= LEAST_CHANCE:
                place[self._letters[letter].lower()] += chance
        return place

    def _text(self, runs: list[Run]) -> str:
        return "".join(self._letters[letter] for letter, _ in runs)
