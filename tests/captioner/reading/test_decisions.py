"""What is decided from the models' figures: letters, doubt and order."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from captioner.reading.boxes import Box
from captioner.reading.ocr import Word, decode
from captioner.reading.order import reading_order
from captioner.reading.trust import GAP, trusted

LETTERS = ["", "2", "5", ".", " "]


def chances(*places):
    return np.array([[place.get(letter, 0) for letter in LETTERS] for place in places], np.float32)


def words(text, weakest=1.0):
    return [Word(each, 0.99, weakest) for each in text.split()]


def test_a_letter_is_doubled_only_across_a_blank():
    found = decode(chances({"2": 1}, {"2": 1}, {"": 1}, {"2": 1}, {" ": 1}, {"5": 1}), LETTERS)
    assert found == [Word("22", 1, 1), Word("5", 1, 1)]


def test_a_faint_decimal_point_makes_the_number_doubtful():
    found = decode(chances({"2": 1}, {"": 0.7, ".": 0.3}, {"5": 1}), LETTERS)
    line = trusted(found, found)
    assert (line.text, line.doubtful) == ("25", {0})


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
