"""The real main loop, responder, player and journal, between a scripted button and an ear."""

import queue
import socket
import threading
import time
from contextlib import ExitStack

import numpy as np
import pytest

from captioner.description import Description
from captioner.errors import ReaderError
from device_app import phrases
from device_app.assembly import assemble
from device_app.errors import (
    CameraError,
    NoCameraError,
    SpeakerError,
    UnknownVoiceError,
    VoiceError,
)
from device_app.events import KeyEvent, Notice, TypedLine
from device_app.eyes import Answer
from device_app.journal import Journal
from device_app.responder import PARTS_AHEAD, Responder
from device_app.settings import JournalSettings, Settings
from device_app.sound import CLICK, FAULT, HELD

from .fakes import add_battery, wait_until


class Device:
    """Is the camera, model, voice and speaker of one daemon. Its voice spells words as samples."""

    def __init__(self, parts, sysfs, state, settings):
        self.heard, self.stopped, self.volumes = [], [], []
        self.camera_fault = self.voice_fault = None
        self.has_sound, self.speaks_at_length = True, False
        self.output, self.name, self.rate_wpm = "card", "en-us", 175
        self.model_may_answer = threading.Event()
        self.model_may_answer.set()
        self.captures = self.captions = self.lines_read = 0
        self.lines, self.headline = ["One line."], list
        self.state = state
        self.events = queue.SimpleQueue()
        self._clock_s = time.monotonic() + 3600  # ahead, so a slow machine cannot split a gesture
        hardware = {"camera": self, "eyes": self, "voice": self, "speaker": self}
        self.daemon = assemble(
            parts, self.events, settings, **hardware, sysfs=sysfs, state=state, echo=len
        )
        self.thread = threading.Thread(target=self.daemon.run, daemon=True)
        self.thread.start()
        parts.callback(self.thread.join, 60)
        parts.callback(self.events.put, "quit")
        parts.callback(self.model_may_answer.set)

    def capture(self, pressed_s, cancelled):
        if self.camera_fault:
            raise self.camera_fault
        self.captures += 1
        return self.captures

    def describe(self, number, stop):
        self.captions += 1
        self.model_may_answer.wait()
        return Answer(Description("maybe", 0.5, "caption", f"view {number}", "glance"))

    def go_on(self, answer, number, stop):
        yield from self.headline()

    def read(self, number, stop):
        for line in self.lines:
            self.lines_read += 1
            yield None, line

    def say(self, words):
        if self.name != "en-us":
            raise UnknownVoiceError("no such voice")
        if self.voice_fault:
            raise self.voice_fault
        return np.array(list(words.encode()), np.int16)

    def outputs(self):
        return [self.output]

    def play(self, playback):
        if not self.has_sound:
            raise SpeakerError("unplugged")
        if not playback.sound.any():
            return
        cues = {id(CLICK): "click", id(HELD): "held", id(FAULT): "fault"}
        words = cues.get(id(playback.sound)) or bytes(playback.sound.tolist()).decode()
        lasts = playback.is_speech and self.speaks_at_length
        playback.on_start(time.monotonic())
        self.volumes.append(playback.volume_percent)
        self.heard.append(words)
        if lasts and playback.stop.wait(60):
            self.stopped.append(words)

    def press(self, after_s=1.0, role="button"):
        self._clock_s += after_s
        self.events.put(KeyEvent("key", role, True, self._clock_s))
        self.events.put(KeyEvent("key", role, False, self._clock_s))

    def key(self, down):
        self.events.put(KeyEvent("key", "button", down, time.monotonic()))

    def type(self, *actions):
        for action in actions:
            typed = TypedLine(action, waits_its_turn=True)
            self.events.put(typed)
            assert typed.taken.wait(60)
        wait_until(lambda: self.daemon.idle)

    @property
    def speech(self):
        return [words for words in self.heard if words not in ("click", "held")]

    def hears(self, *speech):
        wait_until(lambda: len(self.speech) >= len(speech))
        assert self.speech == list(speech)

    def rows(self, count):
        wait_until(lambda: len(Journal(self.state).rows()) >= count)
        return Journal(self.state).rows()


@pytest.fixture
def start(sysfs, tmp_path):
    with ExitStack() as parts:
        yield lambda **chosen: Device(parts, sysfs, tmp_path / "state", Settings(**chosen))


@pytest.fixture
def device(start):
    return start()


