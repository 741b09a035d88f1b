from datetime import datetime
from typing import get_args

import pytest

from captioner.description import Description, Flaw
from captioner.reading.codes import Code
from captioner.reading.reader import Overrun
from captioner.reading.trust import Line
from device_app import phrases
from device_app.recognition import Match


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


@pytest.mark.parametrize(
    ("found", "heard"),
    [
        (
            Line(("DO", "NOT", "take", "25", "MG"), frozenset({3})),
            "do not take doubtful number 25, MG",
        ),
        (Line(("Call", "08001234")), "Call 0 8 0, 0 1 2, 3 4"),
        (Code("96385074", "bars"), "Barcode: 9 6 3, 8 5 0, 7 4."),
        (Code("https://bank.test@other.test/pay", "square"), "QR code, a link: other.test/pay."),
        (Code("a\x01" + "b" * 500, "square"), f"QR code: a {'b' * 98}, and more."),
        (
            Overrun(frozenset({"left", "bottom"})),
            "The text runs off the edge. Look further left and down.",
        ),
        (
            Overrun(frozenset({"left", "right"})),
            "The text runs off both sides. Move it further away.",
        ),
    ],
)
def test_what_is_read_can_be_followed_by_ear(found, heard):
    assert phrases.finding(found, None) == heard


def test_only_a_barcode_makes_a_name_a_fact():
    seen = Description("sure", 0.9, "a bottle", "a bottle", "close")
    assert phrases.description(seen, Match("My pills", False)) == "Looks like your pills. A bottle."
    assert phrases.description(seen, Match("my pills", True)).startswith(
        "Your pills, by its barcode."
    )


@pytest.mark.parametrize(
    ("printed", "heard"),
    [
        ("0,125 mg or 2,5 mg of 1,000", "0 comma 1 2 5 mg or 2 comma 5 mg of 1,000"),
        ("Dose:.5 mg, No.5", "Dose: 0.5 mg, No.5"),
        ("age < 12, dose ≤4", "age less than 12, dose at most 4"),
        ("1 1/2 cups by 1/2/27", "1 and a half cups by 1/2/27"),
        ("4 - 6 hours", "4 dash 6 hours"),
        ("Do … swallow", "Do something unclear, swallow"),
    ],
)
def test_the_voice_is_given_no_sign_that_it_would_skip(printed, heard):
    assert phrases.finding(Line(tuple(printed.split())), None) == heard
