import numpy as np
import pytest

from captioner.confidence import Calibration
from captioner.description import Description
from captioner.training.calibration import logistic_regression
from captioner.training.datasets import Photo
from captioner.training.evaluation import measures


def test_the_fit_recovers_known_odds():
    rng = np.random.default_rng(0)
    inputs = rng.normal([5, -2], [0.5, 3], (20_000, 2))
    right = rng.random(len(inputs)) < 1 / (1 + np.exp(-(inputs @ [2, -0.5] - 10)))
    weights, bias = logistic_regression(inputs, right)
    assert [*weights, bias] == pytest.approx([2, -0.5, -10], rel=0.06)


@pytest.mark.parametrize(
    ("belief", "familiarity", "verdict"),
    [
        (3, 0.9, "sure"),
        (3, 0.1, "maybe"),
        (1, 0.9, "maybe"),
        (-1, 0.9, "unsure"),
        (-999, 1, "unsure"),
    ],
)
def test_verdicts_follow_confidence_and_a_strange_picture_is_never_sure(
    belief, familiarity, verdict
):
    judge = Calibration(
        weights={"belief": 1}, bias=0, sure_from=0.9, maybe_from=0.5, strange_below=0.3
    )
    assert judge.verdict(judge.confidence({"belief": belief}), familiarity) == verdict


def test_measures_of_a_hand_computed_case():
    def photo(*nouns, unusable=False):
        return Photo(None, (), "set", "val", nouns, unusable)

    cases = [
        (photo("berry"), Description("sure", 1, "red berries", "red berries", "glance")),
        (photo("mug"), Description("sure", 1, "a desk with a mug", "a desk", "close")),
        (photo("woman"), Description("maybe", 0.6, "a man", "a person", "close")),
        (photo("key"), Description("unsure", 0.1, "a key", None, "close")),
        (photo("cat"), Description("unusable", flaw="dark")),
        (photo(unusable=True), Description("unusable", flaw="dark")),
    ]
    assert measures(*zip(*cases, strict=True)) == {
        "photos": 6,
        "glance_alone": 0.2,
        "named": 0.8,
        "sure": 0.4,
        "sure_right": 0.5,
        "told_right": 0.4,
        "told_wrong": 0.2,
        "usable_refused": 0.2,
        "unusable_caught": 1,
    }
