from datetime import datetime
from typing import get_args

import pytest

from captioner.description import Description, Flaw
from device_app import phrases


@pytest.mark.parametrize(
    ("verdict", "heard"),
    [
        ("sure", "A bottle on a table."),
        ("maybe", "Maybe a bottle on a table."),
        ("unsure", "I can't tell what this is."),
    ],
)
def test_the_verdict_decides_the_wording_and_the_raw_caption_is_never_spoken(verdict, heard):
    seen = Description(verdict, 0.5, "a man on an empty road", "a bottle on a table", "glance")
    assert phrases.description(seen) == heard


@pytest.mark.parametrize("flaw", get_args(Flaw))
def test_each_flaw_has_a_cause_and_a_cure(flaw):
    assert phrases.description(Description("unusable", flaw=flaw)).count(".") == 2


def test_status_tells_what_is_known():
    midnight, afternoon = datetime(2025, 1, 1, 0, 5), datetime(2025, 1, 1, 12, 30)
    assert phrases.status(0, True, midnight) == "Battery 0 percent, charging. It is 12:05 AM."
    assert phrases.status(None, False, afternoon) == "Battery level unknown. It is 12:30 PM."
