"""Which recognised words are worth saying, and which numbers must be called doubtful."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from captioner.reading.boxes import Touches
from captioner.reading.transcript import Word

LEAST_LINE, LEAST_WORD = 0.8, 0.65  # mean chances
LEAST_SHORT_LINE = 0.9  # of one or two letters, which is what textures look like
PLAIN_LINE = 0.88
SURE_DIGIT = 0.9
LONGEST_UNIT = 4  # letters
GAP = "\u2026"  # stands for words that could not be read
WHOLE = Touches()
NUMBER = re.compile(r"\d*[.,/]?\d+|[\u00bc-\u00be\u2150-\u215e]")
# The voice is English. It would spell out any other script's letters by their code numbers.
SAYABLE = re.compile(
    r"[ -~\u00a1-\u00ac\u00ae-\u024f\u03bc"  # letters, and then signs
    r"\u2010-\u2027\u2030-\u2044\u20ac\u2122\u2150-\u215e\u2264\u2265]+"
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

    What is left must not sound whole: a number is never dropped, and a lost word leaves a gap.
    """
    if _lone_numbers(again) and not numbers_in(words):  # "1" may have been taken for "l"
        words, again = again, words
    kept, doubtful = list[str](), set[int]()
    for place, word in enumerate(words):
        text, inner = word.text.translate(NARROW), 0 < place < len(words) - 1
        if NUMBER.search(text):
            at_an_edge = cut.side or (cut.start and place == 0) or (cut.end and word is words[-1])
            if at_an_edge or not (SAYABLE.fullmatch(text) and _confirmed(words[place:], again)):
                doubtful.add(len(kept))
            kept.append(" ".join(SAYABLE.findall(text)) or GAP)
        elif word.chance >= LEAST_WORD and SAYABLE.fullmatch(text):
            kept.append(text)
        elif (inner or len(text) > 1) and kept[-1:] != [GAP]:
            kept.append(GAP)
    letters = sum(letter.isalnum() for word in kept for letter in word)
    if not letters or mean_chance(words) < (LEAST_LINE if letters > 2 else LEAST_SHORT_LINE):
        return None
    return Line(tuple(kept), frozenset(doubtful), mean_chance(words))


def _confirmed(words: Sequence[Word], again: Sequence[Word]) -> bool:
    """Whether the number that starts `words`, and its unit, are clear and were read twice."""
    own = [words[0], *(unit for unit in words[1:2] if len(unit.text) <= LONGEST_UNIT)]
    clear = min(word.weakest for word in own) >= SURE_DIGIT
    return clear and numbers_in(own) <= numbers_in(again) and _squeezed(own) in _squeezed(again)


def numbers_in(words: Sequence[Word]) -> set[str]:
    return {number for word in words for number in NUMBER.findall(word.text)}


def _lone_numbers(words: Sequence[Word]) -> bool:
    return any(NUMBER.fullmatch(word.text) for word in words)


def _squeezed(words: Sequence[Word]) -> str:
    return "".join(filter(str.isalnum, "".join(word.text for word in words))).lower()


def mean_chance(words: Sequence[Word]) -> float:
    letters = sum(len(word.text) for word in words)
    return sum(word.chance * len(word.text) for word in words) / max(1, letters)