def test_a_press_clicks_then_describes_and_its_stages_add_up(device, sysfs):
    add_battery(sysfs, current_now=-900_000)
    device.type("describe")
    assert device.heard == ["click", "Maybe view 1."]
    [row] = device.rows(1)
    assert (row.action, row.outcome, row.verdict, row.spoken) == (
        "describe",
        "spoken",
        "maybe",
        None,
    )
    stages = [ms for name, ms in vars(row).items() if name.endswith("_ms") and name != "latency_ms"]
    assert sum(stages) == pytest.approx(row.latency_ms, abs=0.05)
    assert row.charge_mah == pytest.approx(900 * row.latency_ms / 3.6e6)
    assert b"view" not in Journal(device.state).file.read_bytes()


def test_words_are_kept_only_when_the_settings_ask(start):
    device = start(journal=JournalSettings(keep_words=True))
    device.type("describe")
    assert device.rows(1)[0].spoken == "Maybe view 1."


def test_every_stop_works_and_does_nothing_else(device):
    device.speaks_at_length = True
    for count in range(1, 11):
        device.press()
        wait_until(lambda count=count: len(device.speech) == count)
        device.press()
        wait_until(lambda count=count: len(device.stopped) == count)
    assert [row.outcome for row in device.rows(20)] == ["spoken", "silenced"] * 10
    assert (device.captures, device.heard.count("click")) == (10, 10)


def test_three_presses_repeat_what_came_before_them_though_their_first_two_spoke(device):
    device.type("describe")
    device.press()
    device.hears("Maybe view 1.", "Maybe view 2.")
    device.press(after_s=0.2)
    device.hears("Maybe view 1.", "Maybe view 2.", "One line.")
    device.press(after_s=0.2)
    device.hears("Maybe view 1.", "Maybe view 2.", "One line.", "Maybe view 1.")


def test_three_presses_during_speech_repeat_that_speech(device):
    device.speaks_at_length = True
    device.press()
    device.hears("Maybe view 1.")
    for after_s in (1, 0.2, 0.2):
        device.press(after_s)
    wait_until(lambda: device.speech.count("Maybe view 1.") == 2)
    assert device.captions == 1


def test_a_read_speaks_its_first_line_before_the_rest_is_known(device):
    def slow_page():
        yield "First."
        wait_until(lambda: device.speech)
        yield "Second."

    device.lines = slow_page()
    device.type("read", "again")
    assert device.speech == ["First.", "Second."] * 2
    assert [(row.action, row.spoken) for row in device.rows(2)] == [("read", None), ("again", None)]


def test_a_press_stops_both_the_speech_and_the_work_of_a_long_read(device):
    device.lines, device.speaks_at_length = [f"Line {n}." for n in range(500)], True
    device.press(role="read")
    device.hears("Line 0.")
    device.press()
    assert [row.outcome for row in device.rows(2)] == ["spoken", "silenced"]
    assert device.speech == device.stopped == ["Line 0."]
    assert device.lines_read <= PARTS_AHEAD + 2
    device.speaks_at_length = False
    device.press(role="again")
    wait_until(lambda: device.speech[-1] == phrases.CUT_SHORT)
    assert device.speech[:2] == ["Line 0.", "Line 0."]


def test_a_press_while_it_only_searches_in_silence_is_a_new_request(device, monkeypatch):
    monkeypatch.setattr("device_app.turn.PAUSE_S", 0)
    device.headline = lambda: wait_until(lambda: device.heard.count("click") == 2) and []
    device.press()
    device.hears("Maybe view 1.")
    wait_until(lambda: not device.daemon._turn.speaking)
    device.press()
    device.hears("Maybe view 1.", "Maybe view 2.")


def test_the_headline_never_delays_the_description(device):
    device.headline = lambda: wait_until(lambda: device.speech) and ["It says: tea."]
    device.type("describe", "again")
    assert device.speech == ["Maybe view 1.", "It says: tea."] * 2


def test_a_fault_after_the_first_sentence_is_spoken_too(device):
    def broken():
        raise ReaderError("gone")

    device.headline = broken
    device.type("describe")
    assert device.speech == ["Maybe view 1.", phrases.READER_BROKEN]
    assert device.rows(1)[0].fault == "gone"


def test_presses_never_pile_up(device):
    device.model_may_answer.clear()
    device.press()
    wait_until(lambda: device.captions == 1)
    for _ in range(10):
        device.press()
    wait_until(device.events.empty)
    device.model_may_answer.set()
    assert [row.outcome for row in device.rows(11)] == ["cancelled"] * 10 + ["spoken"]
    assert device.speech == ["Maybe view 2."]


