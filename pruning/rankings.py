"""The paper's three ways to choose which maps go. Plain functions on scores; low scores go first.

An infinite score protects a map.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pruning.scores import Maps, Scores

Ranking = Literal["single", "overlap", "overlap-oracle", "random"]  # random is a control
MOST_EVALUATIONS = 100  # past this the scores are noise, and the round removes fewer maps


@dataclass(frozen=True)
class Choice:
    maps: Maps
    evaluations: int
    overlapping: int


def lowest(scores: Scores, count: int) -> Maps:
    order = np.argsort(scores, kind="stable")[:count]
    return order[np.isfinite(scores[order])]


def single(evaluations: Iterator[Scores], count: int) -> Choice:
    """The lowest of one evaluation."""
    return Choice(lowest(next(evaluations), count), 1, 0)


def overlap(evaluations: Iterator[Scores], count: int, voters: int, pool: int) -> Choice:
    """Maps that are named more often go first."""
    agreed, used = _agreed(evaluations, count, voters, pool)
    return Choice(agreed[:count], used, len(agreed))


def overlap_oracle(
    evaluations: Iterator[Scores],
    count: int,
    voters: int,
    pool: int,
    oracle: Callable[[Maps], Scores],
) -> Choice:
    """Of the maps that overlap, those whose loss truly changes least."""
    agreed, used = _agreed(evaluations, count, voters, pool)
    chosen = agreed[lowest(oracle(agreed), count)] if len(agreed) > count else agreed
    return Choice(chosen, used, len(agreed))


def _agreed(evaluations: Iterator[Scores], count: int, voters: int, pool: int) -> tuple[Maps, int]:
    """Maps in the lowest `pool` of two evaluations or more: by most votes, then lowest score."""
    named, totals = list[int](), list[float]()
    for used, scores in enumerate(evaluations, 1):
        own = lowest(scores, max(pool, count))
        named.extend(own)
        totals.extend(scores[own])
        votes = np.bincount(np.array(named, np.intp), minlength=len(scores))
        enough = (votes >= 2).sum() >= min(count, len(own))
        if (used >= voters and enough) or used == MOST_EVALUATIONS:
            break
    order = np.lexsort((np.bincount(np.array(named, np.intp), totals, len(scores)), -votes))
    return order[votes[order] >= 2], used
