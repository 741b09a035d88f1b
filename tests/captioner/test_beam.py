from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from captioner.beam import beam_search
from captioner.words import END, LONGEST_SENTENCE, UNKNOWN

SMALL = {2, 3}


def search(chances, width=3, bonuses=None):
    """`chances[a][b]` is the chance that b follows a."""
    logs = np.log(np.array(chances) + 1e-9)

    def step(words, state):
        return np.tile(np.arange(len(logs)), (len(words), 1)), logs[words], state

    return beam_search(step, np.zeros((1, 1)), width, SMALL, bonuses or {})


def test_a_wider_beam_finds_the_sentence_that_greed_misses():
    chances = np.zeros((7, 7))
    chances[END, [4, 5]] = 0.6, 0.4
    chances[4, [END, 6]] = 0.55, 0.45
    chances[[5, 6], END] = 1
    assert search(chances, width=1).words == (4,)
    best = search(chances)
    assert (best.words, np.exp(best.score)) == ((5,), pytest.approx(0.4))
    assert search(chances, bonuses={6: 1}).words == (4, 6)


def test_a_model_that_never_ends_is_stopped_on_a_whole_word():
    chances = np.random.default_rng(0).random((40, 40))

    def step(words, state):
        return np.tile(np.arange(2, 40), (len(words), 1)), np.log(chances[words, 2:]), state

    only = beam_search(step, np.zeros((1, 1)), 3, set(range(20)), {})
    assert 10 < len(only.words) <= LONGEST_SENTENCE
    assert only.words[-1] >= 20


@given(st.integers(0, 9999), st.integers(1, 4))
def test_no_sentence_stutters_repeats_or_dangles(seed, width):
    chances = np.random.default_rng(seed).dirichlet([0.2] * 9, 9)
    chances[:, END] /= 1000
    words = search(chances, width, {4: 3, 5: 1}).words
    pairs = [pair for pair in pairwise(words) if not set(pair) <= SMALL]
    assert 0 < len(words) <= LONGEST_SENTENCE
    assert len(pairs) == len(set(pairs))
    assert all(first != second for first, second in pairs)
    assert UNKNOWN not in words
    assert words[-1] not in SMALL
