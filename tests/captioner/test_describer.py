"""The default bundle, through the library."""

import numpy as np
import pytest

from captioner.describer import Describer
from captioner.description import Description
from captioner.errors import BundleError
from captioner.picture import read_picture
from captioner.training.patterns import patterns


@pytest.fixture(scope="module")
def describer():
    return Describer()


@pytest.mark.parametrize("look", ["glance", "close"])
def test_each_look_sees_the_cat(look, describer, samples):
    answer = describer.describe(read_picture(samples / "cat.jpg"), look)
    assert answer.look == look
    assert "cat" in answer.statement.split()


def test_the_close_look_answers_exactly_when_the_glance_is_not_sure(samples):
    describer, cat = Describer(), read_picture(samples / "cat.jpg")
    judge = describer.bundle.manifest.calibration["glance"]
    judge.strange_below, judge.sure_from = 0, describer.describe(cat, "glance").confidence
    answer = describer.describe(cat)
    assert (answer.look, answer.verdict) == ("glance", "sure")
    judge.sure_from += 0.001
    assert describer.describe(cat).look == "close"


@pytest.mark.parametrize("look", ["auto", "close"])
def test_noise_flat_colours_and_test_patterns_are_never_sure(look, describer):
    pictures = patterns(60, np.random.default_rng(123))  # not the seed that calibration uses
    assert "sure" not in {describer.describe(picture, look).verdict for picture in pictures}


def test_an_unusable_picture_gets_its_flaw_and_no_caption(describer):
    assert describer.describe(np.zeros((48, 64, 3), np.uint8)) == Description(
        "unusable", flaw="dark"
    )


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (3001, 449)])
def test_any_shape_of_picture_is_answered(shape, describer):
    picture = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    assert describer.describe(picture).verdict != "sure"


def test_an_unknown_style_lists_the_known_ones(describer, samples):
    with pytest.raises(BundleError, match="everyday, flickr8k, coco"):
        describer.describe(read_picture(samples / "cat.jpg"), style="poetry")
