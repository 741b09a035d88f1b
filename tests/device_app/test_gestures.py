import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from device_app.events import KeyEvent
from device_app.gestures import STUCK_S, Gestures


def press(at_s, held_s=0.05, key="a", role="button"):
    return [KeyEvent(key, role, True, at_s), KeyEvent(key, role, False, at_s + held_s)]


def presses(count):
    return [event for number in range(count) for event in press(number * 0.2)]


def actions(events, speaking=False):
    gestures, requests = Gestures(gap_s=0.4, hold_s=0.8), []
    for event in sorted(events, key=lambda event: event.at_s):
        requests += [gestures.on_time(event.at_s), gestures.on_key(event, speaking)]
    return [request.action for request in requests if request]


def test_work_starts_at_key_down_and_each_further_press_starts_the_next_action():
    assert actions(press(0)[:1]) == ["describe"]
    assert actions(presses(5)) == ["describe", "read", "again", "status", "status"]


def test_one_press_silences_speech_and_more_mean_what_they_always_do():
    assert actions(presses(3), speaking=True) == ["silence", "read", "again"]


@pytest.mark.parametrize(("pause_s", "second"), [(0.39, "read"), (0.41, "describe")])
def test_the_gap_decides_whether_a_press_begins_a_new_gesture(pause_s, second):
    assert actions(press(0) + press(0.05 + pause_s)) == ["describe", second]


def test_a_hold_asks_for_status_and_ends_the_gesture():
    assert actions(press(0, held_s=0.79)) == ["describe"]
    assert actions(press(0, held_s=0.81) + press(0.9)) == ["describe", "status", "describe"]


@pytest.mark.parametrize("echo_s", [0.001, 0.06])
def test_a_remote_that_sends_two_keys_for_a_press_counts_once(echo_s):
    events = press(0) + press(echo_s, key="b") + press(0.3) + press(0.3 + echo_s, key="b")
    assert actions(events) == ["describe", "read"]


def test_a_mapped_key_repeats_its_own_action_and_has_no_hold():
    events = press(0, role="louder") + press(0.2, held_s=2, role="louder")
    assert actions(events, speaking=True) == ["louder", "louder"]


def test_a_stuck_key_is_let_go_and_other_keys_work_again():
    assert actions(press(0)[:1] + press(1, key="b") + press(STUCK_S + 1, key="b")) == [
        "describe",
        "status",
        "describe",
    ]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.booleans(), st.floats(0, 1))))
def test_whatever_the_keys_did_it_comes_to_rest_and_hears_the_next_press(edges):
    gestures, now_s = Gestures(0.4, 0.8), 0
    for key, down, wait_s in edges:
        now_s += wait_s
        gestures.on_time(now_s)
        gestures.on_key(KeyEvent(key, "button", down, now_s), speaking=False)
    for _ in range(2):
        gestures.on_time(now_s + STUCK_S + 0.01)
    assert gestures.due_s == math.inf
    assert gestures.on_key(press(now_s + 6, key="c")[0], speaking=False).action == "describe"
