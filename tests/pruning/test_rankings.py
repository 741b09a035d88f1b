import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pruning.rankings import MOST_EVALUATIONS, overlap, overlap_oracle, single


def naming(*lowest_of_each):
    """Evaluations of ten maps, in which the given ones score lowest, in that order."""
    for lowest in lowest_of_each:
        scores = np.full(10, 9.0)
        scores[list(lowest)] = np.arange(len(lowest))
        yield scores


FIVE = ([0, 1], [2, 1], [3, 1], [3, 2], [4, 3])  # 1 and 3 thrice, 2 twice, 0 and 4 once


def test_single_takes_the_lowest_of_one_evaluation():
    assert single(naming(*FIVE), 2).maps.tolist() == [0, 1]


def test_overlap_takes_the_maps_named_most_often():
    choice = overlap(naming(*FIVE), 2, voters=5, pool=2)
    assert (set(choice.maps), choice.evaluations, choice.overlapping) == ({1, 3}, 5, 3)


def test_overlap_evaluates_again_while_too_few_maps_overlap():
    evaluations = naming([0, 1], [2, 3], [4, 5], [6, 7], [8, 0], [9, 0], [7, 0], [1, 2])
    choice = overlap(evaluations, 2, voters=5, pool=2)
    assert (choice.maps.tolist(), choice.evaluations) == ([0, 7], 7)


def test_the_oracle_sorts_the_overlap_and_sees_nothing_else():
    true_change = np.array([0, 0.9, 0.1, 0.5, 0])  # 0 and 4 matter least, but were named once
    choice = overlap_oracle(naming(*FIVE), 2, 5, 2, lambda maps: true_change[maps])
    assert choice.maps.tolist() == [2, 3]


def test_a_larger_pool_gives_the_oracle_more_to_choose_from():
    def choose(pool):
        return overlap_oracle(naming(*[[0, 1, 2]] * 5), 1, 5, pool, lambda maps: -1.0 * maps)

    assert (choose(1).maps.tolist(), choose(3).maps.tolist()) == ([0], [2])


def test_scores_that_never_agree_end_the_round():
    evaluations = (np.roll(np.arange(1000.0), shift) for shift in itertools.count())
    choice = overlap(evaluations, 1, voters=5, pool=1)
    assert (len(choice.maps), choice.evaluations) == (0, MOST_EVALUATIONS)


@given(st.integers(0, 999), st.integers(1, 20), st.integers(1, 30))
def test_overlap_picks_distinct_unprotected_maps_that_two_evaluations_named(seed, count, pool):
    rng = np.random.default_rng(seed)
    evaluations = rng.random((MOST_EVALUATIONS, 60)) + np.where(np.arange(60) < 10, np.inf, 0)
    choice = overlap(iter(evaluations), count, 5, pool)
    named = evaluations[: choice.evaluations].argsort(1)[:, : max(pool, count)]
    assert len(set(choice.maps)) == count
    assert all(one >= 10 and (named == one).sum() >= 2 for one in choice.maps)
