import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from captioner.sighting import NounBelief, Sighting
from captioner.statement import statement_of
from captioner.words import SMALL_WORDS, Vocabulary


def said(marked):
    """`word?` is in doubt, and `word!` is the main thing."""
    words = [word.rstrip("?!") for word in marked.split()]
    chances = [0.3 if "?" in word else 0.9 for word in marked.split()]
    nouns = [word.rstrip("?!") for word in marked.split() if "!" in word]
    belief = NounBelief(np.full(len(nouns), 0.6), Vocabulary(words=[], nouns=nouns, styles=[]))
    return " ".join(statement_of(Sighting(words, chances, belief, 1)))


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("a kitchen! with a stove and white cabinets", "a kitchen with a stove and white cabinets"),
        ("a kitchen! with a stove and a sink? by a window", "a kitchen with a stove"),
        ("a bathroom! with a sink a toilet?", "a bathroom with a sink"),
        ("a zebra! crossing a field?", "a zebra"),
        ("a lot of bottles?", "a lot of bottles"),
        ("a mug?! on a desk?", "a mug"),
        ("a person! holding? a phone", "a person"),
        ("a hand holding? a carton of milk!", "a hand holding a carton"),
        ("a juice! carton by a trash can", "a carton by a trash can"),
        ("a milk! bottle on a desk", "a bottle on a desk"),
        ("a plate! of beans?", "a plate"),
        ("a plate of beans!", "a plate of beans"),
        ("a pile? of apples! in a store", "a pile of apples"),
        ("a red? apple! on a wooden table", "an apple on a wooden table"),
        ("a black and white? dog!", "a dog"),
        ("a light blue? dress!", "a dress"),
        ("a light? switch!", "a light switch"),
        ("a black and white dog!", "a black and white dog"),
        ("an orange?! lying on a plate", "an orange lying on a plate"),
        ("a glass?! and a fork", "a glass and a fork"),
        ("two? people! in a dining room", "people in a dining room"),
    ],
)
def test_only_the_main_thing_and_trusted_details_are_said(marked, expected):
    assert said(marked) == expected


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("a pizza! with olives and olives", "a pizza with olives"),
        ("a room! with a chair and chairs", "a room with a chair"),
        ("a box! and boxes", "a box"),
        ("a person! and people", "a person"),
        ("a man! and a woman on a bench", "two people on a bench"),
        ("a white cat! on a white bed", "a white cat on a bed"),
        ("a man! next to a woman", "a person"),
        ("a row of rows of black suitcases!", "a row of black suitcases"),
    ],
)
def test_nothing_is_said_twice(marked, expected):
    assert said(marked) == expected


def test_a_claim_is_ruled_out_by_the_part_of_the_caption_that_is_not_said():
    assert said("a green lamp! at a crossing?") == "a lamp"


WORDS = "a on and of with white red man woman dog dogs holding pile cup".split()


@given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(["", "?", "!"])), max_size=16))
def test_any_caption_gives_whole_phrases_of_its_own_words_each_once(marked):
    words = said(" ".join(map("".join, marked))).split()
    content = [word.removesuffix("s") for word in words if word not in SMALL_WORDS]
    assert len(content) == len(set(content))
    assert set(words) <= {word for word, _ in marked} | {"person", "an", "two", "people"}
    assert not words or words[-1] not in SMALL_WORDS
