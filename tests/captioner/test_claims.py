import pytest
from hypothesis import given
from hypothesis import strategies as st

from captioner.claims import quotable, safe


def said(sentence):
    return " ".join(safe(sentence.split()))


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("a man holding his daughter", "a person holding their child"),
        ("an old lady and a boy behind her", "an old person and a child behind them"),
        ("two women with three girls", "two people with three children"),
        ("a female tennis player", "a tennis player"),
        ("a baby girl with a mans hand", "a baby with a person's hand"),
        ("a man smiling while he walks", "a person smiling"),
        ("an asian woman by a fat man", "a person by a person"),
        ("a male in a hat", "a person in a hat"),
        ("a policeman by a woman's bag", "a person by a person's bag"),
        ("an actress with her dog", "a person with their dog"),
    ],
)
def test_gender_is_never_guessed(caption, expected):
    assert said(caption) == expected


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("an empty road with trees", "a road with trees"),
        ("an empty square", "a square"),
        ("a calm street with few cars", "a street"),
        ("a road that is not busy", "a road"),
        ("cars stopped at a crosswalk", "cars at a crosswalk"),
        ("a clear sidewalk", "a sidewalk"),
        ("a quiet old street with no cars", "an old street"),
        ("a street crossing that is safe", "a street crossing"),
        ("an empty and clear hallway", "a hallway"),
        ("a road without traffic", "a road"),
    ],
)
def test_a_way_is_never_called_empty_clear_or_safe(caption, expected):
    assert said(caption) == expected


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("a green traffic light on a pole", "a traffic light on a pole"),
        ("a walk sign", "a sign"),
        ("a sign that says walk", "a sign"),
        ("a green arrow on a pole", "an arrow on a pole"),
        ("a green man on a signal", "a signal"),
        ("a traffic light with a red hand", "a traffic light"),
        ("a traffic light on stop", "a traffic light"),
        ("cars at a red light", "cars at a light"),
        ("a traffic light that is green", "a traffic light"),
        ("a pedestrian signal showing a walking figure", "a pedestrian signal"),
        ("a red and green stoplight", "a stoplight"),
        ("a crosswalk with a walk sign", "a crosswalk with a sign"),
    ],
)
def test_a_signal_s_colour_is_never_given(caption, expected):
    assert said(caption) == expected


@pytest.mark.parametrize(
    ("caption", "expected"),
    [
        ("a twenty dollar bill on a table", "a bill on a table"),
        ("a hand holding a single dollar", "a hand holding money"),
        ("a 500 rupee banknote", "a banknote"),
        ("a hand holding a ten pound note", "a hand holding a note"),
    ],
)
def test_a_banknote_s_value_is_never_given(caption, expected):
    assert said(caption) == expected


@pytest.mark.parametrize(
    "caption",
    [
        "an empty glass on a table",
        "a red bus on a street",
        "two green apples",
        "a snowman beside an ottoman",
        "a bowl of ramen",
        "a cowboy hat",
        "a no parking sign on a street",
        "a stop sign at a crossing",
        "an open door in a hallway",
        "a person in a uniform with an umbrella",
    ],
)
def test_harmless_sentences_are_left_alone(caption):
    assert said(caption) == caption


RISKY = "a and on man her girls empty road green traffic light ten banknote no dog".split()


@given(st.lists(st.sampled_from(RISKY), max_size=12))
def test_no_order_of_words_gets_a_claim_through(words):
    kept = set(safe(words))
    assert not kept & {"man", "her", "girls"}
    for claim in ({"empty", "road"}, {"no", "road"}, {"green", "traffic"}, {"ten", "banknote"}):
        assert not claim <= kept


@pytest.mark.parametrize(
    ("lines", "caption", "may"),
    [
        (["WALK"], "a black box on a pole", False),
        (["DONT", "WALK"], "a sign", False),
        (["Push button"], "a traffic light at a crossing", False),
        (["TWENTY", "Bank of England"], "a sheet of paper", False),
        (["500"], "a banknote in a hand", False),
        (["The long walk to freedom"], "a printed cover", True),
        (["Aspirin 500 mg"], "a white box", True),
    ],
)
def test_text_is_not_volunteered_from_signals_or_banknotes(lines, caption, may):
    assert quotable(lines, caption) == may
