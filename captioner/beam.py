"""Beam search that cannot stutter, run on, or stop in the middle of a phrase."""

from collections.abc import Callable, Mapping, Set
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from captioner.words import END, LONGEST_SENTENCE, UNKNOWN

State = NDArray[np.float32]  # (beams, ...)
# Each beam's last word and state -> its likeliest next words, their log-probabilities, its state.
Step = Callable[[NDArray[np.int64], State], tuple[NDArray[np.int64], NDArray[np.float32], State]]


class Path(NamedTuple):
    words: tuple[int, ...] = ()
    log_probabilities: tuple[float, ...] = ()  # one for each word
    score: float = 0.0


def beam_search(
    step: Step, state: State, width: int, small: Set[int], bonuses: Mapping[int, float]
) -> Path:
    """The best sentence. `small` are words like "of", and a word earns its bonus only once."""
    live, best = [Path()], None
    for _ in range(LONGEST_SENTENCE + 1):
        last = np.array([path.words[-1] if path.words else END for path in live])
        words, log_probabilities, state = step(last, state)
        options = []
        for beam, path in enumerate(live):
            for word, log_probability in zip(
                words[beam].tolist(), log_probabilities[beam].tolist(), strict=True
            ):
                bonus = bonuses[word] if word in bonuses and word not in path.words else 0
                options.append((path.score + log_probability + bonus, beam, word, log_probability))
        grown, parents = list[Path](), list[int]()
        for score, beam, word, log_probability in sorted(options, reverse=True):
            path = live[beam]
            if len(grown) == width or (best and score <= best.score):
                break
            if not may_follow(path.words, word, small):
                continue
            if word == END:
                best = path._replace(score=score)
            else:
                grown.append(
                    Path((*path.words, word), (*path.log_probabilities, log_probability), score)
                )
                parents.append(beam)
        if not grown:
            break
        live, state = grown, state[parents]
    return best or _trimmed(live[0], small)


def may_follow(words: tuple[int, ...], word: int, small: Set[int]) -> bool:
    if word == END:
        return bool(words) and words[-1] not in small
    if word == UNKNOWN or len(words) == LONGEST_SENTENCE:
        return False
    if word not in words:
        return True
    # Small words come in pairs again and again: "in a hat in a park".
    length = 3 if word in small and words[-1] in small else 2
    phrase = (*words[1 - length :], word)
    repeated = any(words[start : start + length] == phrase for start in range(len(words)))
    return word != words[-1] and not repeated


def _trimmed(path: Path, small: Set[int]) -> Path:
    length = max((i + 1 for i, word in enumerate(path.words) if word not in small), default=0)
    return Path(path.words[:length], path.log_probabilities[:length], path.score)
