import pytest

from device_app import phrases
from device_app.events import KeyEvent, Notice
from device_app.hardware.buttons import Buttons
from device_app.settings import Settings

from .fakes import InputBus

KEYBOARD = ["KEY_Q", "KEY_A", "KEY_Z", "KEY_ENTER"]


@pytest.fixture
def bus(tmp_path, monkeypatch):
    monkeypatch.setattr("device_app.hardware.buttons.POLL_S", 0)
    return InputBus(tmp_path / "input")


def listen(bus, device="auto"):
    """The buttons, and a function that gives what they report next."""
    events, settings = [], Settings()
    remotes = settings.button.remote_names
    buttons = Buttons(device, settings.roles, remotes, events.append, bus.folder, bus.open)

    def reports():
        events.clear()
        buttons.step()
        keys = [event.down for event in events if isinstance(event, KeyEvent)]
        return keys + [event.words for event in events if isinstance(event, Notice)]

    return buttons, reports


def test_down_and_up_are_reported_but_not_autorepeat_or_unmapped_keys(bus):
    remote = bus.plug("event0", ["KEY_VOLUMEUP", "KEY_MUTE"])
    _, reports = listen(bus)
    remote.send("KEY_MUTE", 1, 0)
    remote.send("KEY_VOLUMEUP", 1, 2, 2, 0)
    assert reports() == [True, False]


def test_a_remote_is_adopted_late_and_again_after_it_slept_with_its_key_down(bus):
    _, reports = listen(bus)
    assert reports() == [phrases.BUTTON_MISSING]
    for node in ("event3", "event7"):
        remote = bus.plug(node, KEYBOARD, name="AB Shutter3")
        assert reports() == [phrases.BUTTON_FOUND]
        remote.send("KEY_ENTER", 1)
        assert reports() == [True]
        remote.unplug()
        assert set(reports()) == {False, phrases.BUTTON_LOST}
        assert reports() == []


def test_a_keyboard_and_its_volume_keys_are_left_alone_unless_named(bus):
    bus.plug("event0", KEYBOARD, name="Office Keyboard", vendor=7).send("KEY_ENTER", 1)
    bus.plug("event1", ["KEY_VOLUMEUP"], name="Office Consumer Control", vendor=7).send(
        "KEY_VOLUMEUP", 1
    )
    assert listen(bus)[1]() == [phrases.BUTTON_MISSING]
    assert listen(bus, str(bus.folder / "event0"))[1]() == [True]


def test_a_node_is_tried_again_when_its_permissions_change(bus):
    bus.plug("event0", ["KEY_CAMERA"])
    bus.forbidden.add(str(bus.folder / "event0"))
    buttons, reports = listen(bus)
    assert (reports(), len(buttons.forbidden)) == ([phrases.BUTTON_MISSING], 1)
    bus.forbidden.clear()
    node = bus.folder / "event0"
    created_ns = node.stat().st_ctime_ns
    while node.stat().st_ctime_ns == created_ns:
        node.chmod(0o660)
    assert reports() == [phrases.BUTTON_FOUND]


def test_only_a_cameras_own_button_asks_for_streaming(bus):
    bus.plug("event0", ["KEY_VOLUMEUP", "KEY_CAMERA"], vendor=2)
    buttons, reports = listen(bus)
    reports()
    assert not buttons.has_camera_button()
    bus.plug("event1", ["KEY_CAMERA"])
    reports()
    assert buttons.has_camera_button()
