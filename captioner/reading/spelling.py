"""Where the recogniser wavers between letters, picks the spelling that makes an English word.

Only letters that it gave a chance are tried, so a name that it read clearly stays as it is.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from heapq import nlargest
from importlib.resources import files

Place = Mapping[str, float]  # the chance of each lower-case letter there; "" is none

WORD_LIST = "frequency_dictionary_en_82_765.txt"
SHORTEST = 5  # letters: a shorter misreading lies close to too many words
UNLISTED_USES = 1e3  # what a word counts for if it is not in the list, whose rarest have 1e4
COMMON_USES = 1e6  # about the commonest 20,000 have as many
USES_POWER = 0.4  # how far a word's use counts against the recogniser's chance
MOST_SPELLINGS = 32


class Speller:
    def __init__(self) -> None:
        rows = (files("symspellpy") / WORD_LIST).read_text("utf-8").splitlines()
        self._uses = {word: int(uses) for word, uses in map(str.split, rows)}

    def is_common(self, word: str) -> bool:
        return len(word) > 2 and self._uses.get(word.lower(), 0) >= COMMON_USES

    def best(self, read: str, places: Sequence[Place]) -> str:
        """`read` is the likeliest letter at each of the places."""
        if read.lower() in self._uses:
            return read
        chances = spellings(places)
        weights = {
            word: chance * (self._uses[word] / UNLISTED_USES) ** USES_POWER
            for word, chance in chances.items()
            if len(word) >= SHORTEST and word in self._uses
        }
        best = max(weights, key=weights.__getitem__, default=None)
        if best is None or weights[best] <= chances.get(read.lower(), 1):
            return read
        return _in_the_case_of(read, best)


def spellings(places: Sequence[Place]) -> dict[str, float]:
    """The likeliest, with their chances. A letter is doubled only across a place with none."""
    paths = {("", ""): 1.0}  # by their letters, and the letter at their last place
    for place in places:
        longer = defaultdict[tuple[str, str], float](float)
        for (text, last), chance in paths.items():
            for letter, own in place.items():
                longer[text if letter == last else text + letter, letter] += chance * own
        paths = {
            path: longer[path] for path in nlargest(MOST_SPELLINGS, longer, longer.__getitem__)
        }
    found = defaultdict[str, float](float)
    for (text, _), chance in paths.items():
        found[text] += chance
    return found


def _in_the_case_of(read: str, word: str) -> str:
    if 2 * sum(map(str.isupper, read)) > len(read):
        return word.upper()
    return word.capitalize() if read[0].isupper() else word
