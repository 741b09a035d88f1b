import cv2
import numpy as np
import pytest

from captioner.picture import read_picture
from captioner.quality import find_flaw, sharpness


@pytest.fixture(params=["cat", "coffee"])
def photo(request, samples):
    return read_picture(samples / f"{request.param}.jpg")


def surface(colour, shading=25):
    """An even surface with uneven light and sensor noise."""
    light = np.linspace(-shading, 0, 640)[None, :, None]
    noise = np.random.default_rng(0).normal(0, 3, (480, 640, 3))
    return np.clip(colour + light + noise, 0, 255).astype(np.uint8)


def test_flaws_are_named(photo):
    glare = cv2.convertScaleAbs(cv2.GaussianBlur(photo, (0, 0), 15), alpha=1.5, beta=170)
    assert find_flaw(photo // 20) == "dark"
    assert find_flaw(glare) == "bright"
    assert find_flaw(cv2.GaussianBlur(photo, (0, 0), 10)) == "blurred"


def test_a_turn_of_the_head_is_blur(samples):
    assert find_flaw(cv2.blur(read_picture(samples / "cat.jpg"), (60, 1))) == "blurred"


def test_a_finger_over_the_lens_covers_it():
    assert find_flaw(surface((190, 40, 30))) == "covered"


def test_a_good_dim_or_slightly_soft_photo_is_no_fault(photo):
    for usable in (photo, photo // 6, cv2.GaussianBlur(photo, (0, 0), 2)):
        assert find_flaw(usable) is None


@pytest.mark.parametrize("colour", [(225, 225, 215), (120, 140, 170), (170, 90, 70)])
def test_a_plain_wall_is_no_fault(colour):
    assert find_flaw(surface(colour)) is None


@pytest.mark.parametrize(("ground", "ink"), [(5, 200), (255, 0)], ids=["dark screen", "white page"])
def test_one_line_of_text_is_no_fault(ground, ink):
    page = np.full((480, 640, 3), ground, np.uint8)
    cv2.putText(page, "Press any key", (200, 240), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (ink,) * 3, 2)
    assert find_flaw(page) is None


def test_sharpness_falls_with_blur(photo):
    values = [sharpness(cv2.blur(photo, (length, 1))) for length in (1, 7, 21)]
    assert values[0] > values[1] > values[2]
