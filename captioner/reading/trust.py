"""Which recognised words are worth saying, and which numbers must be called doubtful."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from captioner.reading.boxes import Touches
from captioner.reading.ocr import Word

LEAST_LINE, LEAST_WORD = 0.8, 0.65  # mean chances
LEAST_SHORT_LINE = 0.9  # of one or two letters, which is what textures look like
PLAIN_LINE = 0.88
SURE_DIGIT = 0.9
WHOLE = Touches()
NUMBER = re.compile(r"\d*[.,/]?\d+|[\u00bc-\u00be\u2150-\u215e]")
# The voice is English. It would spell out any other script's letters by their code numbers.
SAYABLE = re.compile(
    r"[ -~\u00a1-\u00ac\u00ae-\u024f\u03bc\u2010-\u2027\u2030-\u2044\u20ac\u2122\u2150-\u215e]+"
)
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width forms, to ASCII


@dataclass(frozen=True)
class Line:
    words: tuple[str, ...]
    doubtful: frozenset[int] = frozenset()  # the places of numbers that may be misread
    chance: float = 1.0  # the mean over its letters

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def plain(self) -> bool:
        """Fit to be said unasked."""
        letters = sum(map(str.isalpha, self.text))
        return self.chance >= PLAIN_LINE and letters > 2 and not self.doubtful


def trusted(words: Sequence[Word], again: Sequence[Word], cut: Touches = WHOLE) -> Line | None:
    """`again` is a second reading. `cut` tells where the line leaves the picture.

    A number is never dropped alone: "take tablets" would sound whole.
    """
    confirmed = Counter(number for word in again for number in NUMBER.findall(word.text))
    kept, doubtful = list[str](), set[int]()
    for place, word in enumerate(words):
        text = word.text.translate(NARROW)
        if numbers := Counter(NUMBER.findall(word.text)):
            at_an_edge = (
                cut.side or (cut.start and place == 0) or (cut.end and place == len(words) - 1)
            )
            said = " ".join(SAYABLE.findall(text))
            if word.weakest < SURE_DIGIT or at_an_edge or said != text or numbers - confirmed:
                doubtful.add(len(kept))
            kept.append(said)
        elif word.chance >= LEAST_WORD and SAYABLE.fullmatch(text):
            kept.append(text)
    letters = sum(letter.isalnum() for word in kept for letter in word)
    if not letters or mean_chance(words) < (LEAST_LINE if letters > 2 else LEAST_SHORT_LINE):
        return None
    return Line(tuple(kept), frozenset(doubtful), mean_chance(words))


def mean_chance(words: Sequence[Word]) -> float:
    letters = sum(len(word.text) for word in words)
    return sum(word.chance * len(word.text) for word in words) / max(1, letters)