def test_nothing_is_spoken_while_the_key_is_down_and_a_hold_gives_the_status(device, sysfs):
    add_battery(sysfs, capacity=64)
    device.key(down=True)
    device.events.put(Notice("camera", "News."))
    wait_until(lambda: "held" in device.heard)
    assert device.speech == []
    device.key(down=False)
    wait_until(lambda: len(device.speech) == 2)
    assert device.speech[0].startswith("Battery 64 percent. It is ")
    assert device.speech[1] == "News."


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (NoCameraError("gone"), phrases.CAMERA_MISSING),
        (CameraError("stalled"), phrases.CAMERA_SILENT),
        (ZeroDivisionError("a bug"), phrases.UNEXPECTED),
    ],
)
def test_a_fault_is_spoken_and_recorded_and_the_next_press_works(device, fault, words):
    device.camera_fault = fault
    device.type("describe")
    device.camera_fault = None
    device.type("describe")
    assert device.speech == [words, "Maybe view 1."]
    row = device.rows(2)[0]
    assert str(fault) in row.fault
    assert (row.capture_ms is None, row.caption_ms is None) == (False, True)


@pytest.mark.parametrize("fault", [VoiceError("mute"), ZeroDivisionError("a bug")])
def test_with_no_voice_it_sounds_the_fault_tones(device, fault):
    device.voice_fault = fault
    device.type("describe")
    assert device.heard == ["click", "fault"]
    assert device.rows(1)[0].outcome == "unheard"


def test_an_unknown_voice_gives_way_to_the_standard_one(device):
    device.name = "klingon"
    device.type("again")
    device.hears(phrases.NOTHING_TO_REPEAT, phrases.VOICE_UNKNOWN)


def test_rate_and_volume_keys_speak_the_new_value_and_stop_short_of_silence(device):
    device.type("faster", "faster", "slower", *["quieter"] * 9)
    assert device.speech[:4] == ["Speed 200.", "Speed 225.", "Speed 200.", "Volume 70 percent."]
    assert (device.rate_wpm, device.volumes[-1]) == (200, 10)


def test_news_waits_for_the_sound_to_return_and_only_the_latest_is_told(device, monkeypatch):
    monkeypatch.setattr("device_app.player.RETRY_S", 0)
    device.has_sound = False
    device.events.put(Notice("model", phrases.READY))
    device.type("describe")
    device.events.put(Notice("camera", phrases.CAMERA_MISSING))
    device.events.put(Notice("camera", phrases.CAMERA_FOUND))
    wait_until(device.events.empty)
    device.has_sound = True
    wait_until(lambda: len(device.speech) == 3)
    assert set(device.speech) == {phrases.READY, phrases.CAMERA_FOUND, phrases.SOUND_BACK}
    assert device.rows(1)[0].outcome == "unheard"
    device.type("again")
    assert device.speech[3:] == ["Maybe view 1."]


def test_a_new_sound_output_is_announced(device):
    device.output = "earphones"
    device.hears(phrases.SOUND_MOVED)


def test_a_disk_that_cannot_be_written_is_told_once_and_never_stops_speech(device):
    device.state.write_text("a file where the folder should be")
    device.type("describe")
    device.hears("Maybe view 1.", phrases.JOURNAL_BROKEN)
    device.type("describe", "describe")
    assert device.speech[2:] == ["Maybe view 2.", "Maybe view 3."]


def test_a_low_battery_is_announced(start, sysfs):
    add_battery(sysfs, capacity=9)
    start().hears("Battery low, 9 percent. Please charge me.")


def test_the_watchdog_starves_while_a_press_hangs(start, tmp_path, monkeypatch):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{tmp_path}")
        systemd.settimeout(60)
        monkeypatch.setenv("NOTIFY_SOCKET", f"@{tmp_path}")
        monkeypatch.setenv("WATCHDOG_USEC", "60000")
        monkeypatch.setattr("device_app.responder.POLL_S", 0.001)
        device = start()
        assert [systemd.recv(64), systemd.recv(64)] == [b"READY=1", b"WATCHDOG=1"]

        device.model_may_answer.clear()
        device.press()
        wait_until(lambda: device.captions)
        monkeypatch.setattr(Responder, "patience_s", 0.5)
        wait_until(lambda: "fault" in device.heard)
        systemd.settimeout(0.2)
        with pytest.raises(TimeoutError):
            for _ in range(20):  # more than the socket can have queued
                systemd.recv(64)

        device.model_may_answer.set()
        systemd.settimeout(60)
        assert systemd.recv(64) == b"WATCHDOG=1"
