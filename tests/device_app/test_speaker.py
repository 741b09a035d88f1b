"""The real aplay, on ALSA's `file` device."""

import os
import threading

import numpy as np
import pytest

from device_app.errors import SpeakerError
from device_app.hardware.speaker import AlsaSpeaker, FolderSpeaker, Playback
from device_app.sound import CLICK, FAULT, LEAD_IN, from_wav


@pytest.fixture
def stalled_output(tmp_path):
    """A device that takes a little sound and then no more."""
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    yield f"file:{tmp_path / 'pipe'},raw"
    os.close(reader)


def test_a_cue_leads_the_words_only_when_the_output_may_have_dozed(tmp_path, monkeypatch):
    speaker, starts = AlsaSpeaker(f"file:{tmp_path / 'out'},raw"), []
    speaker.play(Playback(FAULT, on_start=starts.append))
    assert (tmp_path / "out").read_bytes().startswith(LEAD_IN.tobytes() + FAULT.tobytes())
    monkeypatch.setattr("device_app.hardware.speaker.DOZES_AFTER_S", 600)
    speaker.play(Playback(FAULT, volume_percent=50, on_start=starts.append))
    played = np.fromfile(tmp_path / "out", np.int16)[: len(FAULT)]
    assert np.abs(played - FAULT / 2).max() <= 1
    assert len(starts) == 2


def test_a_stop_ends_a_sound_that_would_otherwise_go_on(stalled_output):
    stop = threading.Event()
    playback = Playback(np.tile(FAULT, 20), stop=stop, on_start=lambda _: stop.set())
    AlsaSpeaker(stalled_output).play(playback)  # would raise at its deadline
    assert stop.is_set()


def test_a_stalled_device_is_given_up_at_a_deadline(stalled_output, monkeypatch):
    monkeypatch.setattr("device_app.hardware.speaker.duration_s", lambda _: -AlsaSpeaker.grace_s)
    with pytest.raises(SpeakerError, match="stalled"):
        AlsaSpeaker(stalled_output).play(Playback(np.tile(FAULT, 20)))


def test_a_failed_playback_is_an_error_and_the_next_output_is_tried(tmp_path):
    speaker = AlsaSpeaker("hw:NoSuchCard")
    with pytest.raises(SpeakerError, match="hw:NoSuchCard"):
        speaker.play(Playback(CLICK))
    speaker.outputs = lambda: ["hw:NoSuchCard", f"file:{tmp_path / 'out'},raw"]
    speaker.play(Playback(CLICK, is_speech=False))
    assert (tmp_path / "out").read_bytes().startswith(CLICK.tobytes())


def test_with_nobody_logged_in_cards_are_used_directly_usb_first_and_hdmi_last(
    tmp_path, monkeypatch
):
    (tmp_path / "pcm").write_text(
        "00-00: HdmiLpeAudio : Intel HDMI/DP LPE Audio : playback 1\n"
        "01-00: 1 :  : playback 1 : capture 1\n"
        "02-00: USB Audio : USB Audio : capture 1\n"
        "03-00: USB Audio : USB Audio : playback 1\n"
    )
    speaker = AlsaSpeaker("auto", tmp_path / "pcm")
    monkeypatch.delenv("XDG_RUNTIME_DIR", raising=False)
    assert speaker.outputs() == ["plughw:3,0", "plughw:1,0", "plughw:0,0"]
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    assert speaker.outputs()[0] == "default"


def test_a_folder_gets_messages_but_no_cues_and_nothing_is_overwritten(tmp_path):
    for _ in range(2):
        speaker = FolderSpeaker(tmp_path)
        speaker.play(Playback(CLICK, is_speech=False))
        speaker.play(Playback(FAULT))
    assert sorted(file.name for file in tmp_path.iterdir()) == ["000001.wav", "000002.wav"]
    assert np.array_equal(from_wav((tmp_path / "000002.wav").read_bytes()), FAULT)
