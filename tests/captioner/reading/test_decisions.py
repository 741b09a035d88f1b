"""What is decided from the models' figures: letters, doubt and order."""

import math
from itertools import groupby, product
from string import ascii_letters

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from captioner.reading.boxes import Box
from captioner.reading.merging import merged
from captioner.reading.order import reading_order
from captioner.reading.spelling import Speller, spellings
from captioner.reading.transcript import Transcriber, Word
from captioner.reading.trust import GAP, trusted

LETTERS = ["", *"25.,'", *ascii_letters, " "]
SPELLER = Speller()
decode = Transcriber(LETTERS, SPELLER).words


def chances(*places):
    return np.array([[place.get(letter, 0) for letter in LETTERS] for place in places], np.float32)


def words(text, weakest=1.0):
    return [Word(each, 0.99, weakest) for each in text.split()]


def test_a_letter_is_doubled_only_across_a_blank():
    found = decode(chances({"2": 1}, {"2": 1}, {"": 1}, {"2": 1}, {" ": 1}, {"5": 1}))
    assert found == [Word("22", 1, 1), Word("5", 1, 1)]


def test_a_faint_decimal_point_makes_the_number_doubtful():
    found = decode(chances({"2": 1}, {"": 0.7, ".": 0.3}, {"5": 1}))
    line = trusted(found, found)
    assert (line.text, line.doubtful) == ("25", {0})


@pytest.mark.parametrize(
    ("read", "second_choice", "chance", "said"),
    [
        ("kitohen", "kitchen", 0.2, "kitchen"),
        ("CONFORT,", "COmFORT,", 0.1, "COMFORT,"),
        ("Johuson's", "Johnson's", 0.3, "Johnson's"),
        ("Keflex", "Reflex", 0.004, "Keflex"),  # a name that was read clearly
        ("hypotension", "hypotansion", 0.4, "hypotension"),
        ("bitter", "better", 0.45, "bitter"),  # one word is never changed for another
        ("Teso", "Test", 0.4, "Teso"),
        ("25tabiets", "25tablets", 0.4, "25tabiets"),
        ("drop5", "drops", 0.4, "drop5"),
    ],
)
def test_a_wavering_letter_is_settled_by_english(read, second_choice, chance, said):
    letters = [
        {b: chance} | {a: 1 - chance * (a != b)} for a, b in zip(read, second_choice, strict=True)
    ]
    (word,) = decode(chances(*(place for letter in letters for place in (letter, {"": 1}))))
    assert (word.text, word.weakest) == (said, pytest.approx(1 - chance))


@given(st.lists(st.floats(0, 1), max_size=5))
def test_a_spelling_has_the_chance_of_all_its_paths(shares):
    places, expected = [{"a": share, "": 1 - share} for share in shares], {}
    for path in product(["a", ""], repeat=len(places)):
        text = "".join(letter for letter, _ in groupby(path))
        expected[text] = expected.get(text, 0) + math.prod(map(dict.get, places, path))
    assert spellings(places) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("first", "again", "doubtful"),
    [
        ("take 2.5 ml", "take 2.5ml", set()),
        ("take 5 mcg", "take 5 mg", {1}),
        ("take l tablet", "take 1 tablet", {1}),
        ("take 25 ml", "take 2.5 ml", {1}),
        ("take ½ tablet", "take 1 tablet", {1}),
        ("take 5田0 ml", "take 5田0 ml", {1}),
    ],
)
def test_a_number_must_be_read_the_same_twice(first, again, doubtful):
    assert trusted(words(first), words(again)).doubtful == doubtful


def test_fragments_are_dropped_but_never_a_number_alone():
    assert trusted([Word("ll", 0.8, 0.8)], []) is None
    assert trusted(words("田 ..."), []) is None
    line = trusted(
        [*words("swallow"), Word("3", 0.3, 0.3), Word("xq", 0.3, 0.3), *words("tablets")], []
    )
    assert (line.text, line.doubtful) == (f"swallow 3 {GAP} tablets", {1})


@given(st.lists(st.builds(Word, st.text(min_size=1), st.floats(0, 1), st.floats(0, 1))))
def test_whatever_is_recognised_is_kept_printable(found):
    line = trusted(found, found)
    assert line is None or (line.text.isprintable() and all(line.words))


LINE, BITS = Box(300, 100, 200, 10, 0), [Box(100, 100, 80, 30, 0), Box(200, 100, 40, 30, 0)]
ROW, COLUMN = [LINE, Box(570, 100, 200, 10, 0)], [Box(300, y, 200, 10, 0) for y in (60, 100, 140)]


@pytest.mark.parametrize(
    ("found", "rough", "expected"),
    [
        ([LINE], Box(300, 101, 220, 28, 0), [LINE]),
        ([LINE], Box(350, 100, 310, 20, 0), [Box(350, 100, 310, 10, 0)]),
        ([LINE], Box(300, 200, 200, 20, 0), [LINE, Box(300, 200, 200, 20, 0)]),
        (ROW, Box(435, 100, 480, 20, 0), ROW),
        (ROW, Box(330, 100, 270, 20, 0), ROW),
        (BITS, Box(300, 100, 500, 30, 0), [*BITS, Box(300, 100, 500, 30, 0)]),
        (COLUMN, Box(300, 100, 200, 95, 0), COLUMN),
    ],
    ids=[
        "the same",
        "longer",
        "another",
        "across columns",
        "into a gutter",
        "mostly new",
        "a paragraph",
    ],
)
def test_a_line_found_twice_is_kept_once_and_whole(found, rough, expected):
    assert merged(found, [rough]) == expected


sizes, places = st.floats(2, 300), st.floats(0, 1000)


@given(st.sets(st.builds(Box, places, places, sizes, sizes, st.floats(-4, 4))), st.booleans())
def test_every_line_is_read_once(boxes, is_value):
    order = list(reading_order(list(boxes), 0.3, lambda _: is_value))
    assert (len(order), set(order)) == (len(boxes), boxes)


@given(st.integers(1, 4), st.integers(2, 9), st.floats(-math.pi, math.pi), st.randoms())
def test_columns_are_read_downwards_at_any_tilt(columns, rows, angle, chance):
    cos, sin = math.cos(angle), math.sin(angle)
    grid = [(300 * column, 30 * row) for column in range(columns) for row in range(rows)]
    boxes = [Box(x * cos - y * sin, x * sin + y * cos, 240, 9, angle) for x, y in grid]
    assert list(reading_order(chance.sample(boxes, len(boxes)), angle, lambda _: False)) == boxes
